"""`ForkingPickler`. Its reducers for descriptors duplicate them, and may start a thread."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterator
from typing import Any

from shipscan._imports import importing
from shipscan._model.context import Context
from shipscan._model.expansion import Expansion, Failure
from shipscan._model.serializer import Serializer
from shipscan._platform import system
from shipscan._walker import Blob

_HANDLE_BYTES = 150
"""About what stands for a socket or a pipe on Windows."""


class _ProcessBeingStarted:
    """As much of a `Popen` as reducers use."""

    def __init__(self, descriptors: list[int]) -> None:
        self._descriptors = descriptors

    def duplicate_for_child(self, descriptor: int) -> int:
        self._descriptors.append(descriptor)
        return descriptor

    @staticmethod
    def DupFd(descriptor: int) -> object:
        with importing():
            from multiprocessing import popen_spawn_posix

        return popen_spawn_posix._DupFd(descriptor)


@contextlib.contextmanager
def _spawning_as_seen_by_reducers(descriptors: list[int]) -> Iterator[None]:
    """Only this thread's reducers see it."""
    context = sys.modules["multiprocessing.context"]
    before = context.get_spawning_popen()
    try:
        context.set_spawning_popen(_ProcessBeingStarted(descriptors))
        yield
    finally:
        context.set_spawning_popen(before)


def descriptor_handle(descriptor: int) -> object:
    return _ProcessBeingStarted.DupFd(descriptor)


class Forking(Serializer):
    name, pickler = "forking", "multiprocessing.reduction:ForkingPickler"
    large_capture_help = "each worker gets its own copy: load it in the worker, or keep it in a tensor, which is shared"

    def context(self) -> contextlib.AbstractContextManager[None]:
        return _spawning_as_seen_by_reducers([]) if self.spawning else super().context()

    def prepare_trial(self) -> None:
        def inherit(descriptor: int) -> object:
            copy = os.dup(descriptor)
            os.set_inheritable(copy, True)
            return descriptor_handle(copy)

        vars(sys.modules["multiprocessing.reduction"])["DupFd"] = inherit

    def trial_in_the_job(self, descriptors: list[int]) -> contextlib.AbstractContextManager[None]:
        return _spawning_as_seen_by_reducers(descriptors)

    def is_harmless(self, reducer: object) -> bool:
        """PyTorch's move the job's tensors into shared memory. Without them, tensors are copied."""
        return getattr(reducer, "__module__", "") != "torch.multiprocessing.reductions"


def _without_duplicating(obj: object, expansion: Expansion, context: Context) -> Any:
    reducer = context.reducers[type(obj)]
    # A trial in the job's own process must not start the thread that hands out descriptors and sockets.
    is_sent_directly = system.passes_descriptors or reducer.__name__ == "reduce_pipe_connection"
    if not system.can_fork_a_trial and not (is_sent_directly and isinstance(context.serializer, Forking)):
        context.unverifiable[id(obj)] = obj
    if not system.passes_descriptors:
        if context.real(obj.fileno) < 0:  # type: ignore[attr-defined]
            raise Failure(
                "socket", "this socket is closed", "ship the address, and connect on the worker", sign="^OSError"
            )
        return bytes, (Blob(_HANDLE_BYTES),)
    with _spawning_as_seen_by_reducers([]):
        return context.real(reducer, obj)


SUBSTITUTES = dict.fromkeys(
    ("_reduce_socket", "reduce_connection", "reduce_pipe_connection", "reduce_arena"), _without_duplicating
)
