"""Shows a call to the rules of the table."""

from __future__ import annotations

from collections.abc import Hashable

from shipscan._lint.branches import Branches
from shipscan._lint.values import ABSENT, Choice, Constant, Instance, Made, Value
from shipscan._model.in_source import UNTOLD


class Undecided(Exception):
    """An argument depends on this condition, so the rule must be asked once for each side."""

    def __init__(self, condition: Hashable) -> None:
        self.condition = condition


class WrittenCall:
    def __init__(self, made: Made, branches: Branches) -> None:
        self._made, self._branches = made, branches
        self.name = made.name

    def _shown(self, value: Value | None) -> object:
        value = value and self._branches.settled(value)
        if type(value) is Choice:
            raise Undecided(value.condition)
        value = value.base if type(value) is Instance else value
        if type(value) is Made:
            return WrittenCall(value, self._branches)
        return value.value if type(value) is Constant else UNTOLD

    @property
    def receiver(self) -> WrittenCall | None:
        found = self._shown(self._made.receiver)
        return found if isinstance(found, WrittenCall) else None

    def argument(self, name: str, position: int | None = None, default: object = None) -> object:
        value = self._made.attributes.get(name) or self._made.arguments.get(name, position)
        return default if value is None or self._branches.settled(value) is ABSENT else self._shown(value)

    def is_near(self, words: str) -> bool:
        return self._made.site.source.has(words)
