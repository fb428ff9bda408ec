"""Assigns a value to what stands on the left of `=`, after `for` or after `as`."""

from __future__ import annotations

import ast

from shipscan._lint import containers
from shipscan._lint.attributes import placed, set_attribute
from shipscan._lint.run import Frame
from shipscan._lint.values import UNKNOWN, Box, Constant, Made, Unknown, Value, for_each_option
from shipscan._lint.variables import set_variable


def _unpack(frame: Frame, targets: list[ast.expr], value: Value) -> None:
    is_starred = ast.Starred in map(type, targets)
    for index, target in enumerate(targets):
        site = frame.site(target)

        def part(whole: Value, index: int = index) -> Value:
            if type(whole) is Made or (type(whole) is Box and whole.kind != "dict" and not is_starred):
                return containers.item_of(frame, whole, Constant(index), site)  # noqa: B023
            return Unknown(site)  # noqa: B023

        assign(frame, target, for_each_option(value, part))


def assign(frame: Frame, target: ast.expr, value: Value) -> None:
    """`ABSENT` deletes it."""
    run = frame.run
    if type(target) is ast.Name:
        if type(value) not in (Unknown, Constant):
            value = placed(frame, value, frame.site(target))
        set_variable(frame, target.id, value, target)
    elif type(target) is ast.Attribute:
        site = frame.site(target)
        set_attribute(frame, run.evaluate(frame, target.value), target.attr, placed(frame, value, site), site)
    elif type(target) is ast.Subscript:
        containers.set_item(frame, run.evaluate(frame, target.value), run.evaluate(frame, target.slice), value)
    elif type(target) is ast.Starred:
        assign(frame, target.value, UNKNOWN)
    elif isinstance(target, (ast.Tuple, ast.List)):
        _unpack(frame, target.elts, value)
