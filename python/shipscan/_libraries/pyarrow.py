"""Arrow data. Arrays and tables reduce to their buffers, which are copied before protocol 5."""

from __future__ import annotations

import functools
import pickle
import sys
from typing import Any

from shipscan._model.context import Context
from shipscan._model.expansion import Expansion
from shipscan._model.rules import SMALL, Library
from shipscan._model.signals import ignoring
from shipscan._model.views import oversized_view, oversized_views
from shipscan._walker import Blob

_COPY_ARRAY = "ship a copy with buffers of its own: pyarrow.concat_arrays([array])"
_COPY_CHUNKS = "ship a copy with buffers of its own: pyarrow.concat_arrays(column.chunks)"
_COPY_TABLE = (
    "ship a copy with buffers of its own: table.take(pyarrow.array(range(len(table)), 'int64')), "
    "or Dataset.from_dict(dataset[:])"
)


def _buffer(buffer: Any, expansion: Expansion, context: Context) -> Any:
    if context.protocol >= 5 or buffer.size <= SMALL:
        return context.reduce(buffer)
    return sys.modules["pyarrow"].py_buffer, (Blob(buffer.size, buffer),)


@functools.cache
def _pickles_whole_buffers() -> bool:
    arrow = sys.modules["pyarrow"]
    first_byte = arrow.Array.from_buffers(arrow.uint8(), 1, [None, arrow.py_buffer(bytes(SMALL))])
    return len(pickle.dumps(first_byte)) > SMALL


def _sizes(array: Any) -> tuple[int, int]:
    """What it uses, and what is written."""
    written = array.get_total_buffer_size()
    with ignoring(TypeError, NotImplementedError):  # Arrow cannot tell for every type.
        return array.nbytes, written
    return written, written


def _is_untrimmed(obj: object, context: Context) -> bool:
    """A serializer that has a reducer of its own, as Ray has for tables, writes only what is used."""
    return context.serializer.leaves_the_process and type(obj) not in context.reducers and _pickles_whole_buffers()


def _annotate_array(array: Any, expansion: Expansion, context: Context) -> None:
    expansion.detail = f"{len(array):,} values"
    if _is_untrimmed(array, context):
        expansion.problems += oversized_view(*_sizes(array), _COPY_ARRAY, expansion.detail)


def _annotate_chunks(column: Any, expansion: Expansion, context: Context) -> None:
    if _is_untrimmed(column, context):
        expansion.problems += oversized_views(list(map(_sizes, column.chunks)), _COPY_CHUNKS)


def _annotate_table(table: Any, expansion: Expansion, context: Context) -> None:
    if _is_untrimmed(table, context):
        arrays = (array for column in table.columns for array in getattr(column, "chunks", [column]))
        expansion.problems += oversized_views(list(map(_sizes, arrays)), _COPY_TABLE)


LIBRARY = Library(
    "pyarrow",
    substitutes={"Buffer.__reduce_ex__": _buffer},
    annotators={
        "pyarrow.lib.Array": _annotate_array,
        "pyarrow.lib.ChunkedArray": _annotate_chunks,
        "pyarrow.lib.Table pyarrow.lib.RecordBatch": _annotate_table,
    },
)
