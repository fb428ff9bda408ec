"""Tells whether a value is unchanged since it was last seen, from a sample of it and without keeping it alive."""

from __future__ import annotations

import itertools
import types
import weakref
import zlib
from collections.abc import Hashable, Iterable
from typing import Any

from shipscan._model.classes import lookup
from shipscan._model.kinds import Kinds
from shipscan._model.names import stored_attributes
from shipscan._model.signals import ignoring
from shipscan._model.table import table

_NUMBERS = set(map(id, (type(None), bool, int, float)))
_OF_CODE = (type, types.ModuleType, types.FunctionType)
_MOST_OBJECTS, _MOST_ELEMENTS, _MOST_BYTES = 2000, 32, 1 << 28


def _mark_of_data(obj: Any, kinds: Kinds) -> Hashable:
    """Reading all of a buffer costs less than sending it once more."""
    if type(obj) is str:
        return len(obj), hash(obj)
    if type(counter := lookup(type(obj), "_version")) is types.GetSetDescriptorType:  # It counts changes in place.
        with ignoring(RuntimeError):
            return int(counter.__get__(obj))
    if type(lookup(type(obj), "__buffer__")) is not types.FunctionType:
        with ignoring(TypeError, ValueError, BufferError), memoryview(obj) as view:
            if view.nbytes <= _MOST_BYTES:
                return view.nbytes, zlib.crc32(view if view.c_contiguous else view.tobytes("A"))
    kind = kinds.of(type(obj))
    row = next(filter(None, map(table().compared.get, kind.lineage)), None)
    sample = row.read(obj) if row and row.role == "data" and kind.library else None
    return None if sample is None else (repr(sample),)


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
            marks.append((id(type(obj)), data := _mark_of_data(obj, kinds)))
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
