"""Attributes that the user has set on a tensor. Its own reducer saves them, but that of `multiprocessing` does not."""

from __future__ import annotations

from typing import Any

from shipscan._libraries.torch.package import torch
from shipscan._model.context import Context
from shipscan._model.expansion import Expansion
from shipscan._pickling import lost


def check(obj: Any, expansion: Expansion, context: Context) -> None:
    is_plain = type(obj) is torch.Tensor or type(obj) is torch.nn.Parameter
    if is_plain and vars(obj) and getattr(context.reducers.get(type(obj)), "__name__", "") == "reduce_tensor":
        why = "multiprocessing sends only a tensor's data"
        fix = "keep {name} beside the tensor, or use a subclass of Tensor, whose attributes travel"
        # Libraries leave private marks on parameters.
        lost.report_lost(obj, expansion, context, lambda name, _: name.startswith("_"), why, fix)
