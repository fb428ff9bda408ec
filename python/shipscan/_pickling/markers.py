"""Markers, such as `MISSING = object()`, which arrive as copies and are then compared with the worker's own."""

from __future__ import annotations

import dis
import functools
import os
import types
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from shipscan._model import static
from shipscan._model.classes import MISSING, bases_of, is_definition, lookup, own_attributes, printable
from shipscan._model.context import Context
from shipscan._pickling.methods import CONSTRUCTORS, codes_in, functions_in, mentioned_by
from shipscan._walker import Problem

_MOST_FUNCTIONS = 500
_NOT_FOR_THE_COPY = (*CONSTRUCTORS, "__getstate__", "__reduce__", "__reduce_ex__", "__deepcopy__", "__repr__")
_TESTS = {dis.opmap["IS_OP"], dis.opmap["COMPARE_OP"]}


class _Operand(NamedTuple):
    names: tuple[str, ...]
    """A variable, and the attributes that are taken of it."""
    is_global: bool
    by_equality: bool
    line: int


def _operand_before(steps: Sequence[dis.Instruction], end: int) -> tuple[tuple[str, ...], bool, int] | None:
    """Its names, whether the first is a global, and where it starts."""
    start = end - 1
    while start > 0 and steps[start].opname == "LOAD_ATTR":
        start -= 1
    first = steps[start]
    if start < 0 or not first.opname.startswith(("LOAD_GLOBAL", "LOAD_FAST", "LOAD_DEREF")):
        return None
    variable = first.argval[-1] if type(first.argval) is tuple else first.argval
    return (variable, *(each.argval for each in steps[start + 1 : end])), first.opname == "LOAD_GLOBAL", start


@functools.lru_cache(maxsize=1024)
def _compared_in(outer: types.CodeType) -> tuple[list[_Operand], set[str]]:
    """And all the names that it uses."""
    found = []
    for code in (each for each in codes_in(outer) if not _TESTS.isdisjoint(each.co_code[::2])):
        steps = [each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"]
        for index, step in enumerate(steps):
            if step.opname == "IS_OP" or (step.opname == "COMPARE_OP" and step.argval in ("==", "!=")):
                line = next((at for start, end, at in code.co_lines() if start <= step.offset < end), None)
                right = _operand_before(steps, index)
                for names, is_global, _ in filter(None, (right, right and _operand_before(steps, right[2]))):
                    found.append(_Operand(names, is_global, step.opname != "IS_OP", line or code.co_firstlineno))
    return found, {name for code in codes_in(outer) for name in code.co_names}


def could_be_one(state: object) -> bool:
    """It holds nothing, or only its name and its description."""
    if type(state) is tuple and len(state) == 2 and state[0] is None:
        state = state[1]
    return state is None or (
        type(state) is dict and len(state) <= 2 and all(each is None or type(each) is str for each in state.values())
    )


class _Comparison(NamedTuple):
    marker: object
    operand: _Operand
    function: types.FunctionType
    home: Any
    """The function, class or module from which the worker takes the marker that it compares with."""


class Markers:
    """Serves one walk. It reads the user's code only once an object has been met that could be a marker."""

    def __init__(self, context: Context, definitions: list[Any], travels_whole: Callable[[Any], bool]) -> None:
        """`definitions` are the functions and classes that have been met. The walk goes on adding to them."""
        self._context, self._definitions, self._travels_whole = context, definitions, travels_whole
        self._read: dict[int, object] = {}
        self._classes: list[type] = []
        self._comparisons: dict[int, list[_Comparison]] = {}

    def problem(self, obj: object) -> Problem | None:
        self._read_new_definitions()
        has_equality = lookup(type(obj), "__eq__") is not lookup(object, "__eq__")
        for _, operand, function, home in self._comparisons.get(id(obj), ()):
            if (operand.by_equality and has_equality) or self._travels_whole(home) or self._is_put_back(operand):
                continue
            name = ".".join(operand.names if operand.is_global else (home.__name__, operand.names[-1]))
            fix = f"make {name} a member of an enum.Enum, or `...`: those arrive as themselves"
            if callable(obj) and operand.is_global:
                fix = f'give its class a __reduce__ that returns "{operand.names[-1]}", so that it travels by name'
            place = f"{os.path.basename(function.__code__.co_filename)}:{operand.line}"
            test = "==" if operand.by_equality else "is"
            return Problem(
                "identity-lost",
                printable(f"this is the marker {name} and arrives as a copy, so `{test} {name}` is false for it"),
                printable(fix),
                printable(f"compared in {function.__qualname__} at {place}"),
            )
        return None

    def _is_put_back(self, operand: _Operand) -> bool:
        return any(operand.names[-1] in mentioned_by(cls, ["__setstate__"]) for cls in self._classes)

    def _read_new_definitions(self) -> None:
        pending = [(each, _NOT_FOR_THE_COPY) for each in self._definitions]
        self._definitions.clear()
        for definition, skipped in pending:
            if id(definition) in self._read or len(self._read) > _MOST_FUNCTIONS:
                continue
            self._read[id(definition)] = definition
            for function, owner in self._functions_of(definition, skipped):
                if not self._context.ownership.is_library(function.__code__.co_filename):
                    # A class that the worker's code names may be made there, so its constructor counts.
                    pending += ((each, ()) for each in self._read_function(function, owner))  # type: ignore[misc]

    def _functions_of(self, definition: Any, skipped: Sequence[str]) -> Iterator[tuple[types.FunctionType, Any]]:
        if type(definition) is types.FunctionType:
            yield from ((each, definition) for each in functions_in(definition))
        elif not self._context.ownership.origin(definition)[1]:
            self._classes.append(definition)
            for base in (each for each in bases_of(definition) if not self._context.ownership.origin(each)[1]):
                members = (value for name, value in list(own_attributes(base).items()) if name not in skipped)
                yield from ((each, base) for value in members for each in functions_in(value))

    def _read_function(self, function: types.FunctionType, owner: Any) -> list[object]:
        """Gives the definitions that it names."""
        operands, names = _compared_in(function.__code__)
        for operand in operands:
            first, *attributes = operand.names
            if operand.is_global:
                value = function.__globals__.get(first, MISSING)
            elif attributes and type(owner) is not types.FunctionType and function.__code__.co_varnames[:1] == (first,):
                value = owner
            else:
                continue
            home = owner
            for name in attributes:
                if type(value) is not types.ModuleType and not issubclass(type(value), type):
                    break
                home, value = value, static.attribute(value, name, self._context.kinds)
            else:
                self._comparisons.setdefault(id(value), []).append(_Comparison(value, operand, function, home))
        named = [function.__globals__[name] for name in names if name in function.__globals__]
        for module in [vars(each) for each in named if type(each) is types.ModuleType]:
            if type(file := module.get("__file__")) is str and not self._context.ownership.is_library(file):
                named += [module[name] for name in names if name in module]
        return [each for each in named if is_definition(each)]
