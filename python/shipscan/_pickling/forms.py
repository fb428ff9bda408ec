"""Which reductions the walker may follow by itself, once the Guide has found nothing wrong with one like them.

The walker still calls the reducer of every instance. It takes a reduction to be like an earlier one if it has the same
function, as many arguments, a state of the same type or a pair of the same types, and items or none. So a form is
given only where no check can tell two such reductions apart.
"""

from __future__ import annotations

import collections
import copyreg
import functools
import types
import weakref
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from shipscan._model.classes import MISSING, lookup, short_name
from shipscan._model.context import Context
from shipscan._model.expansion import Expansion
from shipscan._model.kinds import Kind
from shipscan._pickling.steps import starts_empty
from shipscan._walker import Edge

_NEW_OBJECT: Any = copyreg.__newobj__  # type: ignore[attr-defined]
_NAMED_THEIR_OWN_WAY = (
    *(type, types.ModuleType, types.MethodType, types.BuiltinMethodType, functools.partial),
    *(classmethod, staticmethod, property),
)
_PROXIES = (*weakref.ProxyTypes, types.GenericAlias, super)


class Form(NamedTuple):
    """As forms.cpp and namer.cpp read it."""

    reduction: tuple[Any, ...]
    new_object: bool
    starts_empty: bool
    sealed: bool
    detail: str

    # These are the same for all forms of a class.
    reducer: Any
    likeness: Callable[[Any], Hashable] | None
    stores: list[tuple[str, Any]]
    fields: list[Edge]
    factory_edge: Edge | None
    class_edge: Edge | None
    has_users_hook: bool


def _is_what_it_seems(cls: type) -> bool:
    """Its instances cannot claim another class, which the pickler and its `reducer_override` would believe."""
    return (
        lookup(cls, "__class__") is lookup(object, "__class__")
        and type(lookup(cls, "__getattribute__")) is types.WrapperDescriptorType
        and not issubclass(cls, _PROXIES)
    )


def _is_simply_called(function: Any) -> bool:
    """A bound method or a partial is another object each time, and the pickler has opcodes for two names."""
    if type(function) is types.FunctionType or type(function) is types.BuiltinFunctionType:
        return not function.__name__.startswith("__newobj")
    return issubclass(type(function), type) and not short_name(function).startswith("__newobj")


def _loads_alike(cls: type, state: object) -> bool:
    """Slots are assigned on load, and whether a `__setattr__` lets that happen depends on their names and values."""
    if type(state) is not tuple or lookup(cls, "__setstate__") is not MISSING:
        return True
    is_frozen = getattr(lookup(cls, "__dataclass_params__"), "frozen", False)
    return type(lookup(cls, "__setattr__")) is not types.FunctionType and not is_frozen


def form_of(kind: Kind, reducer: Any, reduction: Any, expansion: Expansion, context: Context) -> Form | None:
    """For an instance that has no problem, and whose class the Guide has seen enough of."""
    cls, function, state = kind.cls, reduction[0], reduction[2] if len(reduction) > 2 else None
    if cls is object or issubclass(cls, _NAMED_THEIR_OWN_WAY) or not _is_what_it_seems(cls):
        return None  # Any `object()` could be a marker.
    if not (function is _NEW_OBJECT or _is_simply_called(function)) or not _loads_alike(cls, state):
        return None
    fields = lookup(cls, "_fields") if issubclass(cls, tuple) else MISSING
    if fields is MISSING:
        fields = ()
        if issubclass(cls, tuple) and type(cls) is not type:
            return None  # Its metaclass may have them.
    if type(fields) is not tuple or any(type(name) is not str for name in (*fields, *dict(kind.stores))):
        return None
    has_factory = issubclass(cls, collections.defaultdict)
    if has_factory and type(lookup(cls, "default_factory")) is not types.MemberDescriptorType:
        return None
    return Form(
        reduction=reduction,
        new_object=function is _NEW_OBJECT,
        starts_empty=starts_empty(cls, function),
        sealed=expansion.sealed,
        detail=expansion.detail,
        reducer=reducer or None,
        likeness=expansion.likeness,
        stores=kind.stores,
        fields=[context.namer.edge(name) for name in fields],
        factory_edge=context.namer.edge("default_factory") if has_factory else None,
        class_edge=context.namer.edge("__class__") if context.serializer.by_value and not kind.library else None,
        has_users_hook=kind.has_own_hook and not kind.library,
    )
