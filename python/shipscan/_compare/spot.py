"""One place that a worker's code can read."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from typing import Any

from shipscan._compare.digests import digest, token
from shipscan._model.classes import MISSING
from shipscan._model.rules import Compared
from shipscan._model.signals import ignoring
from shipscan._walker import Edge

Way = Edge | tuple[int, object] | None


class Spot:
    def __init__(self, above: Spot | None, way: Way, name: str, key: str, value: Any) -> None:
        self.above, self.way, self.cls, self._value = above, way, type(value), value
        self._weakly: Callable[[], Any] | None = None
        self.name = name
        """The variable's or the attribute's. Empty for an element."""
        self.key = key
        """The same in each process."""
        self.is_module_level: bool = above is not None and above.is_module_level
        """Each process has its own from its modules, and none is sent."""
        self.is_foreign: bool = above is not None and above.is_foreign
        """A library has put it there, and may keep it up by itself."""
        self.is_standing = False
        """A library keeps it for the whole process."""
        self.row: Compared | None = None
        self.summary: object = MISSING
        """Stands for a dict of which only some keys are read."""

    @property
    def value(self) -> Any:
        return self._weakly() if self._weakly else self._value

    def let_go(self) -> None:
        """Keeps the path, and no object of the job's alive but a generator, which may allow no weak reference."""
        for spot in self.chain():
            if spot._value is not None and not (spot.row and spot.row.role == "generator"):
                with ignoring(TypeError):
                    spot._weakly = weakref.ref(spot._value)
                spot._value = None

    def chain(self) -> list[Spot]:
        """From here up to the root."""
        spots = [self]
        while spots[-1].above:
            spots.append(spots[-1].above)
        return spots

    def read(self) -> Any:
        with ignoring(Exception):  # It is closed, or half built.
            return self.row.read(self.value) if self.row else None
        return None

    def digest(self) -> str | None:
        """None for what is no data, or is in memory that processes share."""
        if self.row:
            return None if self.row.role != "data" or (state := self.read()) is None else digest(state)
        with ignoring(RuntimeError, IndexError):  # Another thread has changed it.
            return digest(token(self.value) if self.summary is MISSING else self.summary)
        return None
