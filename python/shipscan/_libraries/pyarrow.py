"""Arrow data. Arrays and tables reduce to their buffers, which are copied before protocol 5."""

from __future__ import annotations

import sys
from typing import Any

from shipscan._model.context import Context
from shipscan._model.expansion import Expansion
from shipscan._model.rules import SMALL, Library
from shipscan._model.views import oversized_view
from shipscan._walker import Blob


def _buffer(buffer: Any, expansion: Expansion, context: Context) -> Any:
    if context.protocol >= 5 or buffer.size <= SMALL:
        return context.reduce(buffer)
    return sys.modules["pyarrow"].py_buffer, (Blob(buffer.size, buffer),)


def _annotate(array: Any, expansion: Expansion, context: Context) -> None:
    expansion.detail = f"{len(array):,} values"
    fix = "ship a copy with buffers of its own: pyarrow.concat_arrays([array]), or Dataset.from_dict(dataset[:])"
    expansion.problems += oversized_view(array.nbytes, array.get_total_buffer_size(), fix, expansion.detail)


LIBRARY = Library("pyarrow", substitutes={"Buffer.__reduce_ex__": _buffer}, annotators={"pyarrow.lib.Array": _annotate})
