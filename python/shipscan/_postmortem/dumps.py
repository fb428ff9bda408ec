"""Finds, in a traceback, the calls of a serializer and what they were given."""

from __future__ import annotations

import itertools
import types
from collections.abc import Iterator
from typing import NamedTuple

from shipscan._model.classes import MISSING, lookup
from shipscan._model.kinds import Kinds
from shipscan._model.rules import Dump
from shipscan._model.table import table
from shipscan._postmortem.arguments import Value, pending_call


class Attempt(NamedTuple):
    obj: object
    name: str
    """What the calling code has called it, if that is known."""
    serializer: str
    pickler: object
    frame: types.FrameType


def _row_for(frame: types.FrameType) -> Dump | None:
    """Any run of parts of the module's name counts, since libraries carry copies of each other. The longest wins."""
    module = f".{frame.f_globals.get('__name__')}."
    rows = (
        row for row in table().dumps if frame.f_code.co_name in row.functions.split() and f".{row.module}." in module
    )
    return max((row for row in rows if row.variable in frame.f_locals), key=lambda row: len(row.module), default=None)


def _compiled_row_for(callee: Value, kinds: Kinds) -> Dump | None:
    is_method = callee.owner is not MISSING and type(callee.owner) is not types.ModuleType
    if is_method and type(callee.obj) is not types.FunctionType:
        owners, name = kinds.of(type(callee.owner)).lineage, callee.name
    elif type(callee.obj) is types.BuiltinFunctionType:
        owners, name = [callee.obj.__module__], callee.obj.__name__
    else:
        return None
    rows = (row for row in table().dumps if not row.variable and name in row.functions.split())
    return next((row for row in rows if row.module in owners), None)


def _leaves(value: Value) -> list[Value]:
    return [each for part in value.parts for each in _leaves(part)] or [value]


def _objects_in(argument: Value) -> Iterator[tuple[object, str]]:
    """With their names. Past one that is not known, none can be said to have been reached."""
    for each in itertools.takewhile(lambda leaf: leaf.obj is not MISSING, _leaves(argument)):
        if type(each.obj) is types.FunctionType and each.obj is lookup(type(each.owner), each.name):
            yield types.MethodType(each.obj, each.owner), ""
        elif type(each.obj) not in (str, int, float, bool, type(None)):
            yield each.obj, each.text


def attempts_in(error: BaseException, kinds: Kinds) -> Iterator[Attempt]:
    """From the outside in."""
    entry, seen = error.__traceback__, set()
    while entry:
        frame, offset, entry = entry.tb_frame, entry.tb_lasti, entry.tb_next
        if (frame.f_code, offset) in seen:  # A recursion, whose outermost call has the whole object.
            continue
        seen.add((frame.f_code, offset))
        if row := _row_for(frame):
            yield Attempt(frame.f_locals[row.variable], "", row.serializer, frame.f_locals.get("self"), frame)
        elif pending := pending_call(frame, offset, kinds):
            for callee in pending.callees:
                if row := _compiled_row_for(callee, kinds):
                    for obj, name in _objects_in(pending.argument):
                        yield Attempt(obj, name, row.serializer, callee.owner, frame)
                    break
