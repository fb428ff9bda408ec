"""`ForkingPickler`. Its reducers for descriptors duplicate them, and may start a thread."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterator
from typing import Any

from shipscan._imports import importing
from shipscan._model.context import Context
from shipscan._model.expansion import Expansion
from shipscan._model.serializer import Serializer


class _ProcessBeingStarted:
    """As much of a `Popen` as reducers use."""

    @staticmethod
    def duplicate_for_child(descriptor: int) -> int:
        return descriptor

    @staticmethod
    def DupFd(descriptor: int) -> object:
        with importing():
            from multiprocessing import popen_spawn_posix

        return popen_spawn_posix._DupFd(descriptor)


@contextlib.contextmanager
def _spawning_as_seen_by_reducers() -> Iterator[None]:
    """Only this thread's reducers see it."""
    context = sys.modules["multiprocessing.context"]
    before = context.get_spawning_popen()
    try:
        context.set_spawning_popen(_ProcessBeingStarted())
        yield
    finally:
        context.set_spawning_popen(before)


def descriptor_handle(descriptor: int) -> object:
    return _ProcessBeingStarted.DupFd(descriptor)


class Forking(Serializer):
    name, pickler = "forking", "multiprocessing.reduction:ForkingPickler"
    large_capture_help = "each worker gets its own copy: load it in the worker, or keep it in a tensor, which is shared"

    def context(self) -> contextlib.AbstractContextManager[None]:
        return _spawning_as_seen_by_reducers() if self.spawning else super().context()

    def prepare_trial(self) -> None:
        def inherit(descriptor: int) -> object:
            copy = os.dup(descriptor)
            os.set_inheritable(copy, True)
            return descriptor_handle(copy)

        vars(sys.modules["multiprocessing.reduction"])["DupFd"] = inherit


def _without_duplicating(obj: object, expansion: Expansion, context: Context) -> Any:
    with _spawning_as_seen_by_reducers():
        return context.real(context.reducers[type(obj)], obj)


SUBSTITUTES = dict.fromkeys(("_reduce_socket", "reduce_connection", "reduce_arena"), _without_duplicating)
