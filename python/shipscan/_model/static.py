"""Looks names and attributes up as Python would, where that takes no code of anyone's. Otherwise it gives MISSING."""

from __future__ import annotations

import builtins
import sys
import types
from collections import OrderedDict
from collections.abc import Mapping
from typing import Any

from shipscan._model.classes import MISSING, lookup
from shipscan._model.kinds import Kinds
from shipscan._model.names import stored_attributes


def variable(name: str, *scopes: Mapping[str, Any]) -> Any:
    return next((scope[name] for scope in (*scopes, vars(builtins)) if name in scope), MISSING)


def attribute(obj: Any, name: str, kinds: Kinds) -> Any:
    if obj is MISSING:
        return MISSING
    if type(obj) is types.ModuleType:
        return vars(obj).get(name, MISSING)
    if issubclass(type(obj), type):
        return lookup(obj, name)
    kind, of_class = kinds.of(type(obj)), lookup(type(obj), name)
    if type(of_class) is property:
        return MISSING
    if name == "__dict__":
        return next((descriptor.__get__(obj) for store, descriptor in kind.stores if store == name), MISSING)
    stored = dict(stored_attributes(obj, kind))
    opened: list[Any] = [
        value for key, value in stored.items() if type(value) in (dict, OrderedDict) and kind.attribute(key)[1]
    ]
    found = next((each[name] for each in (stored, *opened) if name in each), of_class)
    return MISSING if type(found) is types.MemberDescriptorType else found


def element(container: Any, key: object) -> Any:
    if type(container) is dict and type(key) in (str, int):
        return container.get(key, MISSING)
    is_index = type(container) in (list, tuple) and type(key) is int and -len(container) <= key < len(container)
    return container[key] if is_index else MISSING


def module(name: str) -> Any:
    return sys.modules.get(name) or MISSING
