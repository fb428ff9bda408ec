"""Writes down what the pickler would save for one reduction: by itself for the usual ones, and else by running the
standard library's pickler one level deep."""

from __future__ import annotations

import collections
import copyreg
import functools
import io
import itertools
import pickle
import types
from collections.abc import Iterable, Iterator
from typing import Any

from shipscan._model.classes import lookup
from shipscan._model.expansion import ITEMS, MEMOIZE, PAIRS, SAVE, STATE, Expansion, Failure

_NEW_OBJECT: Any = copyreg.__newobj__  # type: ignore[attr-defined]
_RECONSTRUCTOR: Any = copyreg._reconstructor  # type: ignore[attr-defined]

_SAMPLES: list[Any] = [[], (), {}.items(), collections.deque(), collections.OrderedDict().items()]
_FINITE = {type(iter(each)) for each in _SAMPLES}
_MOST_GENERATED = 2_000_000


def starts_empty(cls: type, function: object) -> bool:
    """Whether an instance that `function` makes has no attribute until its state is set."""
    blank = function is _NEW_OBJECT or function is _RECONSTRUCTOR
    return blank and type(lookup(cls, "__new__")) is not staticmethod


def follow_usual(
    obj: object,
    expansion: Expansion,
    protocol: int,
    function: Any,
    arguments: Any,
    state: object = None,
    items: object = None,
    pairs: object = None,
    setter: object = None,
) -> bool:
    """Takes the steps of the pickler's save_reduce(). False if the reduction has items, or may be malformed."""
    cls = type(obj)
    if items is not None or pairs is not None or type(arguments) is not tuple or state is arguments or protocol < 2:
        return False
    if function is _NEW_OBJECT:
        if not arguments or arguments[0] is not cls or obj.__class__ is not cls:
            return False
        expansion.only_attributes = len(arguments) == 1 and type(state) is dict and setter is None
        called, arguments = cls, arguments[1:]
    elif type(function) is types.FunctionType and not function.__name__.startswith("__newobj"):
        called = function
    else:
        return False
    unfinished = state is not None and starts_empty(cls, function)
    expansion.steps = [(SAVE, called), (SAVE, arguments), (MEMOIZE, unfinished)]
    expansion.opcodes = 1
    if state is not None:
        expansion.steps += [(STATE, state)] if setter is None else [(SAVE, setter), (SAVE, obj), (STATE, state)]
        expansion.opcodes += 1 if setter is None else 3
    return True


class _NothingMemoized(dict[int, Any]):
    def __missing__(self, key: int) -> tuple[int, None]:
        return 0, None


class _Shallow:
    """Overrides the methods through which a pickler recurses."""

    expansion: Expansion
    subject: object
    state: object
    unfinished: bool
    is_strict: bool
    """The C pickler wants an iterator of 2-tuples, where the one in Python takes any iterable of pairs."""

    def start(self, subject: object, expansion: Expansion) -> None:
        self.subject, self.expansion, self.state, self.unfinished = subject, expansion, None, False
        self.memo = _NothingMemoized()
        self.write = self._count

    def _count(self, data: bytes) -> None:
        self.expansion.opcodes += len(data)

    def save(self, obj: object, save_persistent_id: bool = True) -> None:
        self.expansion.steps.append((STATE if obj is self.state and obj is not None else SAVE, obj))

    def memoize(self, obj: object) -> None:
        if obj is self.subject:
            self.expansion.steps.append((MEMOIZE, self.unfinished))

    def save_reduce(self, func: Any, args: Any, state: object = None, *rest: Any, **named: Any) -> None:
        if named.get("obj") is self.subject:
            self.state = state
            self.unfinished = state is not None and starts_empty(type(self.subject), func)
        super().save_reduce(func, args, state, *rest, **named)  # type: ignore[misc]

    def _batch_appends(self, items: Iterable[object], obj: object = None) -> None:
        self.expansion.steps.append((ITEMS, self._drain(items)))

    def _batch_setitems(self, items: Iterable[object], obj: object = None) -> None:
        pairs: list[Any] = self._drain(items)
        if not self.is_strict:
            pairs = [(key, value) for key, value in pairs]
        if not all(type(pair) is tuple and len(pair) == 2 for pair in pairs):
            raise pickle.PicklingError("dict items iterator must return 2-tuples")
        self.expansion.steps.append((PAIRS, pairs))

    def _drain(self, items: Iterable[object]) -> list[object]:
        if type(items) in _FINITE:
            return list(items)
        if self.is_strict and not isinstance(items, Iterator):
            raise pickle.PicklingError("the items that __reduce__ returns must be an iterator")
        items = iter(items)
        limit = _MOST_GENERATED
        taken = list(itertools.islice(items, limit))
        if len(taken) == limit and hasattr(type(self.subject), "__len__"):
            limit += len(self.subject)  # type: ignore[arg-type]
            taken += itertools.islice(items, limit - len(taken))
        if len(taken) == limit:
            raise Failure("reducer-raised", "the items that this object's __reduce__ returns never end", sign="")
        return taken


@functools.cache
def _shallow_class(pickler_class: type) -> Any:
    pure: Any = pickle._Pickler
    in_python = issubclass(pickler_class, pure)
    return type("Shallow", (_Shallow, pickler_class if in_python else pure), {"is_strict": not in_python})


def shallow_pickler(pickler_class: type, protocol: int) -> Any:
    """Built on `pickler_class` if that is written in Python."""
    return _shallow_class(pickler_class)(io.BytesIO(), protocol)
