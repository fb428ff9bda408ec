"""Whether what is in flight fits in /dev/shm, and what would."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from shipscan._libraries.torch import descriptors
from shipscan._libraries.torch.cuda import is_started
from shipscan._model.context import Context
from shipscan._model.signals import ignoring
from shipscan._platform import system
from shipscan._receiver import Receiver
from shipscan._walker import Problem, format_bytes

MOVED = "moved to shared memory"
"""In a context: the sizes of the storages that a real dump would move there, by address."""
_RANKS_ON_NODE = ("LOCAL_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "SLURM_STEP_TASKS_PER_NODE")


class Space(NamedTuple):
    free: int
    used: int = 0

    def size_option(self, needed: int) -> str:
        """Docker's option, with a quarter to spare."""
        mebibytes = 64 * math.ceil((self.used + 1.25 * needed) / 2**26)
        return f"--shm-size={mebibytes}m" if mebibytes <= 512 else f"--shm-size={math.ceil(mebibytes / 1024)}g"


def space_for(receiver: Receiver) -> Space | None:
    if receiver.shm_bytes is not None:
        return Space(int(receiver.shm_bytes))
    with ignoring(OSError):
        if room := system.shared_memory():
            return Space(*room)
    return None


def launched_ranks() -> int:
    """How many ranks torchrun, Ray Train, MPI or Slurm has started on this node."""
    counts = (re.match(r"[1-9]\d*", os.environ.get(name, "")) for name in _RANKS_ON_NODE)
    return next((int(count[0]) for count in counts if count), 1)


def _moved_tensors_problem(size: int, space: Space) -> Problem | None:
    if size <= space.free:
        return None
    return Problem(
        "shm-exhausted",
        f"{format_bytes(size)} of tensors move to /dev/shm, which has {format_bytes(space.free)} free",
        f"enlarge /dev/shm (docker run {space.size_option(size)}), or load the tensors in the worker",
    )


class Pipeline(NamedTuple):
    """The batches that a DataLoader keeps in shared memory when its consumer is the slower side."""

    space: Space
    workers: int
    prefetch: int
    ranks: int
    pinned: bool = False
    """A thread then copies each batch out as it arrives."""
    length: int | None = None
    """The batches in an epoch."""

    def batches(self) -> int:
        # A `for` loop still holds the last batch while it gets the next one.
        most = self.workers + 1 if self.pinned else self.workers * self.prefetch + 2
        return most if self.length is None else min(most, self.length)

    def peak(self, batch_bytes: int) -> int:
        return self.ranks * self.batches() * batch_bytes

    def fits(self, batch_bytes: int) -> bool:
        # What is in use may be the batches of ranks that started earlier, and must not count twice.
        others = (self.ranks - 1) * self.batches() * batch_bytes
        return self.peak(batch_bytes) <= self.space.free + min(self.space.used, others)

    def problem(self, batch_bytes: int) -> Problem:
        peak = self.peak(batch_bytes)
        fewer = next((n for n in range(self.workers - 1, 0, -1) if self._replace(workers=n).fits(batch_bytes)), 0)
        ranks = f"{self.ranks} ranks x " if self.ranks > 1 else ""
        return Problem(
            "shm-exhausted",
            f"the batches in flight need {format_bytes(peak)} of /dev/shm, which has "
            f"{format_bytes(self.space.free)} free",
            f"enlarge /dev/shm (docker run {self.space.size_option(peak)}), or use num_workers={fewer}",
            f"num_workers={self.workers}, prefetch_factor={self.prefetch}: "
            f"{ranks}{self.batches()} batches of {format_bytes(batch_bytes)}",
        )

    def explanation(self, batch_bytes: int) -> Problem:
        """Once shared memory has run out."""
        if not self.fits(batch_bytes):
            return self.problem(batch_bytes)
        return Problem(
            "shm-exhausted",
            f"/dev/shm ran out, though batches like the first need only {format_bytes(self.peak(batch_bytes))} "
            f"and {format_bytes(self.space.free)} was free",
            "keep batch.clone() if the loop keeps batches; else enlarge /dev/shm, for larger batches or other jobs",
        )


def _loader_problems(loader: Any, receiver: Receiver) -> list[Problem]:
    if not loader.num_workers or (receiver.batch_bytes is None and receiver.shm_bytes is None):
        return []
    if receiver.batch_bytes is None:
        message = "shared memory was not checked, since measuring a batch would call the data set"
        return [Problem("not-verified", message, "pass Receiver(batch_bytes=...), or run under shipscan.install()")]
    space = space_for(receiver)
    if space is None and not system.has_dev_shm:
        return [Problem("not-verified", "measuring shared memory needs Linux", "pass Receiver(shm_bytes=...)")]
    if space is None:
        return []
    pinned = loader.pin_memory and is_started()
    pipeline = Pipeline(space, loader.num_workers, loader.prefetch_factor, receiver.ranks or launched_ranks(), pinned)
    return [] if pipeline.fits(int(receiver.batch_bytes)) else [pipeline.problem(int(receiver.batch_bytes))]


def problems_of(root: object, context: Context) -> Iterator[Problem]:
    descriptors.check(root, context)
    receiver, moved = context.receiver, context.seen.get(MOVED)
    space = space_for(receiver) if moved and (receiver.start_method or receiver.shm_bytes is not None) else None
    if moved and space and (problem := _moved_tensors_problem(sum(moved.values()), space)):
        yield problem
    if "torch.utils.data.dataloader.DataLoader" in context.kind_of(type(root)).lineage:
        yield from _loader_problems(root, receiver)
