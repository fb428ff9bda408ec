"""The known ways in which an object dumps and then fails to load."""

from __future__ import annotations

import builtins
import copyreg
import types
from typing import Any

from shipscan._kinds import MISSING, lookup, short_name
from shipscan._walker import Problem

_NEW_OBJECT: Any = copyreg.__newobj__  # type: ignore[attr-defined]
_VARIADIC = 0x04
_HARMLESS = [
    "getattr",
    "hasattr",
    "hash",
    "isinstance",
    "len",
    "str",
    "repr",
    "int",
    "tuple",
    "frozenset",
    "type",
    "vars",
    "object",
    "id",
]
_BUILTINS = {
    name: value
    for name, value in vars(builtins).items()
    if name in _HARMLESS or (isinstance(value, type) and issubclass(value, Exception))
}


class _Unknown(BaseException):
    """The method does something whose outcome cannot be told without side effects."""


class _Endless(BaseException):
    pass


def _confined(function: object) -> Any:
    """A copy of the function that can reach no global, and so can change nothing."""
    if type(function) is not types.FunctionType or set(function.__code__.co_freevars) - {"__class__"}:
        raise _Unknown
    scope = {"__builtins__": _BUILTINS}
    return types.FunctionType(function.__code__, scope, None, function.__defaults__, function.__closure__)


def _stateless_instance(cls: type) -> object:
    """Stands for an instance of `cls` whose state has not arrived. The real class is never instantiated."""
    depth = 0

    class Stateless:
        def __getattribute__(self, name: str) -> object:
            nonlocal depth
            depth += 1
            if depth > 30:
                raise _Endless
            if name == "__dict__":
                return {}
            found = lookup(cls, name)
            if found is MISSING or type(found) is types.MemberDescriptorType:
                if (fallback := lookup(cls, "__getattr__")) is MISSING:
                    raise AttributeError(name)
                return _confined(fallback)(self, name)
            if type(found) in (type(None), bool, int, str, tuple, frozenset):
                return found
            if type(found) is property:
                return _confined(found.fget)(self)
            return types.MethodType(_confined(found), self)

        def __getitem__(self, key: object) -> object:
            raise KeyError(key) if lookup(cls, "__getitem__") is dict.__getitem__ else _Unknown

        def __setattr__(self, name: str, value: object) -> None:
            raise _Unknown

    return Stateless()


def hashed_early(cls: type) -> Problem | None:
    """For an instance that the loader will hash before it has set its state."""
    try:
        _confined(lookup(cls, "__hash__"))(_stateless_instance(cls))
    except (AttributeError, _Endless):
        return Problem(
            "load-fails",
            f"on load, this {short_name(cls)} is hashed before it has its attributes, because it is part of a cycle",
            "give the class a __reduce__ that passes what __hash__ reads to the constructor, or hold it in a list",
        )
    except (Exception, _Unknown):
        pass
    return None


def _getattr_before_state(cls: type) -> Problem | None:
    fallback = lookup(cls, "__getattr__")
    if fallback is MISSING or lookup(cls, "__setstate__") is not MISSING:
        return None
    outcome = "fails" if fallback is dict.__getitem__ or fallback is dict.get else ""
    try:
        if not callable(_confined(fallback)(_stateless_instance(cls), "__setstate__")):
            outcome = "returns a value"
    except _Endless:
        outcome = "calls itself forever"
    except KeyError:
        outcome = "raises KeyError"
    except (Exception, _Unknown):
        pass
    if not outcome:
        return None
    return Problem(
        "load-fails",
        f"on load, {short_name(cls)}.__getattr__ is asked for __setstate__ before any attribute is set, and {outcome}",
        'start it with: if name.startswith("__"): raise AttributeError(name)',
    )


def _accepts(function: object, count: int) -> bool:
    function = function.__func__ if type(function) is staticmethod else function
    if type(function) is not types.FunctionType:
        return True
    code = function.__code__
    too_many = count > code.co_argcount and not code.co_flags & _VARIADIC
    too_few = count < code.co_argcount - len(function.__defaults__ or ())
    return not (too_many or too_few or code.co_kwonlyargcount > len(function.__kwdefaults__ or ()))


def _wrong_arguments(obj: object, function: Any, arguments: tuple[object, ...]) -> Problem | None:
    cls, count = type(obj), len(arguments)
    if function is _NEW_OBJECT:
        if _accepts(lookup(cls, "__new__"), count):
            return None
        return Problem(
            "load-fails",
            f"on load, {short_name(cls)}.__new__ is called without the arguments that it needs",
            "return them from __getnewargs__",
        )
    if type(function) is type or (function is cls and lookup(type(cls), "__call__") is vars(type)["__call__"]):
        fits = _accepts(lookup(function, "__new__"), count + 1) and _accepts(lookup(function, "__init__"), count + 1)
    else:
        fits = _accepts(function, count)
    if fits:
        return None
    return Problem(
        "load-fails",
        f"on load, {function.__name__} is called with {count} argument{'s' * (count != 1)}, which it does not accept",
        "pass all of the constructor's arguments to super().__init__(), or define __reduce__"
        if issubclass(cls, BaseException)
        else "return the arguments that it needs from __reduce__",
    )


def load_problem(obj: object, reduction: tuple[Any, ...]) -> Problem | None:
    function, arguments, state, *_ = (*reduction, None)
    custom_setter = len(reduction) == 6 and reduction[5] is not None
    starts_empty = function is _NEW_OBJECT or function is copyreg._reconstructor  # type: ignore[attr-defined]
    if problem := _wrong_arguments(obj, function, arguments):
        return problem
    if state is None or custom_setter or not starts_empty:
        return None
    halves = state if type(state) is tuple and len(state) == 2 else (state,)
    if lookup(type(obj), "__setstate__") is MISSING and not all(
        half is None or issubclass(type(half), dict) for half in halves
    ):
        message = f"{short_name(type(obj))} saves a state that is not a dict, and has no __setstate__ to load it"
        return Problem("load-fails", message, "define __setstate__")
    return _getattr_before_state(type(obj))
