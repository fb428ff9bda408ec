"""The known ways in which an object dumps and then fails to load."""

from __future__ import annotations

import copyreg
import types
from typing import Any

from shipscan._kinds import MISSING, lookup, short_name
from shipscan._stand_in import Endless, Missing, Unknown, call_on_stateless
from shipscan._steps import starts_empty
from shipscan._walker import Problem

_NEW_OBJECT: Any = copyreg.__newobj__  # type: ignore[attr-defined]
_VARIADIC = 0x04


def _needs_state(cls: type, method: str, *arguments: object) -> bool:
    try:
        call_on_stateless(cls, method, *arguments)
    except (Missing, Endless):
        return True
    except (Exception, Unknown):
        pass
    return False


def hashed_early(cls: type) -> Problem | None:
    """For an instance that the loader will hash before it has set its state."""
    if not _needs_state(cls, "__hash__"):
        return None
    return Problem(
        "load-fails",
        f"on load, this {short_name(cls)} is hashed before it has its attributes, because it is part of a cycle",
        "give the class a __reduce__ that passes what __hash__ reads to the constructor, or hold it in a list",
    )


def _items_before_state(obj: Any) -> Problem | None:
    cls = type(obj)
    if issubclass(cls, dict) and dict.__len__(obj):
        method, fails = "__setitem__", _needs_state(cls, "__setitem__", "key", 0)
    elif issubclass(cls, list) and list.__len__(obj):
        method, fails = "extend", _needs_state(cls, "extend", [0])
    else:
        return None
    message = f"on load, {short_name(cls)}.{method} is called before the attributes that it reads are set"
    return Problem("load-fails", message, "define a __reduce__ that calls the constructor") if fails else None


def _getattr_before_state(cls: type) -> Problem | None:
    fallback = lookup(cls, "__getattr__")
    if fallback is MISSING or lookup(cls, "__setstate__") is not MISSING:
        return None
    outcome = "fails" if fallback is dict.__getitem__ or fallback is dict.get else ""
    try:
        if not callable(call_on_stateless(cls, "__getattr__", "__setstate__")):
            outcome = "returns a value"
    except Endless:
        outcome = "calls itself forever"
    except KeyError:
        outcome = "raises KeyError"
    except (Exception, Unknown):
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


def _unloadable_state(cls: type, state: Any) -> Problem | None:
    if lookup(cls, "__setstate__") is not MISSING:
        return None
    attributes, slots = state if type(state) is tuple and len(state) == 2 else (state, None)
    if not all(half is None or issubclass(type(half), dict) for half in (attributes, slots)):
        message = f"{short_name(cls)} saves a state that is not a dict, and has no __setstate__ to load it"
        return Problem("load-fails", message, "define __setstate__")
    if slots and getattr(lookup(cls, "__dataclass_params__"), "frozen", False):
        message = f"on load, the slots of {short_name(cls)} are assigned, which a frozen dataclass forbids"
        return Problem("load-fails", message, "write @dataclass(frozen=True, slots=True) instead of __slots__")
    return None


def load_problem(obj: object, reduction: tuple[Any, ...]) -> Problem | None:
    function, arguments, state, _, _, setter, *_ = (*reduction, None, None, None, None)
    if problem := _wrong_arguments(obj, function, arguments):
        return problem
    cls = type(obj)
    if state is None or setter is not None or not starts_empty(cls, function):
        return None
    return _unloadable_state(cls, state) or _getattr_before_state(cls) or _items_before_state(obj)
