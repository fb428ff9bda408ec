"""Descriptors on their way to another process. The real reducers duplicate them, and may start a thread."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from shipscan._guide import Guide


class _ProcessBeingStarted:
    """As much of a `Popen` as reducers use."""

    @staticmethod
    def duplicate_for_child(descriptor: int) -> int:
        return descriptor

    @staticmethod
    def DupFd(descriptor: int) -> object:
        from multiprocessing import popen_spawn_posix

        return popen_spawn_posix._DupFd(descriptor)


@contextlib.contextmanager
def spawning_as_seen_by_reducers() -> Iterator[None]:
    """Only this thread's reducers see it."""
    from multiprocessing import context

    before = context.get_spawning_popen()
    context.set_spawning_popen(_ProcessBeingStarted())
    try:
        yield
    finally:
        context.set_spawning_popen(before)


def descriptor_handle(descriptor: int) -> object:
    return _ProcessBeingStarted.DupFd(descriptor)


def _without_duplicating(obj: object, guide: Guide) -> Any:
    with spawning_as_seen_by_reducers():
        return guide.table[type(obj)](obj)


SUBSTITUTES = dict.fromkeys(("_reduce_socket", "reduce_connection", "reduce_arena"), _without_duplicating)
