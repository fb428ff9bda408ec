"""Measures a DataLoader's first batch inside a worker, before it reaches shared memory.

The worker sends the size to the parent through a socket. If it will not fit, the worker waits until the parent has
spoken, so that the warning comes before the bus error. A healthy worker never waits.
"""

from __future__ import annotations

import contextlib
import mmap
import re
import socket
import time
import types
import weakref
from collections.abc import Callable, Iterator
from typing import Any

from shipscan import _walker
from shipscan._hooks import policy, reporting, state
from shipscan._hooks.shipment import options_for
from shipscan._libraries.torch.launchers import RANKS
from shipscan._libraries.torch.package import torch
from shipscan._libraries.torch.shared_memory import Pipeline, launched_ranks, space_for
from shipscan._model import faults
from shipscan._model.kinds import Kinds
from shipscan._model.names import stored_attributes
from shipscan._model.signals import ignoring
from shipscan._receiver import Receiver
from shipscan._report import Report

_GO, _STOP = b"g", b"s"
_LONGEST_WAIT = 20  # Seconds. The parent answers only while it asks for a batch.
_POLL = 0.05
_MOST_OBJECTS = 100_000
_LEAVES = (str, bytes, int, float, type, types.ModuleType)
_RAN_OUT = re.compile(r"shared memory|bus error|unable to write to file </torch_", re.IGNORECASE)


@contextlib.contextmanager
def _private_memory(diverted: list[Any]) -> Iterator[None]:
    """In a worker, the default collation stacks straight into shared memory."""

    def allocate(size: int, *, device: Any = "cpu") -> Any:
        diverted.append(torch.UntypedStorage(size, device=device))
        return diverted[-1]

    own = vars(torch.UntypedStorage).get("_new_shared")
    torch.UntypedStorage._new_shared = staticmethod(allocate)
    try:
        yield
    finally:
        del torch.UntypedStorage._new_shared
        if own is not None:
            torch.UntypedStorage._new_shared = own


def _new_storages(batch: object) -> dict[int, int]:
    """For each storage that is not yet shared, how much of it the batch uses. The rest may well be the data set's."""
    sizes: dict[int, int] = {}
    seen, kinds = {id(batch)}, Kinds(state.ownership())
    each: Any
    for each in (queue := [batch]):
        if isinstance(each, torch.Tensor):
            if each.device.type == "cpu" and each.layout is torch.strided and not each.is_shared():
                storage = each.untyped_storage()
                used = sizes.get(storage._cdata, 0) + each.numel() * each.element_size()
                sizes[storage._cdata] = min(used, storage.nbytes())
        elif not isinstance(each, _LEAVES) and len(seen) < _MOST_OBJECTS:
            elements = each.values() if isinstance(each, dict) else each if isinstance(each, (list, tuple)) else ()
            for part in (*elements, *(value for _, value in stored_attributes(each, kinds.of(type(each))))):
                if id(part) not in seen:
                    seen.add(id(part))
                    queue.append(part)
    return sizes


class _Collate:
    """Stands in for `collate_fn` in the workers."""

    def __init__(self, collate: Callable[[Any], Any], pipeline: Pipeline, channel: socket.socket) -> None:
        self._collate, self._pipeline, self._channel = collate, pipeline, channel
        self._unanswered = _STOP if policy.current.foresees else _GO
        self._answer: bytes | None = None

    def __call__(self, samples: Any) -> Any:
        if self._answer == _GO:
            return self._collate(samples)
        if self._answer is None:
            diverted: list[Any] = []
            with _private_memory(diverted):
                batch = self._collate(samples)
            self._answer = _GO
            sizes: dict[int, int] = {}
            with faults.contained("measure a DataLoader's batches"):
                sizes = _new_storages(batch)
                self._answer = self._ask(sum(-(-size // mmap.PAGESIZE) * mmap.PAGESIZE for size in sizes.values()))
            if self._answer == _GO:
                for storage in diverted:
                    if storage._cdata in sizes:
                        storage.share_memory_()  # If that fails in the queue's thread instead, the parent hangs.
                return batch
        raise RuntimeError("shipscan has refused this DataLoader, whose batches do not fit in /dev/shm")

    def _ask(self, size: int) -> bytes:
        with ignoring(OSError):  # Others have filled the socket, so the parent has what it needs.
            self._channel.send(b"%d" % size, socket.MSG_DONTWAIT)
        if self._pipeline.fits(size):
            return _GO
        deadline = time.monotonic() + _LONGEST_WAIT
        while time.monotonic() < deadline:
            with ignoring(OSError):
                return self._channel.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT)  # It stays for the other workers.
            time.sleep(_POLL)
        return self._unanswered

    def __del__(self) -> None:
        self._channel.close()


class Watch:
    """The parent's side. It lives on the iterator and must not keep that alive, or the workers would linger."""

    def __init__(
        self, iterator: Any, pipeline: Pipeline, site: state.Site | None, label: _walker.Label, done: Callable[[], None]
    ) -> None:
        self._iterator: Any = weakref.ref(iterator)
        self._class = type(iterator)
        self._pipeline, self._site, self._label, self._done = pipeline, site, label, done
        self._size: int | None = None
        self._channel, self.workers_end = socket.socketpair(type=socket.SOCK_DGRAM)
        for end in (self._channel, self.workers_end):
            end.setblocking(False)
        weakref.finalize(self, self._channel.close)

    @classmethod
    def start(cls, iterator: Any, loader: Any, site: state.Site | None, done: Callable[[], None]) -> None:
        space = space_for(Receiver())
        if space is None:
            return
        ranks = state.handed_down.get(RANKS) or launched_ranks()
        pipeline = Pipeline(space, loader.num_workers, loader.prefetch_factor, ranks, iterator._pin_memory)
        collate, _, _ = iterator._collate_fn, iterator._try_get_data, iterator._next_data
        watch = cls(iterator, pipeline, site, Kinds(state.ownership()).of(type(loader)).label, done)
        _watches.add(watch)
        iterator._collate_fn = _Collate(collate, pipeline, watch.workers_end)
        iterator._try_get_data, iterator._next_data = watch._try_get_data, watch._next_data

    def _try_get_data(self, timeout: float | None = None) -> Any:
        iterator = self._iterator()
        timeout = torch.utils.data._utils.MP_STATUS_CHECK_INTERVAL if timeout is None else timeout
        deadline = time.monotonic() + timeout
        while self._size is None:
            try:
                result = self._class._try_get_data(iterator, min(_POLL, timeout))
            finally:
                self._listen()
            if result[0] or time.monotonic() >= deadline:
                return result
        return self._class._try_get_data(iterator, max(deadline - time.monotonic(), 0))

    def _listen(self) -> None:
        verdict, refuse = None, False
        with faults.contained("measure a DataLoader's batches"), ignoring(BlockingIOError):
            self._size = int(self._channel.recv(32))
            if not self._pipeline.fits(self._size):
                self._pipeline = self._pipeline._replace(length=self._length())
            if not self._pipeline.fits(self._size):
                verdict = self._verdict(self._pipeline.problem(self._size))
        if self._size is None:
            return
        try:
            if verdict and verdict.report.findings:
                refuse = True  # Unless the warning returns: it may have been made an error.
                policy.current.act_on(verdict)
                refuse = False
            self._done()
        finally:
            with ignoring(OSError):  # The workers have ended.
                self._channel.send(_STOP if refuse else _GO)

    def _length(self) -> int | None:
        """Only where the sampler has itself asked for the data set's length."""
        iterator = self._iterator()
        with ignoring(Exception):
            if not isinstance(iterator._dataset, torch.utils.data.IterableDataset):
                return len(iterator._index_sampler)
        return None

    def _verdict(self, problem: _walker.Problem) -> reporting.Verdict:
        report = Report(_walker.record(self._label, [([], problem)], options_for("loader"), "shared memory"))
        return reporting.Verdict(report, "/dev/shm", self._site)

    def _next_data(self) -> Any:
        try:
            return self._class._next_data(self._iterator())
        except RuntimeError as error:
            self.explain(error)
            raise

    def explain(self, error: RuntimeError) -> None:
        with faults.contained("explain a failure"):
            if self._size is not None and _RAN_OUT.search(f"{error} {error.__cause__}"):
                verdict = self._verdict(self._pipeline.explanation(self._size))
                if not verdict.report.ok:
                    reporting.attach(error, verdict)


_watches: weakref.WeakSet[Watch] = weakref.WeakSet()


def explaining_deaths(original: Callable[[], None], /) -> None:
    """Where a full /dev/shm kills the worker, PyTorch's handler of SIGCHLD raises, anywhere in the job."""
    try:
        original()
    except RuntimeError as error:
        for watch in list(_watches):
            watch.explain(error)
        raise
