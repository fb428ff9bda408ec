"""Tries a method as the loader would call it, on an instance whose state has not arrived.

The real class is never instantiated, and the method runs as a copy that can reach nothing mutable: only a stand-in for
`self`, constants and a few builtins. Whatever else it asks for ends the trial with Unknown.
"""

from __future__ import annotations

import builtins
import dis
import types
from collections.abc import Callable
from typing import Any

from shipscan._model.classes import MISSING, bases_of, full_name, is_static, lookup, short_name
from shipscan._model.signals import frames_of, pass_on


class Unknown(BaseException):
    """The outcome cannot be told without side effects."""


class Endless(BaseException):
    """The method calls itself forever."""


class Missing(AttributeError):
    """The method read an attribute that only the state would have set."""


def _unknown(*arguments: object) -> Any:
    raise Unknown


class Opaque:
    """An argument of which nothing is known, so that no outcome can depend on it."""

    __getattribute__ = __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __hash__ = _unknown
    __bool__ = __len__ = __iter__ = __contains__ = __getitem__ = __index__ = _unknown

    def __add__(self, other: object) -> Opaque:
        return self

    __radd__ = __add__


def _type(value: object) -> type:
    return _unknown() if type(value) is Opaque else type(value)


class _Builtins(dict[str, Any]):
    __missing__ = _unknown


_HARMLESS = (getattr, hasattr, hash, isinstance, len, str, repr, int, tuple, frozenset, type, vars, object, id)
_BUILTINS: dict[str, Any] = {each.__name__: each for each in _HARMLESS} | {
    name: value for name, value in vars(builtins).items() if isinstance(value, type) and issubclass(value, Exception)
}
_SILENT_METHODS = ("debug", "info", "warning", "error", "log")


def _is_constant(value: Any) -> bool:
    if type(value) in (tuple, frozenset):
        return all(map(_is_constant, value))
    return type(value) in (type(None), bool, int, float, str, bytes)


def _ignore(*arguments: object, **named: object) -> None:
    pass


def _safe_global(value: Any) -> Any:
    if type(value) in (set, list) and all(map(_is_constant, value)):
        return tuple(value)
    if full_name(type(value)) in ("logging.Logger", "logging.RootLogger") or (
        type(value) is types.ModuleType and value.__name__ == "logging"
    ):
        return types.SimpleNamespace(**dict.fromkeys(_SILENT_METHODS, _ignore))
    if issubclass(type(value), type) and issubclass(value, Exception):  # Its own constructor could do anything.
        return type(short_name(value), (next(base for base in bases_of(value) if is_static(base)),), {})
    return value if _is_constant(value) else MISSING


def was_raised_on_purpose(error: BaseException) -> bool:
    """By a `raise` statement of the method's, and not for want of something in the stand-in."""
    entry = error.__traceback__
    while entry and entry.tb_next:
        entry = entry.tb_next
    if entry is None or type(entry.tb_frame.f_builtins) is not _Builtins:
        return False
    steps = (
        step for frame in frames_of(error) if type(frame.f_builtins) is _Builtins for step in dis.Bytecode(frame.f_code)
    )
    if any(step.opname.startswith(("MATCH_", "IS_OP")) or step.opname.endswith("_NONE") for step in steps):
        return False  # These tell an `Opaque` from the real argument, and it cannot notice.
    is_raise = entry.tb_frame.f_code.co_code[entry.tb_lasti] == dis.opmap["RAISE_VARARGS"]
    cause = error.__context__
    is_sequel = cause and cause.__traceback__ and cause.__traceback__.tb_frame is entry.tb_frame
    return is_raise and not is_sequel


def stateless_method(
    cls: type, method: str, blank: bool = True, record: dict[str, object] | None = None
) -> Callable[..., object]:
    """Bound to one stand-in. Not `blank`: a constructor has run, so nothing is known of its attributes.

    With `record`, the method may assign attributes, which are put there.
    """
    depth = 0
    assigned: dict[str, object] = {} if record is None else record
    is_dict = issubclass(cls, dict)
    namesake = type(short_name(cls), (), {})

    class Super:
        def __getattribute__(self, name: str) -> object:
            if name == "__getattribute__":
                return stored
            if name == "__setattr__":
                return assigned.__setitem__
            if name in ("__setitem__", "append", "extend"):
                return _ignore
            raise Unknown

    # In place of `object`, whose own would assign to the stand-in itself.
    base = types.SimpleNamespace(__setattr__=lambda _, name, value: assigned.__setitem__(name, value))

    def helper(function: types.FunctionType) -> Callable[..., object]:
        return lambda *arguments, **named: confined(function)(*arguments, **named)

    def confined(function: Any) -> Any:
        if type(function) is not types.FunctionType or not _is_constant(function.__defaults__):
            raise Unknown
        code = function.__code__
        if set(code.co_freevars) - {"__class__"}:
            raise Unknown
        used = {
            name: _safe_global(function.__globals__[name]) for name in code.co_names if name in function.__globals__
        }
        scope = {name: value for name, value in used.items() if value is not MISSING}
        helpers = ((name, function.__globals__[name]) for name in used)
        scope |= {name: helper(each) for name, each in helpers if type(each) is types.FunctionType}
        scope["__builtins__"] = _Builtins(_BUILTINS, print=_ignore, super=lambda *_: Super(), type=_type)
        if method == "__setattr__":
            scope["__builtins__"]["object"] = base
        cells = tuple(types.CellType(namesake) for _ in code.co_freevars)
        return types.FunctionType(code, scope, None, function.__defaults__, cells)

    def absent_key(key: object) -> None:
        """A dict's items are loaded before its state, so only this key is sure to be absent."""
        if not is_dict or key != "__setstate__":
            raise Unknown

    def stored(name: str) -> object:
        if name == "__class__":
            return namesake
        if not blank:
            raise Unknown
        if name == "__dict__" or name in assigned:
            return assigned.get(name, {})
        found = lookup(cls, name)
        if found is MISSING or type(found) is types.MemberDescriptorType:
            raise Missing(name)
        if found is dict.get:
            return lambda key, default=None: absent_key(key) or default  # type: ignore[func-returns-value]
        if type(found) is property:
            return confined(found.fget)(instance)
        return found if _is_constant(found) else types.MethodType(confined(found), instance)

    class Stateless:
        __iter__ = __len__ = __bool__ = _unknown

        def __setattr__(self, name: str, value: object) -> None:
            if record is None or type(lookup(cls, name)) is property:
                raise Unknown
            record[name] = value

        def __getattribute__(self, name: str) -> object:
            nonlocal depth
            depth += 1
            if depth > 30:
                raise Endless
            try:
                return stored(name)
            except Missing as error:
                pass_on(error)
                if (fallback := lookup(cls, "__getattr__")) is MISSING:
                    raise
            return confined(fallback)(self, name)

        def __contains__(self, key: object) -> bool:
            absent_key(key)
            return False

        def __getitem__(self, key: object) -> object:
            absent_key(key)
            plain = lookup(cls, "__getitem__") is dict.__getitem__ and lookup(cls, "__missing__") is MISSING
            raise KeyError(key) if plain else Unknown

    instance = Stateless()

    def call(*arguments: object) -> object:
        nonlocal depth
        depth = 0
        return confined(lookup(cls, method))(instance, *arguments)

    return call
