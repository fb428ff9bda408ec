"""Whether there are enough file descriptors for the storages that a dump shares. Each takes one."""

from __future__ import annotations

import os
import sys
from typing import Any

from shipscan._fork.members import Members
from shipscan._libraries.torch.package import torch
from shipscan._model.context import Context
from shipscan._model.signals import ignoring
from shipscan._platform import system
from shipscan._walker import Problem

_STORAGES = "storages that take a descriptor"
"""In a context: whether each is shared already, by its identity."""
_IN_ONE_MESSAGE = 253
"""Linux's SCM_MAX_FD, which is a little below forkserver's own limit."""
_TO_START_A_PROCESS = 4
_FIX = (
    "ship one tensor (torch.stack or torch.cat) and index it on the worker, or first call "
    'torch.multiprocessing.set_sharing_strategy("file_system")'
)


def note(storage: Any, context: Context) -> None:
    if storage.nbytes() and torch.multiprocessing.get_sharing_strategy() == "file_descriptor":
        context.seen.setdefault(_STORAGES, {})[storage._cdata] = storage.is_shared()


def _open_now() -> int:
    with ignoring(OSError):
        return system.open_descriptors()
    return 0


def _shortage(storages: dict[int, bool], context: Context) -> tuple[str, str] | None:
    """The evidence and the fix."""
    spawning = context.serializer.spawning
    if spawning and context.receiver.start_method == "forkserver":
        most = min(_IN_ONE_MESSAGE, getattr(sys.modules.get("multiprocessing.forkserver"), "MAXFDS_TO_SEND", 256) - 1)
        if len(storages) > most - _TO_START_A_PROCESS:
            return f"forkserver can pass on only {most - _TO_START_A_PROCESS}", _FIX
    # For a running worker, each is also duplicated until that worker has fetched it.
    needed = sum(not is_shared for is_shared in storages.values()) + (0 if spawning else len(storages))
    limit, used = os.sysconf("SC_OPEN_MAX"), _open_now()
    if limit < 0 or used + needed + _TO_START_A_PROCESS * spawning <= limit:
        return None
    evidence = f"sending them opens {needed:,} more, with {used:,} open and a limit of {limit:,} (RLIMIT_NOFILE)"
    return evidence, f"{_FIX}, or raise `ulimit -n`"


def check(root: object, context: Context) -> None:
    storages = context.seen.get(_STORAGES)
    if not storages or not context.receiver.start_method or not (shortage := _shortage(storages, context)):
        return
    left = set(storages)

    def is_first_on_its_storage(obj: Any) -> bool:
        if type(obj) in (torch.Tensor, torch.nn.Parameter):
            with ignoring(RuntimeError, NotImplementedError, KeyError):
                left.remove(obj.untyped_storage()._cdata)
                return True
        return False

    holder, held = Members(context).holder_of_most(root, is_first_on_its_storage)
    if 2 * held <= len(storages):
        holder, held = root, len(storages)
    message = f"{len(storages):,} tensors' storages each take a descriptor, and {shortage[0]}"
    context.blame = holder, Problem("too-many-descriptors", message, shortage[1], f"holds {held:,} of them")
