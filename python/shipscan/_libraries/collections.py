"""Empty ordered dicts, of which every torch module has a dozen."""

from __future__ import annotations

from collections import OrderedDict
from typing import TYPE_CHECKING, Any

from shipscan._steps import MEMOIZE, SAVE, Expansion

if TYPE_CHECKING:
    from shipscan._guide import Guide

_EMPTY = Expansion()
_EMPTY.steps = [(SAVE, OrderedDict), (MEMOIZE, False)]
_EMPTY.opcodes = 2  # No arguments, and the call.


def _ordered_dict(obj: Any, guide: Guide) -> Expansion | None:
    return _EMPTY if type(obj) is OrderedDict and not obj and not obj.__dict__ and guide.protocol else None


SHORTCUTS = {"OrderedDict.__reduce__": _ordered_dict}
