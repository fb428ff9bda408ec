"""Follows both sides of a condition that cannot be decided, and merges what they have changed."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from shipscan._lint.values import ABSENT, UNKNOWN, Choice, Constant, Table, Value, clock, either

_Result = TypeVar("_Result")
_Changes = dict[tuple[int, Any], tuple[Table, Value]]

RAISES = object()
"""The result of a side that ends in an exception, whose changes do not count."""

_ABOUT_THE_SYSTEM = re.compile(
    r"(?i)platform|os\.name|windows|win32|darwin|linux|macos|posix|start_method|(?<![a-z])fork|pickl|dill"
    r"|(current|parent)_process"
)
_ABOUT_A_TYPE = re.compile(r"isinstance|hasattr|callable|type\(|inspect\.")
_ABOUT_WORKERS = re.compile(r"(?i)worker|jobs|n_?proc|num_proc|process|parallel|thread|spawn|pool|lazy")


def is_about_the_system(condition: Hashable) -> bool:
    """Then the author has thought of the platform or of pickling, and each side may be right where it runs."""
    return type(condition) is str and bool(_ABOUT_THE_SYSTEM.search(condition))


def is_about_workers(condition: Hashable) -> bool:
    """Then one side may be meant for a run that ships nothing."""
    return type(condition) is str and bool(_ABOUT_WORKERS.search(condition) or _ABOUT_THE_SYSTEM.search(condition))


def _is_cleared(value: Value) -> bool:
    return value is ABSENT or (type(value) is Constant and value.value is None)


def _is_about_closing(condition: str, name: object) -> bool:
    return bool(re.search(rf"open|close|connect|\b{re.escape(str(name))}\b", condition))


def _merged(condition: Hashable, name: object, old: Value, yes: Value, no: Value) -> Value:
    """A loop or a test of the value that clears it, and a test of its type that converts it, probably apply to it."""
    if not _is_cleared(old) and (yes is old or no is old):
        new = no if yes is old else yes
        if _is_cleared(new) and (type(condition) is not str or _is_about_closing(condition, name)):
            return UNKNOWN
        if type(condition) is str and _ABOUT_A_TYPE.search(condition):
            return either(condition, new, UNKNOWN) if no is old else either(condition, UNKNOWN, new)
    return either(condition, yes, no)


class Branches:
    def __init__(self) -> None:
        self.assumed: dict[Hashable, bool] = {}
        """The conditions on the way to here, outermost first. One that is written in the source is its text."""
        self._log: list[tuple[Table, Any, Value | None]] = []
        self._since = -1
        """Tables that were born later exist only on this side, so their changes need no undoing."""

    def put(self, table: Table, key: Any, value: Value) -> None:
        if table.born < self._since:
            self._log.append((table, key, table.get(key)))
        table[key] = value

    def settled(self, value: Value) -> Value:
        while type(value) is Choice and (side := self.assumed.get(value.condition)) is not None:
            value = value.yes if side else value.no
        return value

    def apart(self, action: Callable[[], _Result], condition: Hashable, side: bool) -> tuple[_Result, _Changes]:
        """Undoes what the action has changed, and returns that."""
        assumed, log, since = self.assumed, self._log, self._since
        self.assumed, self._log, self._since = {**assumed, condition: side}, [], next(clock)
        changes: _Changes = {}
        try:
            return action(), changes
        finally:
            for table, key, old in reversed(self._log):
                changes.setdefault((id(table), key), (table, table[key]))
                if old is None:
                    del table[key]
                else:
                    table[key] = old
            self.assumed, self._log, self._since = assumed, log, since

    def both(
        self, condition: Hashable, yes: Callable[[], _Result], no: Callable[[], _Result]
    ) -> tuple[_Result, _Result]:
        first, if_yes = self.apart(yes, condition, True)
        second, if_no = self.apart(no, condition, False)
        if first is RAISES or second is RAISES:
            for (_, key), (table, value) in reversed((if_no if first is RAISES else if_yes).items()):
                self.put(table, key, value)
        elif if_yes or if_no:
            for place, (table, _) in reversed((if_no | if_yes).items()):
                old = table.get(place[1], ABSENT)
                one, other = (side[place][1] if place in side else old for side in (if_yes, if_no))
                self.put(table, place[1], _merged(condition, place[1], old, one, other))
        return first, second

    def each_option(self, value: Value, action: Callable[[Value], Value]) -> Value:
        """For an action that may change something."""
        choice = self.settled(value)
        if type(choice) is not Choice:
            return action(choice)
        yes, no = self.both(
            choice.condition, lambda: self.each_option(choice.yes, action), lambda: self.each_option(choice.no, action)
        )
        return either(choice.condition, yes, no)
