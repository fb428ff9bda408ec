"""Reads classes without running their code, not even their metaclasses'."""

from __future__ import annotations

import types
from collections.abc import Callable
from typing import Any

from shipscan._model.signals import ignoring

MISSING: Any = object()
_HOOKS = ("__reduce_ex__", "__reduce__", "__getstate__", "__getnewargs_ex__", "__getnewargs__")
_HEAP_TYPE = 1 << 9
_EMPTY_CELL = types.CellType()
_C_METHODS = (types.MethodDescriptorType, types.WrapperDescriptorType, types.ClassMethodDescriptorType)

_DESCRIPTORS = {
    name: vars(type)[name].__get__
    for name in ("__mro__", "__dict__", "__module__", "__name__", "__qualname__", "__flags__")
}

bases_of: Callable[[type], tuple[type, ...]] = _DESCRIPTORS["__mro__"]
own_attributes: Callable[[type], dict[str, Any]] = _DESCRIPTORS["__dict__"]


def lookup(cls: type, name: str) -> Any:
    """The class attribute as it is stored, or MISSING."""
    for base in bases_of(cls):
        if name in (attributes := own_attributes(base)):
            return attributes[name]
    return MISSING


def own_hook(cls: type) -> Any:
    """The first piece of serialization code that the class does not leave to `object`; or None."""
    hooks = ((lookup(cls, name), lookup(object, name)) for name in _HOOKS)
    return next((hook for hook, default in hooks if hook is not default), None)


def is_definition(obj: object) -> bool:
    return type(obj) is types.FunctionType or issubclass(type(obj), type)


def contents_of(cell: types.CellType) -> Any:
    """MISSING if it is empty. A comparison with an empty cell does not touch the contents."""
    return MISSING if cell == _EMPTY_CELL else cell.cell_contents


def is_static(cls: type) -> bool:
    """Whether it is a part of a compiled program."""
    return not _DESCRIPTORS["__flags__"](cls) & _HEAP_TYPE


def is_compiled(cls: type) -> bool:
    """Whether it has code or fields in C of its own, so that no `class` statement could make it."""
    members = own_attributes(cls).values()
    return is_static(cls) or any(type(each) in _C_METHODS and each.__objclass__ is cls for each in members)


def printable(text: str) -> str:
    return text if text.isascii() else text.encode(errors="replace").decode()


def module_of(cls: type) -> str:
    with ignoring(AttributeError):
        if type(module := _DESCRIPTORS["__module__"](cls)) is str:
            return module
    return ""


def full_name(cls: type) -> str:
    return printable(f"{module_of(cls)}.{_DESCRIPTORS['__qualname__'](cls)}")


def short_name(cls: type) -> str:
    return printable(_DESCRIPTORS["__name__"](cls))
