"""Empty ordered dicts, of which every torch module has a dozen."""

from __future__ import annotations

from collections import OrderedDict
from typing import Any

from shipscan._model.context import Context
from shipscan._model.expansion import MEMOIZE, SAVE, Expansion

_EMPTY = Expansion()
_EMPTY.steps = [(SAVE, OrderedDict), (MEMOIZE, False)]
_EMPTY.opcodes = 2  # No arguments, and the call.


def _ordered_dict(obj: Any, context: Context) -> Expansion | None:
    return _EMPTY if type(obj) is OrderedDict and not obj and not obj.__dict__ and context.protocol else None


SHORTCUTS = {"OrderedDict.__reduce__": _ordered_dict}
