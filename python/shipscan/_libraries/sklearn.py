"""The steps of scikit-learn's pipelines go by their own names, as in `pipeline['scale']`."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from shipscan._guide import Guide
    from shipscan._steps import Expansion

ANNOTATED = (
    "sklearn.compose._column_transformer.ColumnTransformer",
    "sklearn.pipeline.FeatureUnion",
    "sklearn.pipeline.Pipeline",
)
_LISTS = ("steps", "transformer_list", "transformers_", "transformers")  # The fitted copies come before the originals.


def annotate(composite: Any, expansion: Expansion, guide: Guide) -> None:
    state = expansion.state()
    for step in next((state[name] for name in _LISTS if type(state.get(name)) in (list, tuple)), ()):
        if type(step) is tuple and len(step) > 1 and type(step[0]) is str and re.fullmatch(r"[\w -]{1,64}", step[0]):
            expansion.bring_forward(step[1], guide.namer.edge(f"['{step[0]}']"))
