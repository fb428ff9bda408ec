"""For the rules of classes whose reducer saves their data, and none of the attributes that a subclass adds."""

from __future__ import annotations

import dis
import types
from collections.abc import Callable
from typing import Any

from shipscan._model.classes import MISSING, bases_of, lookup, short_name
from shipscan._model.context import Context
from shipscan._model.expansion import Expansion
from shipscan._model.names import stored_attributes
from shipscan._model.signals import ignoring
from shipscan._pickling.methods import mentioned_by, methods_named, methods_of, words_of
from shipscan._pickling.remarks import remark
from shipscan._pickling.stand_in import Endless, Unknown, stateless_method
from shipscan._walker import Problem

_ATOMS = (type(None), bool, int, float, str, bytes)
_COLLECTIONS = (tuple, list, dict, set, frozenset)
_LOAD_A_CONSTANT = ("LOAD_CONST", "LOAD_SMALL_INT")


def is_same_constant(one: Any, other: Any) -> bool:
    if type(one) is not type(other):
        return False
    if any(type(one) is each for each in _COLLECTIONS):
        return one is other or not (one or other)
    return one is other or (any(type(one) is each for each in _ATOMS) and one == other)


def users_methods(cls: type, names: tuple[str, ...], context: Context) -> list[types.FunctionType]:
    return [each for each in methods_named(cls, names) if not context.ownership.is_library(each.__code__.co_filename)]


def set_by(cls: type, method: str, *arguments: object) -> Callable[[str, object], bool]:
    """Tells whether this method, which the loader calls on a new instance, gives an attribute the value that it has."""
    assigned: dict[str, object] = {}
    functions = methods_named(cls, [method])
    with ignoring(Exception, Unknown, Endless):
        if functions:
            stateless_method(cls, method, record=assigned)(*arguments)
        return lambda name, value: is_same_constant(value, assigned.get(name, MISSING))
    # It cannot be tried, so any constant in it could be the default.
    words = mentioned_by(cls, [method])
    steps = (step for each in functions for step in dis.get_instructions(each))
    defaults: list[object] = [None, (), [], {}, *(step.argval for step in steps if step.opname in _LOAD_A_CONSTANT)]
    defaults += [each.__globals__.get(word, lookup(cls, word)) for each in functions for word in words]
    return lambda name, value: name in words and any(is_same_constant(value, each) for each in defaults)


def words_of_libraries(cls: type, context: Context) -> set[str]:
    """What the methods that it inherits from libraries mention."""
    if (key := (words_of_libraries, id(cls))) not in context.seen:
        bases = (each for each in bases_of(cls) if context.ownership.origin(each)[1])
        context.seen[key] = {word for base in bases for each in methods_of(base) for word in words_of(each)}
    return context.seen[key]  # type: ignore[no-any-return]


def _taken_care_of(cls: type, context: Context) -> set[str]:
    """The library's own attributes, and those that the class makes again."""
    if (key := (_taken_care_of, id(cls))) not in context.seen:
        words = mentioned_by(cls, ["__setstate__"]) if users_methods(cls, ("__setstate__",), context) else set()
        context.seen[key] = words | {word for word in words_of_libraries(cls, context) if word.startswith("_")}
    return context.seen[key]  # type: ignore[no-any-return]


def report_lost(
    obj: object, expansion: Expansion, context: Context, arrives: Callable[[str, object], bool], why: str, fix: str
) -> None:
    """`arrives` is asked of each attribute and its value. `fix` may have the blanks {cls} and {name}."""
    kind = context.kind_of(type(obj))
    for name, value in dict(stored_attributes(obj, kind)).items():
        default = lookup(kind.cls, name)
        is_cached = default is not MISSING and lookup(type(default), "__get__") is not MISSING
        is_cached = is_cached and not any(name == slot for slot, _ in kind.stores)
        if is_cached or "cache" in name or not name.isidentifier() or is_same_constant(value, default):
            continue
        if not arrives(name, value) and name not in _taken_care_of(kind.cls, context):
            cls = short_name(kind.cls)
            message = f"this {cls} arrives without the value of its attribute {name}"
            problem = Problem("lost-attribute", message, fix.format(cls=cls, name=name), why)
            remark(expansion, context, None, name, value, problem)
