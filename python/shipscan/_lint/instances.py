"""Follows the call of one of the project's classes."""

from __future__ import annotations

import ast

from shipscan._lint import syntax
from shipscan._lint.attributes import attribute_of, placed, set_attribute
from shipscan._lint.run import Frame
from shipscan._lint.source import Site
from shipscan._lint.values import (
    ANY_ARGUMENTS,
    NO_ARGUMENTS,
    UNKNOWN,
    Arguments,
    Class,
    Function,
    Instance,
    Method,
    Value,
)


def _fields(cls: Class) -> dict[str, tuple[Class, ast.AnnAssign]]:
    records = [base for base in reversed(cls.lineage) if type(base) is Class and base.is_record]
    return {
        node.target.id: (base, node)
        for base in records
        for node in base.site.node.body
        if type(node) is ast.AnnAssign
        and type(node.target) is ast.Name
        and syntax.last_name(node.annotation) not in ("ClassVar", "KW_ONLY")
    }


def _options_of(field: ast.AnnAssign) -> dict[str | None, ast.expr]:
    if type(field.value) is ast.Call and syntax.last_name(field.value) == "field":
        return {each.arg: each.value for each in field.value.keywords}
    return {"default": field.value} if field.value else {}


def _default(frame: Frame, owner: Class, field: ast.AnnAssign) -> Value:
    run, options = frame.run, _options_of(field)
    body = Frame(run, owner.scope, owner.site.source)
    if factory := options.get("default_factory"):
        value = run.call(body, run.evaluate(body, factory), NO_ARGUMENTS, body.site(field.value or field))
    else:
        value = run.evaluate(body, options["default"]) if "default" in options else UNKNOWN
    return placed(body, value, body.site(field.target))


def _fill_record(frame: Frame, instance: Instance, arguments: Arguments, site: Site) -> None:
    positional, passed_on = iter(arguments.positional), []
    for name, (owner, field) in _fields(instance.cls).items():
        is_parameter = getattr(_options_of(field).get("init"), "value", True)
        value = (next(positional, None) if is_parameter else None) or arguments.named.get(name)
        value = value or _default(frame, owner, field)
        if syntax.last_name(field.annotation) == "InitVar":
            passed_on.append(value)
        else:
            set_attribute(frame, instance, name, value, site)
    if instance.cls.find("__post_init__"):
        frame.run.call(frame, attribute_of(frame, instance, "__post_init__", site), Arguments(passed_on, {}), site)


def _is_made_from_fields(cls: Class) -> bool:
    own = (base for base in cls.lineage if type(base) is Class and (base.is_record or "__init__" in base.members))
    first = next(own, None)
    return first is not None and "__init__" not in first.members


def leading_methods(frame: Frame, cls: Class) -> list[Function]:
    own = (base for base in cls.lineage if type(base) is Class)
    methods = (each for base in own for each in base.members.values() if type(each) is Function)
    return [each for each in methods if each.key in frame.run.leading and cls.find(each.name) is each]


def instantiate(frame: Frame, cls: Class, arguments: Arguments, site: Site) -> Value:
    process = frame.run.process
    methods = leading_methods(frame, cls) if process.outcome else []
    if cls.find("__new__") or (process.fuel <= 0 and not methods):
        process.skipped += process.fuel <= 0
        return UNKNOWN
    instance = Instance(cls, site, arguments)
    for method in methods:  # A framework may be the one that calls them.
        process.unused[method.key, id(instance)] = Method(method, instance)
    if _is_made_from_fields(cls):
        _fill_record(frame, instance, arguments, site)
    else:
        frame.run.call(frame, attribute_of(frame, instance, "__init__", site), arguments, site)
    return instance


def suppose(frame: Frame, cls: Class) -> Value:
    return instantiate(frame, cls, ANY_ARGUMENTS, cls.site)
