"""Finds what a worker's code can read, by following the names in that code. It runs none of the job's code."""

from __future__ import annotations

import collections
import enum
import functools
import sys
import types
from collections.abc import Iterable, Iterator
from typing import Any

from shipscan._compare.code import names_of
from shipscan._compare.digests import ATOMS, SAMPLE, as_in_parent, container_of, digest, sample_of, token
from shipscan._compare.spot import Spot
from shipscan._model.call import Call, named, parameters_of
from shipscan._model.classes import MISSING, bases_of, full_name, own_attributes, printable
from shipscan._model.kinds import Kind, Kinds
from shipscan._model.names import stored_attributes
from shipscan._model.rules import Compared
from shipscan._model.signals import ignoring
from shipscan._model.source import code_of
from shipscan._model.table import table
from shipscan._source.members import functions_of
from shipscan._walker import Edge

_MOST_SPOTS = 600
_MOST_FUNCTIONS = 300
_MOST_ELEMENTS = 8
_CALLED_UNNAMED = {
    "__call__",
    "__enter__",
    "__exit__",
    "__getattr__",
    "__getitem__",
    "__getitems__",
    "__iter__",
    "__next__",
}
_CONSTRUCTORS = {"__init__", "__new__", "__post_init__"}
_CODE = (types.FunctionType, types.MethodType, types.ModuleType, type, functools.partial)


class Survey:
    def __init__(self, call: Call, kinds: Kinds, every_generator: bool = False) -> None:
        """`every_generator`: also those of libraries that the user's code does not name."""
        self.call, self.kinds = call, kinds
        self.spots: list[Spot] = []
        self.functions: list[types.CodeType] = []
        """Those of the user's that the worker may run."""
        self.names: set[str] = set()
        """The globals and attributes that these read."""
        self._attributes: set[str] = set()
        self._strings: set[str] = set()
        self._seen: set[object] = set()
        self._queue: collections.deque[Spot] = collections.deque()
        self._dicts: collections.deque[Spot] = collections.deque()
        self._unread: dict[str, list[Spot]] = collections.defaultdict(list)
        self._rows: dict[int, Compared | None] = {}

        root = Spot(None, None, "", "", call.function)
        if call.function is not MISSING:
            self._add(root)
        for name, value in call.parts:
            self._add(Spot(root, Edge(name), "", name, value))
        self._drain()
        for row in table().standing:
            if row.module in sys.modules:
                is_named = not self.names.isdisjoint(row.read_by.split())
                if is_named or (every_generator and not row.set_by):
                    with ignoring(AttributeError):  # This version has none.
                        spot = Spot(root, None, row.set_by, row.name, row.get(sys.modules[row.module]))
                        spot.is_module_level = spot.is_standing = True
                        spot.row = self._row_of(type(spot.value))
                        self.spots.insert(0, spot)

    def is_complete(self) -> bool:
        """Whether `functions` holds all that could be found."""
        return len(self.functions) < _MOST_FUNCTIONS

    def let_go(self) -> None:
        """Of the job's objects."""
        self.call = Call(self.call.name, self.call.cls, ())
        self.spots.clear()
        self._unread.clear()

    def with_role(self, role: str) -> list[Spot]:
        """Each object once, by its shortest path."""
        found: dict[int, Spot] = {}
        for spot in self.spots:
            if spot.row and spot.row.role == role:
                found.setdefault(id(spot.value), spot)
        return list(found.values())

    def digests(self, only_module_level: bool) -> dict[str, tuple[Spot, str]]:
        """By the digests of the keys, which may hold a dict's."""
        chosen = (each for each in self.spots if each.is_module_level or not only_module_level)
        return {digest(each.key): (each, found) for each in chosen if (found := each.digest())}

    def _is_new(self, *key: object) -> bool:
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new

    def _row_of(self, cls: type) -> Compared | None:
        if id(cls) not in self._rows:
            rows = (table().compared.get(name) for name in self.kinds.of(cls).lineage)
            row = next(filter(None, rows), None)
            if row and row.role in ("data", "file") and not self.kinds.of(cls).library:
                row = Compared("", "opaque")  # Reading it could run the user's code.
            self._rows[id(cls)] = row
        return self._rows[id(cls)]

    def _add(self, spot: Spot) -> None:
        cls = type(spot.value)
        if len(self.spots) < _MOST_SPOTS or issubclass(cls, _CODE):
            spot.row = self._row_of(cls)
            self.spots.append(spot)
            if id(cls) not in ATOMS and (spot.row is None or spot.row.role == "weights"):
                self._queue.append(spot)

    def _drain(self) -> None:
        """Dicts wait, since the keys that are read are known only once the code is."""
        while self._queue or self._dicts:
            with ignoring(RuntimeError, IndexError):  # Another thread has changed a container.
                if not self._queue:
                    self._open_dict(self._dicts.popleft())
                    continue
                spot = self._queue.popleft()
                if type(spot.value) is dict:
                    self._dicts.append(spot)
                elif self._is_new(id(spot.value)):
                    self._open(spot)

    def _offer(self, spot: Spot) -> None:
        """An attribute counts once the user's code names it."""
        if spot.name in self._attributes:
            self._add(spot)
        else:
            self._unread[spot.name].append(spot)

    def _open(self, spot: Spot) -> None:
        value, cls = spot.value, type(spot.value)
        if cls is types.FunctionType:
            self._open_function(spot)
        elif cls is types.MethodType or cls is types.BuiltinMethodType:
            if not issubclass(type(value.__self__), types.ModuleType):
                self._add(
                    Spot(
                        spot, Edge("self") if cls is types.MethodType else None, "", f"{spot.key}.self", value.__self__
                    )
                )
            if cls is types.MethodType:
                self._add(Spot(spot, None, "", f"{spot.key}()", value.__func__))
        elif issubclass(cls, functools.partial):
            self._add(Spot(spot, None, "", f"{spot.key}()", value.func))
            for name, part in named(parameters_of(value.func), value.args, value.keywords):
                self._add(Spot(spot, Edge(printable(name)), "", f"{spot.key}.{name}", part))
        elif cls is types.ModuleType:
            file = vars(value).get("__file__")
            if type(file) is str and not self.kinds.ownership.is_library(file):
                for name in [each for each in vars(value) if type(each) is str and not each.startswith("__")]:
                    self._offer(self._global(spot, vars(value), name))
        elif issubclass(cls, type):
            self._open_class(spot, value, _CALLED_UNNAMED | _CONSTRUCTORS, ())
        elif not issubclass(cls, (enum.Enum, types.ModuleType)):
            self._open_instance(spot, self.kinds.of(cls))

    @staticmethod
    def _global(above: Spot, namespace: dict[str, Any], name: str) -> Spot:
        module = str(namespace.get("__name__"))
        spot = Spot(above, Edge(printable(name)), name, f"{as_in_parent(module)}:{name}", namespace[name])
        # A function that has come by value has brought its globals, and a spawned script's are a copy of its module's.
        spot.is_module_level = "__spec__" in namespace and module in sys.modules
        spot.is_foreign = False
        return spot

    def _open_function(self, spot: Spot) -> None:
        function, namespace = spot.value, spot.value.__globals__
        code = code_of(function)
        is_users = not self.kinds.ownership.is_library(code.co_filename)
        if is_users and not self.is_complete():
            return
        parts: list[tuple[str, Any]] = []
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with ignoring(ValueError):  # It is empty.
                parts += [(name, cell.cell_contents)] * (name != "__class__")
        if not is_users:  # It may be a decorator's.
            for name, part in parts:
                if type(part) is types.FunctionType:
                    self._add(Spot(spot, None, "", f"{spot.key}.{name}", part))
            return
        self.functions.append(code)
        spot.is_foreign = False
        parameters = code.co_varnames[: code.co_argcount][::-1]
        parts += zip(parameters, (function.__defaults__ or ())[::-1], strict=False)
        for name, part in (*parts, *(function.__kwdefaults__ or {}).items()):
            self._add(Spot(spot, Edge(printable(name)), name, f"{spot.key}.{name}", part))
        names = names_of(code)
        self.names.update(names.variables, names.attributes)
        self._strings |= names.strings
        self._attributes |= names.attributes
        for name in names.variables:
            if name in namespace and not name.startswith("__") and self._is_new(id(namespace), name):
                self._add(self._global(spot, namespace, name))
        for name in names.modules:
            if name in sys.modules:
                self._add(Spot(spot, Edge(printable(name)), "", f"{name}:", sys.modules[name]))
        for name in sorted(names.attributes):
            for waiting in self._unread.pop(name, ()):
                self._add(waiting)

    def _open_class(self, spot: Spot, cls: type, called: set[str], hidden: Iterable[str]) -> None:
        """A library's base class may call whatever overrides it."""
        bases = [self.kinds.of(base) for base in bases_of(cls)[:-1]]
        inherited = [own_attributes(base.cls) for base in bases if base.library]
        overridden = set(hidden)
        for base in (each for each in bases if not each.library):
            owner = as_in_parent(full_name(base.cls))
            for name, member in [item for item in own_attributes(base.cls).items() if type(item[0]) is str]:
                functions, is_special = functions_of(member), name.startswith("__") and name.endswith("__")
                is_data = name not in overridden and type(member) is not types.MemberDescriptorType
                overridden.add(name)
                if (is_special and name not in called) or not (functions or is_data) or not self._is_new(owner, name):
                    continue
                for index, value in enumerate(functions or [member]):
                    part = Spot(spot, base.attribute(name)[0], name, f"{owner}.{name}{index * '()'}", value)
                    part.is_module_level, part.is_foreign = True, False
                    is_called = is_special or any(name in each for each in inherited)
                    (self._add if is_called else self._offer)(part)

    def _open_instance(self, spot: Spot, kind: Kind) -> None:
        if kind.handle and kind.library and kind.handle.code not in ("lock", "file-handle"):
            return
        stored = dict(stored_attributes(spot.value, kind))
        for name, value, edge, is_opened in self._members(stored, kind):
            part = Spot(spot, edge, name, f"{spot.key}.{name}", value)
            is_librarys = is_opened or name in kind.set_by_library
            if kind.library and kind.lineage[0] not in table().seen_through:
                is_librarys = True
            if not is_librarys or name in self._attributes:
                part.is_foreign = is_librarys
                self._offer(part)
            elif self._may_matter(name, value):
                part.is_foreign = True
                self._add(part)
        self._open_class(spot, kind.cls, _CALLED_UNNAMED, stored)
        self._seen.update((id(base),) for base in bases_of(kind.cls))  # `super(Class, self)` runs no constructor.
        base = container_of(spot.value)
        if base is dict:
            self._dicts.append(spot)
        elif base in (list, tuple, collections.deque):
            few = base.__len__(spot.value) <= SAMPLE
            for index, element in sample_of(spot.value, SAMPLE if few else _MOST_ELEMENTS):
                if id(type(element)) not in ATOMS:
                    self._add(Spot(spot, (index, ""), "", f"{spot.key}[{index}]", element))

    @staticmethod
    def _may_matter(name: str, value: object) -> bool:
        """A model has thousands of private flags and empty tables."""
        base = container_of(value)
        is_slight = id(type(value)) in ATOMS or (base is not None and not base.__len__(value))
        return not (is_slight and name.startswith("_"))

    @staticmethod
    def _members(stored: dict[str, Any], kind: Kind) -> Iterator[tuple[str, Any, Edge | None, bool]]:
        for name, value in stored.items():
            edge, is_opened = kind.attribute(name)
            if is_opened and isinstance(value, dict):
                yield from ((key, part, kind.attribute(key, True)[0], True) for key, part in list(value.items()))
            else:
                yield name, value, edge, False

    def _open_dict(self, spot: Spot) -> None:
        """If the code spells out some of its keys, the others are not read."""
        entries = spot.value
        few = dict.__len__(entries) <= 8 * SAMPLE
        items = sample_of(entries, 8 * SAMPLE if few else _MOST_ELEMENTS)
        spelled = [
            each
            for each in items
            if type(key := each[1][0]) is str and (key in self._strings or key in self._attributes)
        ]
        if few and spelled:
            spot.summary = sorted(key for _, (key, _) in spelled)
        if self._is_new(id(entries), 0):
            for index, (key, value) in spelled if few and spelled else items[:SAMPLE]:
                if id(type(key)) in ATOMS and (spelled or id(type(value)) not in ATOMS):
                    self._add(Spot(spot, (index, ... if key == "" else key), "", f"{spot.key}[{token(key)!r}]", value))
