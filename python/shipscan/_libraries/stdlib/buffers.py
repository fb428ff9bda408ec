"""The standard library's buffers, whose reducers copy them."""

from __future__ import annotations

import array
from typing import Any

from shipscan._model.context import Context
from shipscan._model.expansion import Expansion
from shipscan._model.rules import SMALL, Substitute
from shipscan._walker import Blob


def _bytearray(data: bytearray, expansion: Expansion, context: Context) -> Any:
    if bytearray.__len__(data) <= SMALL:
        return context.reduce(data)
    return type(data), (Blob(bytearray.__len__(data), data),), getattr(data, "__dict__", None) or None


def _array(data: array.array[Any], expansion: Expansion, context: Context) -> Any:
    size = array.array.__len__(data) * data.itemsize
    if size <= SMALL or context.protocol < 3:  # Before protocol 3 it travels as a list of numbers.
        return context.reduce(data)
    rebuild, arguments, _ = array.array(data.typecode).__reduce_ex__(context.protocol)  # type: ignore[str-unpack]
    return rebuild, (type(data), *arguments[1:-1], Blob(size)), getattr(data, "__dict__", None)


SUBSTITUTES: dict[str, Substitute] = {"bytearray.__reduce_ex__": _bytearray, "array.__reduce_ex__": _array}
