"""Which of the user's variables or attributes a finding is about."""

from __future__ import annotations

import linecache
import sys
import types
from typing import Any, Literal, NamedTuple

from shipscan._model.call import Call
from shipscan._model.classes import bases_of, module_of, own_attributes
from shipscan._model.kinds import Kinds
from shipscan._model.source import code_of

Step = tuple[str, Any, bool]


class Member(NamedTuple):
    name: str
    value: Any
    holder: Any
    kind: Literal["attribute", "class attribute", "global", "closure", "other"]
    before: list[Step]
    """The steps up to and including the holder."""
    at_fault: Any
    """Where the finding's path ends: the value itself, or something in it."""


def _kind_of(name: str, value: object, holder: Any, kinds: Kinds) -> Any:
    if type(holder) is types.FunctionType:
        if kinds.ownership.is_library(code_of(holder).co_filename):
            return None
        if name in holder.__code__.co_freevars:
            return "closure"
        return "global" if holder.__globals__.get(name, holder) is value else "other"
    if type(holder) in (Call, types.MethodType) or name == "__class__":
        return "other"
    if issubclass(type(holder), type):
        return None if kinds.of(holder).library else "class attribute"
    kind = kinds.of(type(holder))
    return "attribute" if kind.holds_users_objects or not kind.library else None


def member_of(steps: list[Step], kinds: Kinds) -> Member:
    """The last name on the path that the user's code holds."""
    for index in range(len(steps) - 1, 0, -1):
        (name, value, shown), holder = steps[index], steps[index - 1][1]
        if shown and name.isidentifier() and (kind := _kind_of(name, value, holder, kinds)):
            return Member(name, value, holder, kind, steps[:index], steps[-1][1])
    return Member(steps[0][0], steps[0][1], None, "other", [], steps[-1][1])


def own_classes(cls: type, kinds: Kinds) -> list[type]:
    return [base for base in bases_of(cls) if not kinds.ownership.origin(base)[1]]


def functions_of(attribute: Any) -> list[types.FunctionType]:
    """Of a method, a property or the like, and what their decorators wrap."""
    found = [attribute]
    if type(attribute) in (staticmethod, classmethod, types.MethodType):
        found = [attribute.__func__]
    elif type(attribute) is property:
        found = [attribute.fget, attribute.fset]
    elif module_of(type(attribute)) == "functools":
        found = [vars(attribute).get(name) for name in ("func", "__wrapped__")]
    found += [vars(each).get("__wrapped__") for each in found if type(each) is types.FunctionType]
    return [each for each in found if type(each) is types.FunctionType]


def all_namespaces(kinds: Kinds) -> dict[str, dict[str, Any]]:
    """All of the user's modules."""
    modules = (vars(each) for each in list(sys.modules.values()) if type(each) is types.ModuleType)
    found = {each["__file__"]: each for each in modules if type(each.get("__file__")) is str}
    return {
        file: names for file, names in found.items() if file.endswith(".py") and not kinds.ownership.is_library(file)
    }


def namespaces_around(member: Member, kinds: Kinds) -> dict[str, dict[str, Any]]:
    """The user's files that could touch it, with their globals: those of all that lies on its path, and the script."""
    main = vars(sys.modules["__main__"])
    namespaces = [main]
    functions: list[types.FunctionType] = []
    for _, obj, _ in member.before:
        functions += functions_of(obj)
        for cls in own_classes(obj if issubclass(type(obj), type) else type(obj), kinds):
            namespaces.append(getattr(sys.modules.get(module_of(cls)), "__dict__", {}))
            functions += [each for value in list(own_attributes(cls).values()) for each in functions_of(value)]
    found = {each["__file__"]: each for each in namespaces if type(each.get("__file__")) is str}
    found |= {code_of(each).co_filename: each.__globals__ for each in functions}
    if "__file__" not in main:  # Any cell of a notebook could.
        in_memory = (name for name, entry in list(linecache.cache.items()) if entry[1:2] == (None,))
        found |= {name: main for name in in_memory if "generated" not in name}
    return {file: names for file, names in found.items() if not kinds.ownership.is_library(file)}
