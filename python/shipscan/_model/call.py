"""A function and its arguments as one root, so that paths use the function's and the parameters' names."""

from __future__ import annotations

import functools
import types
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from shipscan._model.classes import MISSING, lookup, printable
from shipscan._model.names import root_name
from shipscan._model.ownership import Ownership
from shipscan._walker import Problem


class Call:
    def __init__(self, name: str, cls: type, parts: Iterable[tuple[str, object]], function: object = MISSING) -> None:
        self.name = name
        self.cls = cls
        """The type that is shown for the root."""
        self.parts = [(printable(name), value) for name, value in parts]
        self.function = function
        """What stands for the root itself, if that travels too."""
        self.problems: list[Problem] = []

    def values(self) -> list[object]:
        return [value for value in (self.function, *(value for _, value in self.parts)) if value is not MISSING]


def parameters_of(function: Any) -> Sequence[str]:
    """The names of the positional parameters, where they can be told without running anything."""
    bound = type(function) is not types.FunctionType
    if type(function) is types.MethodType:
        function = function.__func__
    elif bound:
        function = lookup(function, "__init__") if isinstance(function, type) else lookup(type(function), "__call__")
    for _ in range(8):
        if type(function) is types.FunctionType and not function.__code__.co_argcount:
            function = vars(function).get("__wrapped__")
    if type(function) is not types.FunctionType:
        return ()
    return function.__code__.co_varnames[bound : function.__code__.co_argcount]


def named(parameters: Sequence[str], args: Iterable[object], kwargs: Mapping[str, object]) -> list[tuple[str, object]]:
    positional = [(parameters[i] if i < len(parameters) else f"[{i}]", value) for i, value in enumerate(args)]
    keywords = [(name if name.isidentifier() else "[*]", value) for name, value in kwargs.items()]
    return positional + keywords


def make_call(ownership: Ownership, function: object, args: Iterable[object], kwargs: Mapping[str, object]) -> Call:
    named_for: Any = function.func if type(function) is functools.partial else function
    name = named_for.__name__ if type(named_for) is types.BuiltinFunctionType else root_name(named_for, ownership)
    parts = named(parameters_of(function), args, kwargs)
    return Call("task" if name == "object" else name, type(function), parts, function)
