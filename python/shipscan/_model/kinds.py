"""What is worked out once for each class. None of it runs the class's own code."""

from __future__ import annotations

import sys
import types
from typing import Any

from shipscan._imports import lazy
from shipscan._model import plugins
from shipscan._model.classes import (
    MISSING,
    bases_of,
    full_name,
    lookup,
    module_of,
    own_attributes,
    own_hook,
    short_name,
)
from shipscan._model.ownership import Ownership
from shipscan._model.rules import Handle
from shipscan._model.table import registered, table
from shipscan._walker import Edge, Label


def _class_named(name: str) -> object:
    """By any name under which a module that has been imported offers it."""
    module, _, attribute = name.rpartition(".")
    found = sys.modules.get(module)
    return vars(found).get(attribute) if type(found) is types.ModuleType else None


def _handle_of(cls: type, lineage: list[str]) -> Handle | None:
    """The row of the nearest base class. One that has been registered comes before shipscan's own."""
    by_id = {key if type(key) is int else id(_class_named(str(key))): row for key, row in list(registered.items())}
    for base, name in zip(bases_of(cls), lineage, strict=True):
        if row := by_id.get(id(base)) or registered.get(name):
            return row[1]
        if name in table().handles and not issubclass(cls, BaseException):
            return table().handles[name]
    return None


class Kind:
    def __init__(self, cls: type, ownership: Ownership) -> None:
        self.cls = cls
        self.lineage = [full_name(base) for base in bases_of(cls)]
        self.handle = handle = _handle_of(cls, self.lineage)
        self._ownership = ownership
        file, self.library = ownership.origin(cls)
        shown = self.lineage[0] if self.library and module_of(cls) != "builtins" else short_name(cls)
        whole = handle is not None and handle.whole
        self.library |= whole
        self.label = Label(shown, file, self.library, handle.help if handle and self.library else "")
        if handle and whole:
            self.label.blame_whole(handle.code)
        self._foreign = Label(shown, "", True, "")
        rules, lineage = table(), () if whole else self.lineage
        self._seen_through = not rules.seen_through.isdisjoint(lineage)
        self._opened = [name for base in lineage for name in rules.opened.get(base, ())]
        self.holds_users_objects = bool(self._seen_through or self._opened or not rules.holders.isdisjoint(lineage))
        self.has_own_hook = own_hook(cls) is not None
        self._edges: dict[tuple[str, bool], tuple[Edge | None, bool]] = {}

    @lazy
    def stores(self) -> list[tuple[str, Any]]:
        """The descriptors of `__dict__` and of the slots."""
        found = []
        for base in bases_of(self.cls)[:-1]:
            attributes = own_attributes(base)
            if type(attributes.get("__dict__")) in (types.GetSetDescriptorType, types.MemberDescriptorType):
                found.append(("__dict__", attributes["__dict__"]))
            if "__slots__" in attributes:
                slots = (item for item in attributes.items() if type(item[1]) is types.MemberDescriptorType)
                found += (item for item in slots if item[0] != "__dict__")
        return found

    @lazy
    def set_by_library(self) -> set[str]:
        """The names that occur in the constructors of a library's classes among this one and its bases."""
        names: set[Any] = set()
        for base in bases_of(self.cls):
            constructor = own_attributes(base).get("__init__")
            if type(constructor) is types.FunctionType and self._ownership.origin(base)[1]:
                names.update(constructor.__code__.co_names, constructor.__code__.co_consts)
        return {name for name in names if type(name) is str}

    def attribute(self, name: str, opened: bool = False) -> tuple[Edge | None, bool]:
        """The edge to an attribute, if its name may be shown, and whether it holds a dict of further attributes."""
        key = (name, opened)
        if key not in self._edges:
            self._edges[key] = (self._edge(name, opened), name in self._opened and not opened)
        return self._edges[key]

    def _edge(self, name: str, opened: bool) -> Edge | None:
        if not name.isidentifier() and not (opened and name.isdigit()):
            return None
        if name.isdigit() and lookup(self.cls, "__getitem__") is not MISSING:
            return Edge(f"[{name}]" if lookup(self.cls, "keys") is MISSING else f"['{name}']")
        private = name.startswith("_")
        if not self.library and not opened:
            return Edge(name, self._foreign if private and name in self.set_by_library else self.label)
        added_to_module = bool(self._opened) and name not in self.set_by_library
        return (
            Edge(name)
            if opened or (not private and (self._seen_through or added_to_module))
            else Edge(name, self.label)
        )


# These cannot change, and have no attributes of a user's to remember, so every inspection shares their records.
_ATOMS = (type(None), bool, int, float, str, bytes)
_CONTAINERS = (tuple, list, dict, set, frozenset)
_CODE = (type, types.FunctionType, types.CodeType, types.CellType, types.MethodType, types.BuiltinFunctionType)
PERMANENT_CLASSES = set(map(id, (*_ATOMS, *_CONTAINERS, *_CODE)))
permanent_kinds: dict[int, Kind] = {}


class Kinds:
    """The records of one inspection."""

    def __init__(self, ownership: Ownership) -> None:
        plugins.load()
        self.ownership = ownership
        self._own: dict[int, Kind] = {}

    def of(self, cls: type) -> Kind:
        known = permanent_kinds if id(cls) in PERMANENT_CLASSES else self._own
        return known.get(id(cls)) or known.setdefault(id(cls), Kind(cls, self.ownership))
