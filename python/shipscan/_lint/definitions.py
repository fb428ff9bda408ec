"""Makes the values of `def`, `lambda` and `class`."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import Any

from shipscan._lint import syntax
from shipscan._lint.run import Frame
from shipscan._lint.values import (
    UNKNOWN,
    Arguments,
    Choice,
    Class,
    Deferred,
    Definition,
    Function,
    Made,
    Outside,
    Scope,
    Value,
)
from shipscan._lint.variables import set_variable

_BINDINGS = ("staticmethod", "classmethod", "property", "cached_property")
_NO_BASE = ("object", "Generic", "ABC", "Protocol")


def at_import(frame: Frame, make: Callable[[], Value]) -> Deferred:
    def as_importer() -> Value:
        with frame.run.importing():
            return make()

    return Deferred(as_importer)


def _is_guarded(frame: Frame) -> bool:
    return not frame.scope.parent and not frame.run.process.is_importing


def function_of(frame: Frame, node: Any) -> Function:
    function = Function(frame.site(node), frame.scope, _is_guarded(frame))
    if frame.scope.parent:
        function.defaults = {name: frame.run.evaluate(frame, each) for name, each in syntax.defaults_of(node).items()}
    return function


def _method(frame: Frame, node: Any, cls: Class) -> Function:
    method = Function(frame.site(node), cls.scope, owner=cls)
    names = [syntax.last_name(each) for each in node.decorator_list]
    method.binding = next((name for name in names if name in _BINDINGS), "")
    method.is_wrapped = len(names) > bool(method.binding)
    return method


def _first_known(value: Value) -> Value:
    """A base that depends on what is installed is the one that is there."""
    while type(value) is Choice:
        value = value.yes if type(value.yes) in (Class, Outside, Choice) else value.no
    return value


def _lineage(frame: Frame, cls: Class) -> list[Value]:
    found: list[Value] = [cls]
    for written in cls.site.node.bases:
        if syntax.last_name(written) not in _NO_BASE:
            base = _first_known(frame.run.evaluate(frame, written.value if type(written) is ast.Subscript else written))
            found += base.lineage if type(base) is Class else [base if type(base) is Outside else UNKNOWN]
    if any(each.arg == "metaclass" and syntax.last_name(each.value) != "ABCMeta" for each in cls.site.node.keywords):
        found.append(UNKNOWN)
    return list(dict.fromkeys(reversed(found)))[::-1]  # A base that several share comes after all of them.


def class_of(frame: Frame, node: ast.ClassDef, is_guarded: bool = False) -> Class:
    cls = Class(frame.site(node), frame.scope, is_guarded)
    cls.lineage = _lineage(frame, cls)
    cls.is_record = any(
        syntax.last_name(each) in ("dataclass", "NamedTuple") for each in node.decorator_list + node.bases
    )
    body = Frame(frame.run, Scope(frame.scope.module, frame.scope, frame.scope.title), frame.source)
    body.scope.names = cls.members
    for each in node.body:
        if isinstance(each, syntax.FUNCTIONS):
            if not any(syntax.last_name(name) in ("setter", "deleter") for name in each.decorator_list):
                cls.members[each.name] = _method(frame, each, cls)
        elif isinstance(each, ast.ClassDef):
            cls.members[each.name] = at_import(frame, lambda each=each: class_of(frame, each))  # type: ignore[misc]
        elif isinstance(each, (ast.Assign, ast.AnnAssign)) and each.value:
            value = at_import(frame, lambda each=each: frame.run.evaluate(body, each.value))  # type: ignore[misc]
            for target in each.targets if isinstance(each, ast.Assign) else [each.target]:
                if isinstance(target, ast.Name):
                    cls.members[target.id] = value
        elif isinstance(each, (ast.If, ast.Try)):
            cls.members.update((inner.name, UNKNOWN) for inner in ast.walk(each) if isinstance(inner, syntax.FUNCTIONS))
    return cls


def _decorated(frame: Frame, definition: Definition) -> Value:
    """A decorator that is not understood is taken to leave the behaviour as it is."""
    run = frame.run
    value: Value = definition
    for written in reversed(definition.site.node.decorator_list):
        decorator = run.evaluate(frame, written)
        is_followed = type(decorator) in (Outside, Made) or (type(definition) is Function and value is definition)
        result = run.call(frame, decorator, Arguments([value], {}), frame.site(written)) if is_followed else UNKNOWN
        if type(result) is Made or (type(result) is Function and not result.is_wrapped):
            value = result
        elif isinstance(value, Function):
            value.is_wrapped = True
    return value


def define(frame: Frame, node: Any) -> None:
    is_guarded = _is_guarded(frame)

    def make() -> Value:
        is_class = type(node) is ast.ClassDef
        definition = class_of(frame, node) if is_class else function_of(frame, node)
        definition.is_guarded = is_guarded
        definition.is_wrapped = node.name in frame.scope.declared  # It can then be looked up as a global.
        if frame.is_leading and frame.scope.parent and definition.key in frame.run.leading and not is_class:
            frame.run.process.unused[definition.key] = definition
        return _decorated(frame, definition) if node.decorator_list else definition

    is_at_once = frame.scope.parent or (frame.scope.module.is_main and node.decorator_list)  # That may ship it.
    set_variable(frame, node.name, make() if is_at_once else at_import(frame, make), node)
