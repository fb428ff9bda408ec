"""Tells, in a few microseconds, where a call comes from and whether it is like one that has been looked at."""

from __future__ import annotations

import functools
import itertools
import sys
import traceback
import types
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

from shipscan._hooks import state
from shipscan._model.classes import module_of, short_name
from shipscan._model.ownership import is_shipscans, is_standard
from shipscan._model.table import table

_SIZED = set(map(id, (bytes, bytearray, str, list, tuple, dict, set)))
_ATOMS = set(map(id, (type(None), bool, int, float)))
_MOST_ARGUMENTS = 32


def site_among(frames: Iterable[tuple[types.FrameType, int]]) -> state.Site | None:
    """The first line of the user's, or else of an installed program. None if a framework acts by itself."""
    is_library, fallback = state.ownership().is_library, None
    for frame, line in frames:
        file = frame.f_code.co_filename
        if not is_library(file):
            return file, line
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        if not (fallback or package in table().frameworks or is_standard(file) or is_shipscans(file)):
            fallback = file, line
    return fallback


def call_site() -> state.Site | None:
    return site_among(traceback.walk_stack(sys._getframe(1)))


@functools.lru_cache(maxsize=1024)
def _librarys_outline(module: str, name: str) -> Callable[[Any], Hashable] | None:
    return table().outlines.get(f"{module}.{name}")


def _outline(value: Any) -> Hashable:
    """Small sizes are all alike."""
    cls = type(value)
    if id(cls) in _ATOMS:
        return 0
    if id(cls) in _SIZED:
        return id(cls), max(len(value).bit_length() - 8, 0) // 2
    if cls is types.FunctionType:
        return id(value.__code__)
    if cls is types.MethodType:
        return _outline(value.__func__)
    if cls is functools.partial:
        return outline(value.func, value.args, value.keywords)
    if rough_size := _librarys_outline(module_of(cls), short_name(cls)):
        return id(cls), rough_size(value)
    return id(value) if issubclass(cls, type) else id(cls)


def in_place(values: Any) -> Sequence[Any]:
    """The elements of a list or a tuple. Anything else could be used up by looking."""
    return values if type(values) is tuple or type(values) is list else ()


def outline(function: object, args: Any = (), kwargs: Mapping[str, object] | None = None) -> Hashable:
    """A call's code, and its arguments' types and rough sizes."""
    values = itertools.chain((function,), in_place(args), kwargs.values() if kwargs else ())
    return tuple(map(_outline, itertools.islice(values, _MOST_ARGUMENTS)))
