"""`copy.deepcopy`. It follows reductions as pickle does, but shares functions and classes, and asks `__deepcopy__`."""

from __future__ import annotations

import copy
import gc
import sys
import types
import weakref
from typing import Any

from shipscan._model.classes import lookup, own_hook
from shipscan._model.context import Context
from shipscan._model.expansion import DATA, MEMOIZE, SAVE, STATE, Expansion, Refusal
from shipscan._model.rules import SMALL, Substitute
from shipscan._model.serializer import Serializer
from shipscan._model.signals import frames_of, pass_on
from shipscan._model.table import table
from shipscan._walker import Problem

_SHARED = (types.FunctionType, types.BuiltinFunctionType, types.CodeType, property, range, weakref.ref)


def _shared(obj: object, expansion: Expansion, context: Context) -> None:
    expansion.steps, expansion.sealed = [(MEMOIZE, False)], True


def _method(method: types.MethodType, expansion: Expansion, context: Context) -> None:
    expansion.steps = [(SAVE, method.__self__), (MEMOIZE, False)]


def _holds_a_finalizer(obj: object) -> bool:
    seen, classes = {id(obj)}, set[int]()
    for each in (queue := [obj]):
        if id(cls := type(each)) not in classes:
            if type(lookup(cls, "__del__")) is types.FunctionType:
                return True
            classes.add(id(cls))
        if not issubclass(cls, (type, types.ModuleType, *_SHARED)):
            queue += (parts := {id(part): part for part in gc.get_referents(each) if id(part) not in seen}).values()
            seen.update(parts)
    return False


def _by_own_method(obj: object, copier: Any, expansion: Expansion, context: Context) -> None:
    """Only running it tells what it copies. If it fails on a part, the walk goes on from there."""
    memo: dict[int, Any] = {}
    expansion.steps = [(MEMOIZE, False)]
    if _holds_a_finalizer(obj):
        message = "its own __deepcopy__ was not tried, since a __del__ in the copy could release what the original uses"
        expansion.problems.append(Problem("not-verified", message, "pass verify=True, which copies in a child process"))
        return
    try:
        context.real(copier, memo)
    except Refusal as refusal:
        pass_on(refusal)
        parts = (frame.f_locals["x"] for frame in frames_of(refusal.error) if frame.f_code is copy.deepcopy.__code__)
        if (part := next(parts, obj)) is obj:
            raise
        expansion.steps.append((STATE if part is getattr(obj, "__dict__", None) else SAVE, part))
        return
    size = sum(map(sys.getsizeof, memo.get(id(memo), ())))
    expansion.steps.insert(0, (DATA, size))
    if size > SMALL:
        expansion.problems.append(Problem("estimated-size", help="nothing needs to change: its own __deepcopy__ works"))


def _any_other(obj: Any, expansion: Expansion, context: Context) -> Any:
    rules = table()
    if (copier := context.real(getattr, obj, "__deepcopy__", None)) is not None:
        if (rule := rules.substitute_for(lookup(type(obj), "__deepcopy__"))) and (
            same := rule(obj, expansion, context)
        ):
            return same
        return _by_own_method(obj, copier, expansion, context)
    if reducer := context.reducers.get(type(obj)):
        reduction = context.real(reducer, obj)
    elif rule := rules.substitute_for(own_hook(type(obj))):
        reduction = rule(obj, expansion, context)
    else:
        reduction = context.reduce(obj)
    if isinstance(reduction, str):
        return _shared(obj, expansion, context)
    if type(reduction) is tuple and len(reduction) > 5:
        raise Refusal(TypeError("deepcopy takes no function that sets the state"))
    if type(reduction) is tuple and len(reduction) > 3:  # Any iterable will do for the items.
        return (*reduction[:3], *(each if each is None else context.real(iter, each) for each in reduction[3:]))
    return reduction


class DeepCopy(Serializer):
    name, pickler = "deepcopy", "pickle:Pickler"
    large_capture_help = "copy only the part that will change, or share it: copy.deepcopy(obj, {id(part): part})"
    leaves_the_process = False

    def default_protocol(self) -> int:
        return 4

    def substitute_for(self, cls: type) -> Substitute | None:
        if issubclass(cls, type) or any(cls is each for each in _SHARED):
            return _shared
        return _method if cls is types.MethodType else _any_other

    def depth_limit(self) -> int:
        return sys.getrecursionlimit() * 3 // 4  # Two frames for each container, and two more for an instance.
