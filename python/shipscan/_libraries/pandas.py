"""Frames reduce to numpy arrays and Arrow arrays. The latter are joined into one piece first, which copies them."""

from __future__ import annotations

import copyreg
import re
import sys
from typing import Any

from shipscan._libraries.numpy import sample_of
from shipscan._model.classes import lookup
from shipscan._model.context import Context
from shipscan._model.expansion import Expansion
from shipscan._model.rules import Compared, Library
from shipscan._model.signals import ignoring
from shipscan._pickling import lost
from shipscan._walker import Blob, Problem

# Below this, the few hundred bytes around the buffers would show in the total.
_COPIED = 100_000


def _joined(data: Any, expansion: Expansion, protocol: int) -> object:
    """Stands for the chunks in one piece."""
    if data.num_chunks == 1 and data.get_total_buffer_size() <= data.nbytes * 1.001:
        return data.chunk(0)
    size, is_sure = data.nbytes, not re.search(r"dictionary<|view|run_end", str(data.type))  # Joining merges these.
    if str(data.type).startswith("dictionary<"):
        words = {
            tuple(part and part.address for part in each.dictionary.buffers()): each.dictionary for each in data.chunks
        }
        size = sum(each.indices.nbytes for each in data.chunks) + sum(each.nbytes for each in words.values())
        is_sure = len(words) == 1
    if data.null_count:  # Then every chunk gets a bitmap.
        size += sum(len(chunk) // 8 for chunk in data.chunks if chunk.buffers()[0] is None)
    if not is_sure and protocol >= 3:
        expansion.problems.append(Problem("estimated-size"))
    return expansion.blob(size, None, protocol)


def _arrow_column(column: Any, expansion: Expansion, context: Context) -> Any:
    data = vars(column).get("_pa_array")
    if data is None or data.nbytes <= _COPIED:
        return context.reduce(column)
    state = {**vars(column), "_pa_array": (data.type, _joined(data, expansion, context.protocol))}
    return copyreg.__newobj__, (type(column),), state  # type: ignore[attr-defined]


def _copied_frame(frame: Any, expansion: Expansion, context: Context) -> Any:
    """The objects in its cells are shared, not copied. Any result of its methods would copy its `attrs`."""
    data = Blob(sum(block.values.nbytes for block in frame._mgr.blocks))
    copies_attrs = "deepcopy" in sys.modules["pandas.core.generic"].NDFrame.__finalize__.__code__.co_names
    return max, (data, frame.attrs if copies_attrs else None)


def _check_subclass(frame: Any, expansion: Expansion, context: Context) -> None:
    cls = type(frame)
    if cls in context.reducers or lost.users_methods(cls, ("__reduce__", "__reduce_ex__", "__getstate__"), context):
        return
    # Internal names are temporary on purpose.
    known = {*expansion.state(), *lookup(cls, "_internal_names_set"), *lookup(cls, "_internal_names")}
    listed = "".join(f'"{each}", ' for each in lookup(cls, "_metadata"))  # A Series keeps its name there.
    fix = f'list it in the class {{cls}}: _metadata = [{listed}"{{name}}"]'
    lost.report_lost(frame, expansion, context, lambda name, _: name in known, "pandas saves only _metadata", fix)


def _annotate(frame: Any, expansion: Expansion, context: Context) -> None:
    with ignoring(AttributeError):  # It has not been initialised.
        expansion.detail = " x ".join(f"{length:,}" for length in frame.shape)
    if not context.kind_of(type(frame)).library and context.serializer.leaves_the_process:
        _check_subclass(frame, expansion, context)


def _sample(frame: Any) -> object:
    return frame.shape, [sample_of(each.values) for each in frame._mgr.blocks]


LIBRARY = Library(
    "pandas",
    substitutes={"ArrowExtensionArray.__getstate__": _arrow_column, "NDFrame.__deepcopy__": _copied_frame},
    annotators={"pandas.core.generic.NDFrame": _annotate},
    compared=[Compared("pandas.core.generic.NDFrame", "data", _sample)],
)
