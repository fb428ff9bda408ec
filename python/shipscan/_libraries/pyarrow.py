"""Arrow data. Arrays and tables reduce to their buffers, which are copied before protocol 5."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pyarrow as pa

from shipscan._libraries import SMALL
from shipscan._libraries.views import oversized_view
from shipscan._walker import Blob

if TYPE_CHECKING:
    from shipscan._guide import Guide
    from shipscan._steps import Expansion

ANNOTATED = ("pyarrow.lib.Array",)


def _buffer(buffer: Any, guide: Guide) -> Any:
    if guide.protocol >= 5 or buffer.size <= SMALL:
        return buffer.__reduce_ex__(guide.protocol)
    return pa.py_buffer, (Blob(buffer.size, buffer),)


def annotate(array: Any, expansion: Expansion, guide: Guide) -> None:
    expansion.detail = f"{len(array):,} values"
    fix = "ship a copy with buffers of its own: pyarrow.concat_arrays([array]), or Dataset.from_dict(dataset[:])"
    expansion.problems += oversized_view(array.nbytes, array.get_total_buffer_size(), fix, expansion.detail)


SUBSTITUTES = {"Buffer.__reduce_ex__": _buffer}
