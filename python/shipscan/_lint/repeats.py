"""Stops following a call that keeps showing the same, which is what keeps the time linear in a large project."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import TYPE_CHECKING

from shipscan._lint.values import (
    UNKNOWN,
    Arguments,
    Box,
    Choice,
    Class,
    Constant,
    Function,
    Instance,
    Made,
    Method,
    Unknown,
    Value,
)

if TYPE_CHECKING:
    from shipscan._lint.findings import Fault, ShipPoint
    from shipscan._lint.run import Key, Process

_MOST_PARTS = 200
_UNWATCHED, _WATCHED = 60, 100
"""The statements that a function may take in all, and then for each kind of arguments to no effect."""


def _suspects_in(values: Iterable[Value]) -> frozenset[object]:
    """The parts that could become findings, by their places in the source, which are the same in every entry."""
    found, seen = set[object](), set[int]()
    waiting = [each for each in values if type(each) is not Unknown and type(each) is not Constant]
    for value in waiting:
        parts: Iterable[Value] = ()
        if type(value) is Choice:
            parts = value.yes, value.no
        elif id(value) in seen or len(seen) > _MOST_PARTS:
            continue
        elif type(value) is Box:
            parts = value.items.values()
            if value.site and value.kind == "generator":
                found.add((value.site.source, value.site.node.lineno))
        elif type(value) is Instance:
            parts = (*value.attributes.values(), *filter(None, [value.base]))
            if value.cls.scope.title or value.cls.scope.module.is_main:
                found.add(value.cls.key)
        elif type(value) is Method:
            parts = (value.receiver,)
        elif type(value) is Function or type(value) is Class:
            if value.scope.title or value.scope.module.is_main or value.name == "lambda":
                found.add(value.key)
        elif type(value) is Made:
            parts = (*value.arguments.positional, *value.attributes.values())
            if value.is_handle:
                found.add((value.site.source, value.site.node.lineno))
        seen.add(id(value))
        waiting += [each for each in parts if type(each) is not Unknown and type(each) is not Constant]
    return frozenset(found)


def _occasion(process: Process, function: Function, arguments: Arguments) -> Hashable:
    """Calls that agree in this mostly agree in what they show."""
    given = [*arguments.positional, *arguments.named.values()]
    flags = tuple(bool(each.value) for each in given if type(each) is Constant)
    method = getattr(process.start_method, "value", None)
    return (
        function.key,
        _suspects_in(given),
        flags,
        method,
        process.is_importing,
        bool(process.outcome),
        not process.worker,
    )


def _effects(process: Process) -> object:
    """Those that depend on the caller."""
    faults = len(process.outcome.faults) if process.outcome and (process.is_importing or process.late) else 0
    seen = process.worker and (len(process.worker.reads), len(process.worker.raised))
    return len(process.late), process.start_method, len(process.stored_apart), faults, seen


class Repeats:
    def __init__(self) -> None:
        self._spent: dict[Key, int] = {}
        self._shown: dict[Hashable, tuple[int, list[tuple[Fault, ShipPoint]]]] = {}

    def follow(self, process: Process, function: Function, arguments: Arguments, call: Callable[[], Value]) -> Value:
        steps, spent = process.steps, self._spent.get(function.key, 0)
        if spent < _UNWATCHED or function.scope.parent:
            result = call()
            self._spent[function.key] = spent + process.steps - steps
            return result
        faults = process.outcome.faults if process.outcome else []
        occasion, effects, before = _occasion(process, function, arguments), _effects(process), len(faults)
        spent, found = self._shown.get(occasion, (0, []))
        if spent >= _WATCHED:
            faults += found
            return UNKNOWN
        result = call()
        is_same = effects == _effects(process) and occasion == _occasion(process, function, arguments)
        if is_same and not _suspects_in([result]):
            self._shown[occasion] = spent + 1 + process.steps - steps, faults[before:]
        return result
