"""Finds the one statement that can have given a member its value. Where several can, there is no answer."""

from __future__ import annotations

import ast
import functools
import types
from collections.abc import Callable
from typing import Any

from shipscan._model import static
from shipscan._model.classes import MISSING, full_name, lookup, short_name
from shipscan._model.kinds import Kinds
from shipscan._model.source import code_of
from shipscan._model.table import table
from shipscan._source.files import Function, Use, mentioning, parameters, parsed
from shipscan._source.members import Member, own_classes

_LITERALS: dict[type, type] = {
    **dict.fromkeys((ast.List, ast.ListComp), list),
    **dict.fromkeys((ast.Dict, ast.DictComp), dict),
    **dict.fromkeys((ast.Set, ast.SetComp), set),
    ast.Tuple: tuple,
    ast.JoinedStr: str,
    ast.Lambda: types.FunctionType,
    ast.GeneratorExp: types.GeneratorType,
}
_ADDING = {"add", "append", "appendleft", "extend", "insert", "setdefault", "update"}


def _resolve(node: ast.expr, namespace: dict[str, Any], kinds: Kinds) -> Any:
    if isinstance(node, ast.Attribute):
        return static.attribute(_resolve(node.value, namespace, kinds), node.attr, kinds)
    return static.variable(node.id, namespace) if isinstance(node, ast.Name) else MISSING


def _made_by(function: object, kinds: Kinds) -> list[str]:
    """The classes of which it makes one, if the table knows."""
    for row in table().handles.values():
        for name in row.made_by.split():
            module, _, attribute = name.rpartition(".")
            if static.attribute(static.module(module), attribute, kinds) is function:
                return row.types.split()
    return []


def _code_of(value: Any) -> types.CodeType | None:
    names = {types.FunctionType: "__code__", types.GeneratorType: "gi_code"}
    return next((getattr(value, name) for cls, name in names.items() if type(value) is cls), None)


def _defines(use: Use, value: object) -> bool:
    """Whether the lambda or the generator expression is written in that very statement."""
    code, expression = _code_of(value), use.value()
    if code is None or expression is None or code.co_filename != use.file or not code.co_name.startswith("<"):
        return False
    inline = (each for each in ast.walk(expression) if isinstance(each, (ast.Lambda, ast.GeneratorExp)))
    return any(each.lineno == code.co_firstlineno for each in inline)


def sources_of(node: ast.expr, value: object, namespace: dict[str, Any], kinds: Kinds) -> list[ast.expr]:
    """The branches of the expression that can give this value."""
    if isinstance(node, (ast.IfExp, ast.BoolOp)):
        branches = (node.body, node.orelse) if isinstance(node, ast.IfExp) else node.values
        return [each for branch in branches for each in sources_of(branch, value, namespace, kinds)]
    can = True
    if isinstance(node, ast.Constant) or type(node) in _LITERALS:
        can = type(value) is (type(node.value) if isinstance(node, ast.Constant) else _LITERALS[type(node)])
    elif isinstance(node, ast.Call) and (called := _resolve(node.func, namespace, kinds)) is not MISSING:
        lineage = kinds.of(type(value)).lineage
        if issubclass(type(called), type) and type(lookup(called, "__new__")) is not staticmethod:
            can = full_name(called) in lineage
        elif made := _made_by(called, kinds):
            can = not set(made).isdisjoint(lineage)
    return [node] * can


def _only_converts(use: Use, value: object) -> bool:
    """As `self.x = self.x.method()` does, if the value has that method: then it is that line's input."""
    node = use.value()
    node = node.func if isinstance(node, ast.Call) else node
    if not isinstance(node, (ast.Attribute, ast.Subscript)) or ast.unparse(node.value) != ast.unparse(use.node):
        return False
    return lookup(type(value), getattr(node, "attr", "__getitem__")) is not MISSING


def _binds_global(use: Use, name: str) -> bool:
    declared = (each for scope in use.scopes[-1:] for each in ast.walk(scope) if isinstance(each, ast.Global))
    return not use.scopes or any(name in each.names for each in declared)


def _uses_of_variable(member: Member, namespaces: dict[str, dict[str, Any]]) -> list[Use]:
    name, code = member.name, code_of(member.holder)
    if member.kind == "global":
        own = [file for file, names in namespaces.items() if names is member.holder.__globals__]
        uses = [use for file in mentioning(name, own) for use in file.variables.get(name, ())]
        others = mentioning(name, namespaces)
        outside = [use for file in others for use in file.attributes.get(name, ()) if not use.method()]
        return [use for use in uses if not use.is_store() or _binds_global(use, name)] + outside
    file = parsed(code.co_filename)
    uses, definition = file.variables.get(name, []), file.definition_of(code)
    around = next((use.scopes[: use.scopes.index(definition)] for use in uses if definition in use.scopes), ())
    for scope in (each for each in reversed(around) if isinstance(each, Function)):
        if name in parameters(scope):
            break
        if any(use.is_store() and use.scopes[-1:] == (scope,) for use in uses):
            return [use for use in uses if scope in use.scopes]
    return []


def uses_of_attribute(member: Member, namespaces: dict[str, dict[str, Any]], kinds: Kinds) -> list[Use]:
    """In the holder's classes, and through any name that could stand for the holder."""
    cls = member.holder if member.kind == "class attribute" else type(member.holder)
    classes = {short_name(each) for each in own_classes(cls, kinds)}
    found = []
    for file in mentioning(member.name, namespaces):
        for name in {member.name, *(member.name.removeprefix(f"_{each.lstrip('_')}") for each in classes)}:
            if name == member.name or name.startswith("__"):
                found += [
                    use for use in file.attributes.get(name, ()) if not (at := use.method()) or at[0].name in classes
                ]
        if member.kind == "class attribute" or (lookup(cls, "__dataclass_fields__") is not MISSING and not found):
            in_classes = (use for use in file.variables.get(member.name, ()) if use.scopes and use.is_store())
            found += [use for use in in_classes if getattr(use.scopes[-1], "name", "") in classes]
    return found


def _adds_to(use: Use) -> bool:
    if isinstance(use.parent, ast.Subscript):
        return isinstance(use.parent.ctx, ast.Store)
    return isinstance(use.parent, ast.Attribute) and (
        use.parent.attr in _ADDING or isinstance(use.parent.ctx, ast.Store)
    )


def assignment_of(
    member: Member, namespaces: dict[str, dict[str, Any]], kinds: Kinds, may_have_run: Callable[[Use], bool]
) -> Use | None:
    if member.kind == "other":
        return None
    is_variable = member.kind in ("global", "closure")
    uses = _uses_of_variable(member, namespaces) if is_variable else uses_of_attribute(member, namespaces, kinds)
    stores = [use for use in uses if use.is_store() and may_have_run(use)]
    if len(defining := [use for use in stores if _defines(use, member.at_fault)]) == 1:
        return defining[0]
    if member.at_fault is not member.value and any(map(_adds_to, uses)):
        return None  # What is at fault may have been put in later.
    sources = functools.partial(sources_of, value=member.value, kinds=kinds)
    possible = [
        use
        for use in stores
        if (value := use.value()) is None
        or (sources(value, namespace=namespaces[use.file]) and not _only_converts(use, member.value))
    ]
    if len(possible) != 1:
        return None
    # `other.name = ...` alone says nothing of which object that is.
    is_on_any_object = isinstance(possible[0].node, ast.Attribute) and not possible[0].method()
    return None if is_on_any_object and not _is_on(possible[0], member, namespaces, kinds) else possible[0]


def _is_on(use: Use, member: Member, namespaces: dict[str, dict[str, Any]], kinds: Kinds) -> bool:
    owner: Any = use.node
    return not use.scopes and _resolve(owner.value, namespaces[use.file], kinds) is member.holder
