"""The known ways in which an object dumps and then fails to load."""

from __future__ import annotations

import copyreg
import types
from collections.abc import Callable, Hashable
from typing import Any

from shipscan._model import advice
from shipscan._model.classes import MISSING, is_compiled, lookup, short_name
from shipscan._model.expansion import ITEMS, PAIRS, Expansion
from shipscan._model.signals import pass_on
from shipscan._pickling.stand_in import Endless, Missing, Opaque, Unknown, stateless_method, was_raised_on_purpose
from shipscan._pickling.steps import starts_empty
from shipscan._walker import Problem

_NEW_OBJECT: Any = copyreg.__newobj__  # type: ignore[attr-defined]
_VARIADIC = 0x04
_NEEDS_STATE, _ENDLESS, _KEY_ERROR, _REFUSES, _UNKNOWN = _FAILURES = [object() for _ in range(5)]


def _try(cls: type, method: str, *calls: tuple[object, ...], blank: bool = True) -> object:
    """What the last call returns, or the way in which one fails."""
    if type(lookup(cls, method)) is not types.FunctionType:
        return _REFUSES if lookup(cls, method) is None else _UNKNOWN
    try:
        call = stateless_method(cls, method, blank)
        return [call(*arguments) for arguments in calls][-1]
    except (Exception, Unknown, Endless) as error:
        pass_on(error)
        if type(error) in (Missing, Endless):
            return _NEEDS_STATE if type(error) is Missing else _ENDLESS
        if isinstance(error, KeyError) and method == "__getattr__":
            return _KEY_ERROR
        return _REFUSES if was_raised_on_purpose(error) else _UNKNOWN


def _needs_state(cls: type, method: str, *arguments: object) -> bool:
    outcome = _try(cls, method, arguments)
    return outcome is _NEEDS_STATE or outcome is _ENDLESS


def of_class_sent_whole(obj: object, reduction: Any) -> list[Problem]:
    """The receiver would build it as a `class` statement does, from its bases and attributes."""
    is_whole = issubclass(type(obj), type) and type(reduction) is tuple and len(reduction) > 2
    if not is_whole or not is_compiled(obj):  # type: ignore[arg-type]
        return []
    message = f"{short_name(obj)} is a type written in C with no name to import, so the receiver cannot rebuild it"  # type: ignore[arg-type]
    return [Problem("load-fails", message, "ship a plain copy, such as tuple(value), or get the value on the worker")]


def hashed_early(cls: type) -> Problem | None:
    """For an instance that the loader will hash before it has set its state."""
    if not _needs_state(cls, "__hash__"):
        return None
    return Problem(
        "load-fails",
        f"on load, this {short_name(cls)} is hashed before it has its attributes, because it is part of a cycle",
        "give the class a __reduce__ that passes what __hash__ reads to the constructor, or hold it in a list",
    )


def _refused(cls: type, method: str, what: str) -> Problem:
    message = f"on load, {short_name(cls)}.{method} is called to restore its {what}, and refuses"
    return Problem("load-fails", message, "define a __reduce__ that passes them to the constructor")


def _unloadable_items(cls: type, op: int, blank: bool, extends: bool) -> Problem | None:
    """Items are put in before the state is set, and through the class's own methods."""
    method = (
        "__setitem__" if op == PAIRS else "extend" if extends and lookup(cls, "extend") is not MISSING else "append"
    )
    usual, any_item = {
        "__setitem__": (("key", 0), (Opaque(), Opaque())),
        "append": ((0,), (Opaque(),)),
        "extend": (([0],), (Opaque(),)),
    }[method]
    if blank and _needs_state(cls, method, *usual):
        message = f"on load, {short_name(cls)}.{method} is called before the attributes that it reads are set"
        return Problem("load-fails", message, "define a __reduce__ that calls the constructor")
    return _refused(cls, method, "items") if _try(cls, method, any_item, blank=blank) is _REFUSES else None


def _unloadable_slots(cls: type, slots: tuple[tuple[str, bool | None], ...], blank: bool) -> Problem | None:
    """Unlike a `__dict__`, they are restored by assignment. A flag keeps its value, since it may freeze the rest."""
    calls = [(name, Opaque() if flag is None else flag) for name, flag in slots]
    outcome = _try(cls, "__setattr__", *calls, blank=blank)
    return _refused(cls, "__setattr__", "slots") if outcome is _REFUSES or outcome is _NEEDS_STATE else None


def _refusing_setstate(cls: type, blank: bool) -> Problem | None:
    refuses = _try(cls, "__setstate__", (Opaque(),), blank=blank) is _REFUSES
    return _refused(cls, "__setstate__", "attributes") if refuses else None


def _getattr_before_state(cls: type) -> Problem | None:
    fallback = lookup(cls, "__getattr__")
    if fallback is MISSING:
        return None
    result = _try(cls, "__getattr__", ("__setstate__",))
    if fallback is dict.__getitem__ or fallback is dict.get:
        outcome = "fails"
    elif result is _ENDLESS or result is _KEY_ERROR:
        outcome = "calls itself forever" if result is _ENDLESS else "raises KeyError"
    elif not callable(result) and not any(result is each for each in _FAILURES):
        outcome = "returns a value"
    else:
        return None
    return Problem(
        "load-fails",
        f"on load, {short_name(cls)}.__getattr__ is asked for __setstate__ before any attribute is set, and {outcome}",
        'start it with: if name.startswith("__"): raise AttributeError(name)',
    )


def _needs_keywords(function: types.FunctionType) -> bool:
    return function.__code__.co_kwonlyargcount > len(function.__kwdefaults__ or ())


def _accepts(function: object, count: int) -> bool:
    function = function.__func__ if type(function) is staticmethod else function
    if type(function) is not types.FunctionType:
        return True
    code = function.__code__
    too_many = count > code.co_argcount and not code.co_flags & _VARIADIC
    too_few = count < code.co_argcount - len(function.__defaults__ or ())
    return not (too_many or too_few or _needs_keywords(function))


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
    fix = "return the arguments that it needs from __reduce__"
    if issubclass(cls, BaseException) and type(lookup(cls, "__reduce__")) is not types.FunctionType:
        fix = "pass all of the constructor's arguments to super().__init__(), or define __reduce__"
    if type(constructor := lookup(cls, "__init__")) is types.FunctionType and _needs_keywords(constructor):
        fix = (
            f"define a __reduce__ that passes the keyword arguments, through functools.partial({short_name(cls)}, ...)"
        )
    return Problem(
        "load-fails",
        f"on load, {function.__name__} is called with {count} argument{'s' * (count != 1)}, which it does not accept",
        fix,
    )


def in_a_library(problem: Problem, cls: type) -> Problem:
    """Its class is not the user's to change."""
    is_raised = issubclass(cls, BaseException)
    fix = "catch it in the task, and raise one of your own with its text" if is_raised else advice.FROM_ITS_PARTS
    return Problem("load-fails", problem.message, fix)


class Loader:
    """Serves one walk, in which it tries each method of a class once."""

    def __init__(self, is_unpickler: bool) -> None:
        """Otherwise it is `deepcopy`, which sets the state first, and then appends the items one by one."""
        self._is_unpickler = is_unpickler
        self._outcomes: dict[Hashable, Problem | None] = {}

    def _once(self, trial: Callable[..., Problem | None], cls: type, *arguments: Hashable) -> Problem | None:
        if (key := (trial, id(cls), arguments)) not in self._outcomes:
            self._outcomes[key] = trial(cls, *arguments)
        return self._outcomes[key]

    def problem(self, obj: object, reduction: tuple[Any, ...], expansion: Expansion) -> Problem | None:
        function, arguments, state, items, pairs, setter, *_ = (*reduction, None, None, None, None)
        cls = type(obj)
        if problem := _wrong_arguments(obj, function, arguments):
            return problem
        blank = starts_empty(cls, function)
        if not blank and function is not cls and function is not _NEW_OBJECT:
            return None  # It may come back as anything.
        if state is not None and setter is None and (problem := self._of_state(cls, state, blank)):
            return problem
        if items is None and pairs is None:
            return None
        filled = (op for op, operand in expansion.steps if op in (ITEMS, PAIRS) and operand)
        blank = blank and (self._is_unpickler or state is None)
        found = (self._once(_unloadable_items, cls, op, blank, self._is_unpickler) for op in filled)
        return next(filter(None, found), None)

    def _of_state(self, cls: type, state: Any, blank: bool) -> Problem | None:
        if lookup(cls, "__setstate__") is not MISSING:
            return self._once(_refusing_setstate, cls, blank)
        attributes, slots = state if type(state) is tuple and len(state) == 2 else (state, None)
        if not all(half is None or issubclass(type(half), dict) for half in (attributes, slots)):
            message = f"{short_name(cls)} saves a state that is not a dict, and has no __setstate__ to load it"
            return Problem("load-fails", message, "define __setstate__") if blank else None
        if attributes is not None and lookup(cls, "__dict__") is MISSING and lookup(cls, "__getattr__") is MISSING:
            message = f"{short_name(cls)} saves a dict as its state, and has no __dict__ or __setstate__ to load it"
            return Problem("load-fails", message, "define a __setstate__ that assigns each slot")
        if slots and getattr(lookup(cls, "__dataclass_params__"), "frozen", False):
            message = f"on load, the slots of {short_name(cls)} are assigned, which a frozen dataclass forbids"
            return Problem("load-fails", message, "write @dataclass(frozen=True, slots=True) instead of __slots__")
        if blank and (problem := self._once(_getattr_before_state, cls)):
            return problem
        if not slots or type(lookup(cls, "__setattr__")) is not types.FunctionType:
            return None
        flags = tuple((name, value if type(value) is bool else None) for name, value in dict.items(slots))
        return self._once(_unloadable_slots, cls, flags, blank and not attributes)
