"""What a forked process inherits and cannot use. Nothing is serialized, so no reducer runs and none hides a member."""

from __future__ import annotations

import collections
import functools
import itertools
import sys
import types
from collections.abc import Iterator
from typing import Any

from shipscan._fork.snapshot import Snapshot, started_devices
from shipscan._model import advice, faults
from shipscan._model.call import Call
from shipscan._model.classes import MISSING, bases_of, lookup, own_attributes
from shipscan._model.context import Context
from shipscan._model.names import stored_attributes
from shipscan._model.rules import SharedByFork
from shipscan._model.signals import ignoring, pass_on
from shipscan._model.table import table
from shipscan._walker import Edge, Label, Problem

Way = Edge | tuple[int, object] | None
Hop = tuple[Edge | tuple[int, object], Label, object]
Placed = tuple[list[Hop], Problem]

_LEAVES = set(map(id, (type(None), bool, int, float, complex, str, bytes, bytearray, types.ModuleType)))
_SEQUENCES: Any = (list, tuple, set, frozenset, collections.deque)
_WRAPPERS = (types.CellType, types.MethodType, classmethod, staticmethod, property)
_RUN_ONLY_IN_PARENT = ("__init__", "__new__", "__post_init__", "__len__", "__del__", "__getstate__", "__setstate__")
_ENTRY_METHODS = ("__getitem__", "__iter__", "__call__", "run")
_SAMPLED_ELEMENTS = 100
_SAMPLED_OBJECTS = 10_000


def _elements(container: Any) -> Iterator[tuple[object, Way]]:
    if issubclass(type(container), dict):
        return (
            (value, (i, ... if type(key) is str and not key else key))
            for i, (key, value) in enumerate(dict.items(container))
        )
    base = next((base for base in _SEQUENCES if issubclass(type(container), base)), None)
    key = ... if base in (set, frozenset) else ""
    return ((value, (i, key)) for i, value in enumerate(base.__iter__(container) if base else ()))


def _functions_run_for(runnable: object) -> list[types.FunctionType]:
    """The function itself, or a data set's way of making an item."""
    runnable = runnable.__func__ if type(runnable) is types.MethodType else runnable
    found = [runnable, *(lookup(type(runnable), name) for name in _ENTRY_METHODS)]
    return [each for each in found if type(each) is types.FunctionType]


class Search:
    """Goes through the user's objects, breadth first. Its context keeps the labels and edges of its results alive."""

    def __init__(self, context: Context, sampled: bool, at_fork: Snapshot | None) -> None:
        """`sampled`: look only at the start of each container, and at a bounded number of objects."""
        self._most_elements = _SAMPLED_ELEMENTS if sampled else None
        self._most_objects = _SAMPLED_OBJECTS if sampled else sys.maxsize
        self.kind_of, self._namer, self._is_library = context.kind_of, context.namer, context.ownership.is_library
        self._needs_device = bool(context.receiver.gpus)
        self._at_fork = at_fork
        self._devices = started_devices() if at_fork is None else at_fork.devices

    def problems(self, root: object, runs: tuple[object, ...]) -> list[Placed]:
        found: list[Placed] = []
        seen = {id(root): root}
        queue: collections.deque[tuple[object, Any]] = collections.deque([(root, None)])  # Each with its trail.
        while queue:
            obj, trail = queue.popleft()
            try:
                if problem := self._problem(obj):
                    found.append((self._path(trail), problem))
                    continue
                with ignoring(RuntimeError):  # Another thread has changed a container.
                    for value, way in self._parts(obj):
                        if id(type(value)) not in _LEAVES and id(value) not in seen and len(seen) < self._most_objects:
                            seen[id(value)] = value
                            queue.append((value, (trail, way, value)))
            except Exception as error:
                pass_on(error)
                found.append((self._path(trail), advice.for_own_fault(faults.summary_of_own(error))))
        functions = [each for runnable in runs for each in _functions_run_for(runnable)] if self._devices else []
        users = [each for each in functions if not self._is_library(each.__code__.co_filename)]
        needed = (each for each in self._devices if self._needs_device or any(map(each.is_used_by, users)))
        return found + [([], device.problem) for device in needed]

    def _path(self, trail: Any) -> list[Hop]:
        path = []
        while trail:
            trail, way, value = trail
            if way is not None:
                value = value.cell_contents if type(value) is types.CellType else value
                path.append((way, self.kind_of(type(value)).label, value))
        return path[::-1]

    def _parts(self, obj: Any) -> Iterator[tuple[object, Way]]:
        if type(obj) is Call:
            if obj.function is not MISSING:
                yield obj.function, None
            yield from ((value, self._namer.edge(name)) for name, value in obj.parts)
            return
        kind = self.kind_of(type(obj))
        if issubclass(kind.cls, type):
            for base in (self.kind_of(base) for base in bases_of(obj)):
                for name, value in () if base.library else list(own_attributes(base.cls).items()):
                    if type(name) is str and name not in _RUN_ONLY_IN_PARENT:
                        yield value, base.attribute(name)[0]
        elif kind.cls is types.FunctionType and self._is_library(obj.__code__.co_filename):
            yield vars(obj).get("__wrapped__"), None
        elif kind.cls is types.FunctionType and (at_fork := self._at_fork):
            yield from (part for part in self._namer.parts(obj, kind) if not at_fork.lacks(part[0], obj.__globals__))
        elif kind.cls is types.FunctionType or kind.cls in _WRAPPERS or issubclass(kind.cls, functools.partial):
            yield from self._namer.parts(obj, kind)
        elif not kind.library or kind.holds_users_objects:
            for name, value in stored_attributes(obj, kind):
                edge, opened = kind.attribute(name)
                if opened and isinstance(value, dict):
                    yield from ((part, kind.attribute(key, True)[0]) for key, part in value.items())
                else:
                    yield value, edge
            yield kind.cls, None
        yield from itertools.islice(_elements(obj), self._most_elements)

    def _problem(self, obj: Any) -> Problem | None:
        if problem := next(filter(None, (device.problem_of(obj) for device in self._devices)), None):
            return problem
        handle, shared = self.kind_of(type(obj)).handle, self._open_handle(obj)
        if not shared and handle and (handle.code == "connection" or handle.whole) and not handle.reconnects:
            shared = self._pooled_handle(obj)
        return shared and Problem("fork-shared-handle", f"forked workers would share {shared.what}", shared.help)

    def _open_handle(self, obj: object) -> SharedByFork | None:
        rows = (table().handles.get(name) for name in self.kind_of(type(obj)).lineage)
        if shared := next((row.after_fork for row in rows if row and row.after_fork), None):
            with ignoring(Exception):
                if shared.is_open(obj):
                    return shared
        return None

    def _pooled_handle(self, client: object) -> SharedByFork | None:
        """A client is harmless until it has connected. Containers of containers in it are its tables, not its pool."""
        seen = {id(client)}
        for obj in itertools.islice(queue := [client], _SAMPLED_OBJECTS // 4):
            if shared := self._open_handle(obj):
                return shared._replace(help=f"create the client {advice.IN_EACH_WORKER}")
            parts = [value for _, value in stored_attributes(obj, self.kind_of(type(obj)))]
            with ignoring(RuntimeError):
                elements = itertools.islice(_elements(obj), _SAMPLED_ELEMENTS)
                parts += [value for value, _ in elements if not issubclass(type(value), (dict, list))]
            for part in parts:
                if id(type(part)) not in _LEAVES and id(part) not in seen and not issubclass(type(part), type):
                    seen.add(id(part))
                    queue.append(part)
        return None
