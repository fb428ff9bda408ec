"""Tells whether a value is unchanged since it was last seen, from a sample of it and without keeping it alive."""

from __future__ import annotations

import itertools
import types
import weakref
from collections.abc import Hashable, Iterable
from typing import Any

from shipscan._model.classes import lookup
from shipscan._model.kinds import Kinds
from shipscan._model.names import stored_attributes
from shipscan._model.signals import ignoring

_NUMBERS = set(map(id, (type(None), bool, int, float)))
_OF_CODE = (type, types.ModuleType, types.FunctionType)
_MOST_OBJECTS, _MOST_ELEMENTS, _SAMPLES = 2000, 32, 512


def _sample_of_data(obj: Any) -> Hashable:
    if type(obj) is str:
        return len(obj), hash(obj[:: len(obj) // _SAMPLES + 1]), hash(obj[:_SAMPLES])
    if type(counter := lookup(type(obj), "_version")) is types.GetSetDescriptorType:  # It counts changes in place.
        with ignoring(RuntimeError):
            return int(counter.__get__(obj))
    if type(lookup(type(obj), "__buffer__")) is not types.FunctionType:
        with ignoring(TypeError, ValueError, BufferError), memoryview(obj) as view, view.cast("B") as data:
            step = len(data) // _SAMPLES | 1  # Odd, so that it meets every byte of a number.
            return len(data), hash(data[::step].tobytes()), hash(data[:_SAMPLES].tobytes())
    return None


def _sample_of_parts(obj: Any, kinds: Kinds) -> Iterable[object]:
    cls = type(obj)
    if cls is list or cls is tuple:
        return [len(obj), *obj[:: len(obj) // _MOST_ELEMENTS + 1]]
    if issubclass(cls, dict):
        return [dict.__len__(obj), *itertools.chain(*itertools.islice(dict.items(obj), _MOST_ELEMENTS))]
    if cls is set or cls is frozenset:
        return [len(obj), *itertools.islice(obj, _MOST_ELEMENTS)]
    if cls is types.MethodType:
        return [obj.__self__]
    return () if issubclass(cls, _OF_CODE) else [value for _, value in stored_attributes(obj, kinds.of(cls))]


class Fingerprint:
    def __init__(self, values: Iterable[object], kinds: Kinds, receiver: object = None) -> None:
        """`receiver` counts by its identity alone."""
        marks: list[Hashable] = [id(receiver)]
        self._sealed: list[weakref.ref[Any]] = [] if receiver is None else [weakref.ref(receiver)]
        """Objects with nothing to read. A new one often gets the address of one that has gone."""
        for obj in itertools.islice(queue := list(values), _MOST_OBJECTS):
            if id(type(obj)) in _NUMBERS:
                marks.append(hash(obj))
                continue
            marks.append((id(type(obj)), data := _sample_of_data(obj)))
            before = len(queue)
            with ignoring(RuntimeError):  # Another thread has changed a container.
                queue += _sample_of_parts(obj, kinds)
            if type(data) is not tuple and len(queue) == before:
                marks.append(id(obj))
                with ignoring(TypeError):
                    self._sealed.append(weakref.ref(obj))
        self._digest = hash(tuple(marks))

    def matches(self, later: Fingerprint) -> bool:
        return self._digest == later._digest and all(each() is not None for each in self._sealed)
