"""Watches the offset of a file that a forked worker has inherited, without moving it."""

from __future__ import annotations

import io
import os
import stat
import weakref
from typing import Any

from shipscan._compare.spot import Spot
from shipscan._model.signals import ignoring
from shipscan._platform import system


def _shared_offset(descriptor: int) -> int | None:
    """None unless it is a regular file, which the parent has open at the same offset."""
    with ignoring(OSError, TypeError):
        if descriptor > 2 and stat.S_ISREG(os.fstat(descriptor).st_mode):
            for _ in range(3):  # A sibling may be moving it.
                if (offset := system.parents_offset(descriptor)) in (None, os.lseek(descriptor, 0, os.SEEK_CUR)):
                    return offset
    return None


class Offset:
    def __init__(self, spot: Spot) -> None:
        self.spot, self._has_sought = spot, False
        self.descriptor = spot.read()
        self.start = _shared_offset(self.descriptor)
        self.inode = 0 if self.start is None else os.fstat(self.descriptor).st_ino
        if self.start is not None and type(spot.value) is io.BufferedReader and type(spot.value.raw) is io.FileIO:
            self._notice_first_seek(weakref.ref(spot.value.raw))

    def _notice_first_seek(self, raw: Any) -> None:
        """Reading an archive's last member leaves the offset where opening the archive did."""
        this = weakref.ref(self)

        def seek(*arguments: int) -> Any:
            vars(raw()).pop("seek", None)
            position = raw().seek(*arguments)
            if offset := this():
                offset._has_sought = _shared_offset(raw().fileno()) not in (None, offset.start)
            return position

        vars(raw()).setdefault("seek", seek)

    def has_moved(self) -> bool | None:
        """None if the parent does not share it any more."""
        now = _shared_offset(self.spot.read())
        return self._has_sought or (None if now is None else now != self.start)

    def is_writable(self) -> bool:
        return system.is_writable(self.descriptor)
