"""What a class's methods mention, read from their code."""

from __future__ import annotations

import types
from collections.abc import Iterable, Iterator
from typing import Any

from shipscan._model.classes import bases_of, module_of, own_attributes

CONSTRUCTORS = ("__init__", "__new__", "__post_init__")
_COLLECTIONS = (tuple, list, set, frozenset, dict)


def functions_in(attribute: Any) -> list[types.FunctionType]:
    """Of a method, a property or the like, and what their decorators wrap."""
    found = [attribute]
    if type(attribute) is staticmethod or type(attribute) is classmethod:
        found = [attribute.__func__]
    elif type(attribute) is property:
        found = [attribute.fget, attribute.fset]
    elif module_of(type(attribute)) == "functools":
        found = [getattr(attribute, name, None) for name in ("func", "__wrapped__")]
    found += [vars(each).get("__wrapped__") for each in found if type(each) is types.FunctionType]
    return [each for each in found if type(each) is types.FunctionType]


def methods_named(cls: type, names: Iterable[str]) -> list[types.FunctionType]:
    """With those that they override."""
    return [each for name in names for base in bases_of(cls) for each in functions_in(own_attributes(base).get(name))]


def methods_of(cls: type) -> list[types.FunctionType]:
    """Without those that it inherits."""
    return [each for value in list(own_attributes(cls).values()) for each in functions_in(value)]


def codes_in(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if type(constant) is types.CodeType:
            yield from codes_in(constant)


def strings_in(value: Any) -> Iterator[str]:
    parts = list(value) if any(type(value) is each for each in _COLLECTIONS) else [value]
    return (each for each in parts if type(each) is str)


def words_of(function: types.FunctionType) -> set[str]:
    """Its attributes, globals and strings."""
    return {
        word
        for code in codes_in(function.__code__)
        for part in (code.co_names, *code.co_consts)
        for word in strings_in(part)
    }


def mentioned_by(cls: type, names: Iterable[str], but: Iterable[str] = ()) -> set[str]:
    """The words of these methods, and of the methods and the lists of names that those mention."""
    words: set[str] = set()
    followed = {*(names := list(names)), *but}
    for function in (pending := methods_named(cls, names)):
        own = words_of(function)
        for word in own:
            for scope in (function.__globals__, *map(own_attributes, bases_of(cls))):
                words.update(strings_in(scope.get(word)))
        pending += methods_named(cls, own - followed)
        followed |= own
        words |= own
    return words
