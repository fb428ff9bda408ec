"""Integers that point into this process."""

from __future__ import annotations

import re
import sys

from shipscan._imports import lazy
from shipscan._model.signals import ignoring
from shipscan._platform import system
from shipscan._walker import Problem

SMALLEST = 1 << 20
# Few other numbers lie between these: a time in milliseconds is less, and one in microseconds is more.
_USUAL = range(1 << 44, 1 << 48)
_TELLING_NAME = re.compile(r"(?i:(handle|ptr|pointer|addr|address)(s|es)?)(?![a-z])")
_LABELS_NAME = re.compile(r"(?:^|_)(?:u?id|key)s?$")  # It may be the id() of an object that has gone.
_WORD = 8


def _is_python_object(address: int) -> bool:
    """Then it came from id(), and serves as a label. Each object starts with a count and a pointer to its class."""
    metaclasses: list[type] = [type]
    for each in metaclasses:
        metaclasses += type.__subclasses__(each)
    with ignoring(OSError, OverflowError):
        for _ in ("its class", "the class of that"):
            word = system.read_memory(address + object.__basicsize__ - _WORD, _WORD)
            address = int.from_bytes(word, sys.byteorder)
        return address in map(id, metaclasses)
    return False


class Addresses:
    """Serves one walk."""

    @lazy
    def _mappings(self) -> list[tuple[int, int, bool, str]]:
        with ignoring(OSError):
            return system.mappings()
        return []

    def problem(self, name: str, number: int, fix: str = "") -> Problem | None:
        """A program that is not position-independent has its heap among ordinary numbers, so there the name decides."""
        if _LABELS_NAME.search(name):
            return None
        is_told, is_aligned = bool(_TELLING_NAME.search(name)), number % _WORD == 0
        if not ((is_told or is_aligned) if number in _USUAL else (is_told and is_aligned and number < _USUAL.start)):
            return None
        for start, end, readable, file in self._mappings:
            if start <= number < end:
                if not (readable or is_told) or (number not in _USUAL and file != "[heap]"):
                    return None
                if readable and not file.startswith("/dev/") and _is_python_object(number):
                    return None
                where = "a loaded file" if file.startswith("/") else "the stack" if file == "[stack]" else "the heap"
                return Problem("stored-address", help=fix, detail=f"points into {where} of this process")
        return None
