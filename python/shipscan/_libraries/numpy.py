"""Arrays. Their reducer copies the data, unless it can hand a contiguous buffer to protocol 5."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import numpy as np

from shipscan._kinds import lookup
from shipscan._libraries import SMALL
from shipscan._walker import Blob, Problem

if TYPE_CHECKING:
    from shipscan._guide import Guide
    from shipscan._steps import Expansion

ANNOTATED = ("numpy.ndarray",)


def _content(array: Any) -> Any:
    """The bytes in place, if they lie in one piece."""
    return array.ravel("K").view(np.uint8) if array.flags.forc else None


def _state(array: Any) -> tuple[Any, ...]:
    return 1, array.shape, array.dtype, array.flags.fnc, Blob(array.nbytes, _content(array))


def _array(obj: Any, guide: Guide) -> Any:
    reduction = _without_copy(obj, guide)
    # dill also ships the attributes of a subclass that leaves reducing to numpy.
    plain = lookup(type(obj), "__reduce__") is np.ndarray.__reduce__
    if guide.serializer.name == "dill" and plain and (attributes := getattr(obj, "__dict__", None)):
        return sys.modules["dill._dill"]._create_array, (*reduction, attributes)
    return reduction


def _without_copy(obj: Any, guide: Guide) -> Any:
    array = np.ndarray.view(obj, np.ndarray)
    if array.nbytes <= SMALL or array.dtype.hasobject:
        return obj.__reduce_ex__(guide.protocol)
    rebuild = np.empty(0).__reduce__()[0]
    reducer = lookup(type(obj), "__reduce__")
    if reducer is np.ndarray.__reduce__:
        if guide.protocol >= 5 and type(obj) is np.ndarray and array.flags.forc and array.dtype.kind in "biufc":
            return obj.__reduce_ex__(guide.protocol)
        return rebuild, (type(obj), (0,), b"b"), _state(array)
    if reducer.__qualname__ == "MaskedArray.__reduce__":
        mask = Blob(array.size * np.ma.make_mask_descr(array.dtype).itemsize)
        return rebuild, (type(obj), (0,), b"b"), (*_state(array), mask, obj._fill_value)
    return obj.__reduce_ex__(guide.protocol)


def annotate(obj: Any, expansion: Expansion, guide: Guide) -> None:
    array = np.ndarray.view(obj, np.ndarray)
    dtype = array.dtype.name if array.dtype.names is None else "record"
    expansion.detail = f"{dtype}[{', '.join(map(str, array.shape))}]"
    if isinstance(obj, np.memmap):
        expansion.detail += ", shipped as a copy of the file's data"
    if array.dtype.hasobject:
        expansion.sealed = False
    elif guide.protocol < 3 and array.nbytes > SMALL and not array.flags.forc:
        expansion.problems.append(
            Problem("estimated-size", help="use protocol 3 or later, which writes bytes as they are")
        )


SUBSTITUTES = {"ndarray.__reduce_ex__": _array}
