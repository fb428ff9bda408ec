"""Decides a condition where the source settles it."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from shipscan._lint.containers import members_of
from shipscan._lint.run import Frame
from shipscan._lint.values import (
    ABSENT,
    UNKNOWN,
    Box,
    Choice,
    Constant,
    Definition,
    Instance,
    Made,
    Method,
    Unknown,
    Value,
    for_each_option,
)

_OBJECTS = (Box, Definition, Instance, Made, Method)
_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.Is: operator.eq,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda part, whole: part in whole,
}
_OPPOSITES = {ast.NotEq: ast.Eq, ast.IsNot: ast.Is, ast.NotIn: ast.In}


class Open(NamedTuple):
    """A test that can go either way: it holds if the condition has this side."""

    condition: Hashable
    side: bool


def truth_of(value: Value) -> bool | None:
    if type(value) is Constant:
        return bool(value.value)
    if type(value) is Unknown:
        return value.is_given or None
    if type(value) is Choice:
        yes = truth_of(value.yes)
        return yes if yes is not None and yes == truth_of(value.no) else None
    if type(value) is Box:
        return bool(members_of(value)) if value.is_exact and Choice not in map(type, value.items.values()) else None
    if type(value) is Instance:
        return None if value.cls.find("__len__") or value.cls.find("__bool__") else True
    return True if isinstance(value, _OBJECTS) else None


def negated(value: Value) -> Value:
    return for_each_option(value, lambda each: UNKNOWN if (truth := truth_of(each)) is None else Constant(not truth))


def _contains(whole: Box, part: Any) -> bool | None:
    if whole.kind == "dict":
        found = whole.items.get(part, ABSENT)
        return None if type(found) is Choice else True if found is not ABSENT else False if whole.is_exact else None
    known = [each.value for each in whole.items.values() if type(each) is Constant]
    return True if part in known else False if whole.is_exact and len(known) == len(whole.items) else None


def _compared(kind: type, left: Value, right: Value) -> bool | None:
    if type(left) is Constant and type(right) is Constant:
        try:
            return bool(_OPERATORS[kind](left.value, right.value))
        except TypeError:
            return None
    if kind is ast.In:
        return _contains(right, left.value) if type(left) is Constant and type(right) is Box else None
    is_none = type(right) is Constant and right.value is None
    is_object = left.is_given if type(left) is Unknown else isinstance(left, _OBJECTS)
    return False if is_none and is_object and kind in (ast.Is, ast.Eq) else None


def compare(operation: ast.cmpop, left: Value, right: Value) -> Value:
    kind = _OPPOSITES.get(type(operation), type(operation))

    def of_option(option: Value) -> Value:
        result = _compared(kind, option, right)
        return UNKNOWN if result is None else Constant(result == (kind is type(operation)))

    return for_each_option(left, of_option)


def decide(frame: Frame, test: ast.expr, value: Value) -> bool | Open:
    value = frame.run.process.branches.settled(value)
    if (truth := truth_of(value)) is not None:
        return truth
    if type(value) is Choice and (yes := truth_of(value.yes)) is not None and truth_of(value.no) is not None:
        return Open(value.condition, yes)
    side = True
    while type(test) is ast.UnaryOp and type(test.op) is ast.Not:
        test, side = test.operand, not side
    return Open(frame.source.text_of(test), side)
