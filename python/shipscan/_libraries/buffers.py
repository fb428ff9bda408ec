"""The standard library's buffers, whose reducers copy them."""

from __future__ import annotations

import array
from typing import TYPE_CHECKING, Any

from shipscan._libraries import SMALL
from shipscan._walker import Blob

if TYPE_CHECKING:
    from shipscan._guide import Guide


def _bytearray(data: bytearray, guide: Guide) -> Any:
    if bytearray.__len__(data) <= SMALL:
        return data.__reduce_ex__(guide.protocol)
    return type(data), (Blob(bytearray.__len__(data), data),), getattr(data, "__dict__", None) or None


def _array(data: array.array[Any], guide: Guide) -> Any:
    size = array.array.__len__(data) * data.itemsize
    if size <= SMALL or guide.protocol < 3:  # Before protocol 3 it travels as a list of numbers.
        return data.__reduce_ex__(guide.protocol)
    rebuild, arguments, _ = array.array(data.typecode).__reduce_ex__(guide.protocol)  # type: ignore[str-unpack]
    return rebuild, (type(data), *arguments[1:-1], Blob(size)), getattr(data, "__dict__", None)


SUBSTITUTES = {"bytearray.__reduce_ex__": _bytearray, "array.__reduce_ex__": _array}
