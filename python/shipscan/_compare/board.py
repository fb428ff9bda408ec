"""A temporary file that a parent and its workers on this machine all append rows to."""

from __future__ import annotations

import json
import os
import time
import weakref
from typing import Any

from shipscan._model.signals import ignoring, pass_on
from shipscan._platform import system

Address = tuple[str, int]
"""A path, and the inode that it must lead to."""

_PREFIX = "shipscan-"
_MOST_BYTES = 4_000_000


class _File:
    def __init__(self) -> None:
        descriptor, path = system.make_shared_file(f"{_PREFIX}{os.getpid()}-{time.time_ns()}")
        self.address = path, os.stat(path).st_ino
        weakref.finalize(self, _close, descriptor, os.fstat(descriptor), path, os.getpid())


def _close(descriptor: int, status: os.stat_result, path: str, owner: int) -> None:
    with ignoring(OSError):
        if os.getpid() == owner:
            system.remove_shared_file(path)
    with ignoring(OSError):  # The job may have closed it, and even have opened another file there.
        if os.path.samestat(os.fstat(descriptor), status):
            os.close(descriptor)


_latest: dict[int, _File] = {}
"""By process id, so that a forked child makes its own."""


class Board:
    """The rows under one heading. Only the parent keeps it open, and once that has ended there are no more."""

    def __init__(self, address: Address, heading: str, start: int = 0, file: _File | None = None) -> None:
        self.address, self.heading, self.start, self._file = address, heading, start, file
        self._read_to = start
        self._rows: list[list[Any]] = []

    @staticmethod
    def of_this_process(heading: str) -> Board:
        """A file that has filled up is left to the boards that are in it, and ends with the last of them."""
        file = _latest.get(os.getpid())
        size = Board(file.address, "")._size() if file else None
        if file is None or size is None or size > _MOST_BYTES / 4:
            file = _latest[os.getpid()] = _File()
            size = 0
        return Board(file.address, heading, size, file)

    def _size(self) -> int | None:
        with ignoring(OSError):
            status = os.stat(self.address[0])
            if status.st_ino == self.address[1] and system.name_of_shared_file(self.address[0]).startswith(_PREFIX):
                return status.st_size
        return None

    def post(self, *row: object) -> None:
        if (size := self._size()) is not None and size < _MOST_BYTES:
            with (
                ignoring(OSError),
                open(system.open_shared_file(self.address[0], to_append=True), "wb", buffering=0) as file,
            ):
                file.write(f"{self.heading} {json.dumps(row)}\n".encode())

    def rows(self, *opening: object) -> list[list[Any]]:
        """The rest of each row that opens so, in the order of posting."""
        if (self._size() or 0) > self._read_to:
            with ignoring(OSError), open(system.open_shared_file(self.address[0], to_append=False), "rb") as file:
                file.seek(self._read_to)
                lines, prefix = file.read().split(b"\n")[:-1], f"{self.heading} ".encode()
                self._read_to += sum(map(len, lines)) + len(lines)
                self._rows += [json.loads(each[len(prefix) :]) for each in lines if each.startswith(prefix)]
        return [each[len(opening) :] for each in self._rows if each[: len(opening)] == list(opening)]

    def has_grown(self) -> bool:
        try:
            return os.stat(self.address[0]).st_size > self._read_to
        except OSError as error:
            pass_on(error)
            return False
