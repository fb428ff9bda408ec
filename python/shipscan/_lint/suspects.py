"""A quick look for the parts of values that could become findings."""

from __future__ import annotations

from collections.abc import Iterable

from shipscan._lint.values import Box, Choice, Class, Constant, Function, Instance, Made, Method, Unknown, Value

_MOST_PARTS = 200


def suspects_in(values: Iterable[Value]) -> frozenset[object]:
    """Their places in the source, which are the same in every entry."""
    found, seen = set[object](), set[int]()
    waiting = [each for each in values if type(each) is not Unknown and type(each) is not Constant]
    for value in waiting:
        parts: Iterable[Value] = ()
        if type(value) is Choice:
            parts = value.yes, value.no
        elif id(value) in seen or len(seen) > _MOST_PARTS:
            continue
        elif type(value) is Box:
            parts = value.items.values()
            if value.site and value.kind == "generator":
                found.add((value.site.source, value.site.node.lineno))
        elif type(value) is Instance:
            parts = (*value.attributes.values(), *filter(None, [value.base]))
            if value.cls.scope.title or value.cls.scope.module.is_main:
                found.add(value.cls.key)
        elif type(value) is Method:
            parts = (value.receiver,)
        elif type(value) is Function or type(value) is Class:
            if value.scope.title or value.scope.module.is_main or value.name == "lambda":
                found.add(value.key)
        elif type(value) is Made:
            parts = (*value.arguments.positional, *value.attributes.values())
            if value.is_handle:
                found.add((value.site.source, value.site.node.lineno))
        seen.add(id(value))
        waiting += [each for each in parts if type(each) is not Unknown and type(each) is not Constant]
    return frozenset(found)
