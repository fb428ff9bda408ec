"""Frames reduce to numpy arrays and Arrow arrays. The latter are joined into one piece first, which copies them."""

from __future__ import annotations

import copyreg
from typing import TYPE_CHECKING, Any

from shipscan._walker import Blob

if TYPE_CHECKING:
    from shipscan._guide import Guide
    from shipscan._steps import Expansion

ANNOTATED = ("pandas.core.generic.NDFrame",)

# Below this, the few hundred bytes around the buffers would show in the total.
_COPIED = 100_000


def _arrow_column(column: Any, guide: Guide) -> Any:
    data = vars(column).get("_pa_array")
    if data is None or data.nbytes <= _COPIED:
        return column.__reduce_ex__(guide.protocol)
    state = {**vars(column), "_pa_array": (data.type, Blob(data.nbytes))}
    return copyreg.__newobj__, (type(column),), state  # type: ignore[attr-defined]


def annotate(frame: Any, expansion: Expansion, guide: Guide) -> None:
    expansion.detail = " x ".join(f"{length:,}" for length in frame.shape)


SUBSTITUTES = {"ArrowExtensionArray.__getstate__": _arrow_column}
