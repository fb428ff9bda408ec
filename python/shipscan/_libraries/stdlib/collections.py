"""Ordered dicts: the empty ones, of which every torch module has a dozen, and those that can be walked in place."""

from __future__ import annotations

import operator
from collections import OrderedDict
from typing import Any

from shipscan._model.context import Context
from shipscan._model.expansion import MEMOIZE, PAIRS, SAVE, Expansion
from shipscan._walker import is_in_dict_order

_EMPTY = Expansion()
_EMPTY.steps = [(SAVE, OrderedDict), (MEMOIZE, False)]
_EMPTY.opcodes = 2  # No arguments, and the call.


def _ordered_dict(obj: Any, context: Context) -> Expansion | None:
    if type(obj) is not OrderedDict or obj.__dict__ or not context.protocol:
        return None
    if not obj:
        return _EMPTY
    # Until `move_to_end` is called, its order is that of the dict which it extends.
    if not is_in_dict_order(obj) and sum(map(operator.is_, obj, dict.keys(obj))) != len(obj):
        return None
    expansion = Expansion()
    expansion.steps, expansion.opcodes = [*_EMPTY.steps, (PAIRS, obj)], _EMPTY.opcodes
    return expansion


SHORTCUTS = {"OrderedDict.__reduce__": _ordered_dict}
