"""Looks, as the walk goes, for values that arrive and then mean something else."""

from __future__ import annotations

import itertools
import sys
import types
from collections.abc import Iterator
from typing import Any

from shipscan._imports import lazy
from shipscan._model.call import Call
from shipscan._model.classes import contents_of, module_of, short_name
from shipscan._model.context import Context
from shipscan._model.expansion import Expansion
from shipscan._model.kinds import Kind
from shipscan._model.ownership import MAIN
from shipscan._pickling import addresses, hashes, markers
from shipscan._pickling.methods import mentioned_by
from shipscan._pickling.remarks import remark
from shipscan._pickling.steps import starts_empty
from shipscan._walker import Problem

_SAMPLED = 3
"""The instances of each class that are looked at. The walker may take the rest without asking."""
_MOST_ATTRIBUTES = 256


def saved_attributes(state: Any) -> Iterator[tuple[str, Any]]:
    for half in state if type(state) is tuple and len(state) == 2 else (state,):
        if type(half) is dict:
            yield from (item for item in list(itertools.islice(half.items(), _MOST_ATTRIBUTES)) if type(item[0]) is str)


def _number_in(value: Any) -> int:
    """Itself, or the first of a collection; or 0."""
    if type(value) is list or type(value) is tuple or type(value) is dict:
        value = next(iter(value.values() if type(value) is dict else value), None)
    return value if type(value) is int else 0


class Values:
    """Serves one walk."""

    def __init__(self, context: Context, override: Any) -> None:
        """`override` is the pickler's `reducer_override`."""
        self._context, self._override = context, override
        self.definitions: list[Any] = []
        """The walk adds each function and class that it meets."""
        self._counts: dict[int, int] = {}
        self._tested: set[tuple[int, str]] = set()
        """The attributes whose first large number has been tested, each with its class's id."""

    @lazy
    def is_for_a_new_interpreter(self) -> bool:
        """A forked one has the modules, the addresses and the hashes of this one."""
        serializer, method = self._context.serializer, self._context.receiver.start_method
        is_new = serializer.by_value or serializer.spawning if method is None else method != "fork"
        return is_new and serializer.leaves_the_process

    @lazy
    def _markers(self) -> markers.Markers:
        return markers.Markers(self._context, self.definitions, self._travels_whole)

    @lazy
    def _addresses(self) -> addresses.Addresses:
        return addresses.Addresses()

    def _travels_whole(self, home: Any) -> bool:
        """Then the marker that it holds is the very copy that the payload has."""
        if not self._context.serializer.by_value:
            return False
        if type(home) is types.ModuleType:
            reducer = self._context.reducers.get(types.ModuleType)
            return reducer is not None and len(reducer(home)[1]) > 1
        if self._override:
            return self._override(home) is not NotImplemented
        module = home.__module__ if type(home) is types.FunctionType else module_of(home)
        return module in MAIN or module not in sys.modules

    def look_at(self, obj: object, kind: Kind, reduction: tuple[Any, ...], expansion: Expansion) -> bool:
        """Whether it wants to see further instances of the class."""
        cls, state = kind.cls, reduction[2] if len(reduction) > 2 else None
        count = self._counts[id(cls)] = self._counts.get(id(cls), 0) + 1
        if count > _SAMPLED and cls is not object:
            return False
        if count == 1 and not kind.library:
            self.definitions.append(cls)
        is_bare = markers.could_be_one(state) and starts_empty(cls, reduction[0])
        if is_bare and (problem := self._markers.problem(obj)):
            expansion.problems.append(problem)
        if kind.library:
            return False
        for name, value in saved_attributes(state):
            if abs(number := _number_in(value)) >= addresses.SMALLEST and (id(cls), name) not in self._tested:
                self._tested.add((id(cls), name))
                if problem := self._of_attribute(cls, name, number, state):
                    remark(expansion, self._context, kind.label, name, value, problem)
        return count < _SAMPLED

    def has_seen_enough_of(self, cls: type) -> bool:
        return self._counts.get(id(cls), 0) >= _SAMPLED

    def _of_attribute(self, cls: type, name: str, number: int, state: object) -> Problem | None:
        if not self.is_for_a_new_interpreter:
            return None
        fix = f"give {short_name(cls)} a __reduce__ that makes the native object again, from what it was made of"
        problem = self._addresses.problem(name, number, fix)
        if problem is None and abs(number) >= hashes.SMALLEST:
            problem = hashes.problem(cls, name, number, dict(saved_attributes(state)))
        return None if problem is None or name in mentioned_by(cls, ["__setstate__"]) else problem

    def look_at_arguments(self, call: Call, expansion: Expansion) -> None:
        for name, value in call.parts:
            is_large = (number := _number_in(value)) >= addresses.SMALLEST
            if is_large and self.is_for_a_new_interpreter and (problem := self._addresses.problem(name, number)):
                remark(expansion, self._context, None, name, value, problem)

    def look_at_variable(self, cell: types.CellType, expansion: Expansion) -> None:
        value = contents_of(cell)
        if type(value) is int and value >= addresses.SMALLEST and self.is_for_a_new_interpreter:
            expansion.problems += filter(None, [self._addresses.problem("", value)])
