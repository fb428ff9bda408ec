"""Tells, in a few microseconds, where a call comes from and whether it is like one that has been looked at."""

from __future__ import annotations

import functools
import itertools
import os
import sys
import types
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from shipscan._hooks.state import Site
from shipscan._kinds import is_library_file

_OWN_FOLDER = os.path.dirname(os.path.dirname(__file__)) + os.sep
_FRAMEWORKS = tuple(f"-packages/{name}/" for name in ("ray", "torch", "dask", "distributed", "joblib", "tornado"))
_SIZED = set(map(id, (bytes, bytearray, str, list, tuple, dict, set)))
_ATOMS = set(map(id, (type(None), bool, int, float)))
_MOST_ARGUMENTS = 32
_PLUMBING, _LIBRARY, _USER = range(3)


@functools.lru_cache(maxsize=4096)
def _owner(file: str) -> int:
    if file.startswith(_OWN_FOLDER) or any(each in file for each in _FRAMEWORKS):
        return _PLUMBING
    if is_library_file(file):
        return _LIBRARY if "-packages/" in file else _PLUMBING
    return _USER


def call_site() -> Site | None:
    """The nearest line of the user's, or of an installed program. None if a framework acts by itself."""
    frame: types.FrameType | None = sys._getframe(1)
    fallback = None
    while frame:
        owner = _owner(frame.f_code.co_filename)
        if owner == _USER:
            return frame.f_code.co_filename, frame.f_lineno
        if owner == _LIBRARY and fallback is None:
            fallback = frame.f_code.co_filename, frame.f_lineno
        frame = frame.f_back
    return fallback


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
    if cls is getattr(sys.modules.get("numpy"), "ndarray", None):
        return id(cls), max(value.nbytes.bit_length() - 20, 0)
    if cls is getattr(sys.modules.get("torch"), "Tensor", None):
        return id(cls), max(value.numel().bit_length() - 18, 0), value.is_cuda
    return id(value) if issubclass(cls, type) else id(cls)


def in_place(values: Any) -> Sequence[Any]:
    """The elements of a list or a tuple. Anything else could be used up by looking."""
    return values if type(values) is tuple or type(values) is list else ()


def outline(function: object, args: Any = (), kwargs: Mapping[str, object] | None = None) -> Hashable:
    """A call's code, and its arguments' types and rough sizes."""
    values = itertools.chain((function,), in_place(args), kwargs.values() if kwargs else ())
    return tuple(map(_outline, itertools.islice(values, _MOST_ARGUMENTS)))
