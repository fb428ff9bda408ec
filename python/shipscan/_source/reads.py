"""What a task reads of an object. Where that cannot be told, it reads everything."""

from __future__ import annotations

import ast
import dis
import types
from collections.abc import Iterator
from typing import Any, NamedTuple

from shipscan._model.classes import bases_of, lookup, own_attributes
from shipscan._model.kinds import Kinds
from shipscan._model.names import stored_attributes
from shipscan._source.assignments import uses_of_attribute
from shipscan._source.files import Use, parsed
from shipscan._source.members import Member, all_namespaces, functions_of, namespaces_around, own_classes

_ONLY_IN_THE_PARENT = ("__init__", "__new__", "__post_init__")
_READ_ANYTHING = {"getattr", "vars", "attrgetter", "__dict__", "__getattribute__"}


class Capture(NamedTuple):
    """A variable through which a function holds the object, and of which it takes only attributes."""

    variable: str
    function: Any
    uses: list[Use]

    def attributes(self) -> list[str]:
        parents: list[Any] = [use.parent for use in self.uses]
        return list(dict.fromkeys(each.attr for each in parents))

    def takes_only_data(self, member: Member, kinds: Kinds) -> bool:
        stored = dict(stored_attributes(member.holder, kinds.of(type(member.holder))))
        return all(name in stored and name != member.name for name in self.attributes())


def capture_of(member: Member) -> Capture | None:
    if len(member.before) < 2 or type(function := member.before[-2][1]) is not types.FunctionType:
        return None
    variable, file = member.before[-1][0], parsed(function.__code__.co_filename)
    definition = file.definition_of(function.__code__)
    uses = [use for use in file.variables.get(variable, ()) if definition in use.scopes]
    only_loads = all(isinstance(use.parent, ast.Attribute) and isinstance(use.parent.ctx, ast.Load) for use in uses)
    return Capture(variable, function, uses) if uses and only_loads else None


def _loaded_names(code: types.CodeType) -> Iterator[str]:
    yield from (
        each.argval
        for each in dis.get_instructions(code)
        if each.opname.startswith("LOAD_") and type(each.argval) is str
    )
    for constant in code.co_consts:
        if type(constant) is types.CodeType:
            yield from _loaded_names(constant)


def _reach(entries: list[types.FunctionType], cls: type, kinds: Kinds) -> set[str]:
    """Every name that these functions load, with the methods and the user's functions that they name."""
    names: set[str] = set()
    for function in entries:
        if not kinds.ownership.is_library(function.__code__.co_filename):
            for name in _loaded_names(function.__code__):
                names.add(name)
                named = (*(own_attributes(base).get(name) for base in bases_of(cls)), function.__globals__.get(name))
                entries += [each for value in named for each in functions_of(value) if each not in entries]
    return names


def is_set_up(member: Member, method: str, kinds: Kinds) -> bool:
    """Whether the method that assigns the attribute, or the constructor, goes on to use it, even by a helper."""
    cls = type(member.holder)
    methods = [own_attributes(base).get(name) for base in bases_of(cls) for name in (method, *_ONLY_IN_THE_PARENT)]
    return member.name in _reach([each for value in methods for each in functions_of(value)], cls, kinds)


def is_read(member: Member, kinds: Kinds) -> bool:
    """For an attribute of an instance."""
    namespaces = namespaces_around(member, kinds) | all_namespaces(kinds)
    cls, capture = type(member.holder), capture_of(member)
    classes = own_classes(cls, kinds)
    caller = member.before[-2][1] if len(member.before) > 1 else None
    methods = [item for base in classes for item in own_attributes(base).items() if item[0] not in _ONLY_IN_THE_PARENT]
    # A library's base class may call any method.
    if (capture or type(caller) is types.MethodType) and len(classes) == len(bases_of(cls)) - 1:
        entries = [caller, *(value for name, value in methods if str(name).startswith("__"))]
    elif any(not use.is_store() and not use.method() for use in uses_of_attribute(member, namespaces, kinds)):
        return True
    else:
        entries = [*(obj for _, obj, _ in member.before), *(value for _, value in methods)]
    names = _reach([each for value in entries for each in functions_of(value)], cls, kinds)
    is_inherited = lookup(cls, member.name) is not lookup(object, member.name)
    return is_inherited or member.name in names or not _READ_ANYTHING.isdisjoint(names)
