"""What the user has added to a tensor, and its reducer leaves behind."""

from __future__ import annotations

from typing import Any

from shipscan._libraries.torch.package import torch
from shipscan._model.classes import lookup, short_name
from shipscan._model.context import Context
from shipscan._model.expansion import Expansion
from shipscan._pickling import lost
from shipscan._walker import Problem


def _is_a_librarys_mark(name: str, value: object) -> bool:
    """`nn.Buffer` sets `persistent`, which its module has already taken note of."""
    return name.startswith("_") or name == "persistent"


def _loses_its_class(cls: type, context: Context) -> bool:
    has_parameters_reducer = lookup(cls, "__reduce_ex__") is torch.nn.Parameter.__reduce_ex__
    is_pickled = context.serializer.leaves_the_process and cls not in context.reducers
    return has_parameters_reducer and is_pickled and not context.kind_of(cls).library


def check(obj: Any, expansion: Expansion, context: Context) -> None:
    cls = type(obj)
    if cls is torch.Tensor or cls is torch.nn.Parameter:
        if vars(obj) and getattr(context.reducers.get(cls), "__name__", "") == "reduce_tensor":
            why = "multiprocessing sends only a tensor's data"
            fix = "keep {name} beside the tensor, or use a subclass of Tensor, whose attributes travel"
            lost.report_lost(obj, expansion, context, _is_a_librarys_mark, why, fix)
    elif _loses_its_class(cls, context):
        message = f"this {short_name(cls)} arrives as a plain Parameter, without what its class defines"
        fix = f"give {short_name(cls)} a __reduce_ex__ that calls its constructor"
        expansion.problems.append(Problem("lost-attribute", message, fix))
