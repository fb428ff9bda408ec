"""The steps of scikit-learn's pipelines go by their own names, as in `pipeline['scale']`."""

from __future__ import annotations

import re
from typing import Any

from shipscan._model.context import Context
from shipscan._model.expansion import Expansion
from shipscan._model.rules import Library

_COMPOSITES = (
    "sklearn.compose._column_transformer.ColumnTransformer sklearn.pipeline.FeatureUnion sklearn.pipeline.Pipeline"
)
_LISTS = ("steps", "transformer_list", "transformers_", "transformers")  # The fitted copies come before the originals.


def _annotate(composite: Any, expansion: Expansion, context: Context) -> None:
    state = expansion.state()
    for step in next((state[name] for name in _LISTS if type(state.get(name)) in (list, tuple)), ()):
        if type(step) is tuple and len(step) > 1 and type(step[0]) is str and re.fullmatch(r"[\w -]{1,64}", step[0]):
            expansion.bring_forward(step[1], context.namer.edge(f"['{step[0]}']"))


LIBRARY = Library("sklearn", seen_through="sklearn.base.BaseEstimator", annotators={_COMPOSITES: _annotate})
