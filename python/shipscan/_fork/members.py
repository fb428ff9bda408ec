"""Finds a member of a payload, by its path or by a test, for a finding that is made after the walk."""

from __future__ import annotations

import collections
import itertools
import types
from collections.abc import Callable, Iterator
from typing import Any

from shipscan._fork.search import Hop, Search, Way
from shipscan._model.call import Call
from shipscan._model.context import Context
from shipscan._model.names import stored_attributes
from shipscan._model.signals import ignoring
from shipscan._walker import Options, Problem, record

_ATOMS = set(map(id, (type(None), bool, int, float)))
_OF_CODE = (type, types.ModuleType, types.FunctionType)
_MOST_OBJECTS, _MOST_PARTS, _MOST_STEPS = 200_000, 256, 32
_NO_OPTIONS = Options("root", None, 0, (), (), False)


class Members(Search):
    def __init__(self, context: Context) -> None:
        super().__init__(context, False, None)

    def _data_in(self, obj: Any) -> Iterator[tuple[object, Way]]:
        """Nothing inside a library's object has a name, and what code refers to is left out."""
        if issubclass(type(obj), _OF_CODE):
            return
        kind = self.kind_of(type(obj))
        with ignoring(RuntimeError):  # Another thread has changed a container.
            yield from self._parts(obj)
            if type(obj) is not Call and kind.library and not kind.holds_users_objects:
                yield from ((value, None) for _, value in stored_attributes(obj, kind))

    def where(self, root: object, test: Callable[[Any], bool]) -> Iterator[list[Hop]]:
        """The shortest way to each object that passes."""
        seen = {id(root)}
        queue: list[tuple[object, Any]] = [(root, None)]
        for obj, trail in queue:
            if test(obj):
                yield self._path(trail)
                continue
            for value, way in self._data_in(obj):
                if len(seen) >= _MOST_OBJECTS:
                    break
                if id(type(value)) not in _ATOMS and type(value) is not str and id(value) not in seen:
                    seen.add(id(value))
                    queue.append((value, (trail, way, value)))

    def holder_of_most(self, root: object, test: Callable[[Any], bool]) -> tuple[object, int]:
        """The innermost member with more than half of the objects that pass, and how many it has."""
        ways = list(self.where(root, test))
        holder, total = root, len(ways)
        for depth in itertools.count():
            counts = collections.Counter(id(way[depth][2]) for way in ways if len(way) > depth)
            if not counts or 2 * (top := counts.most_common(1)[0])[1] <= total:
                break
            ways = [way for way in ways if len(way) > depth and id(way[depth][2]) == top[0]]
            holder = ways[0][depth][2]
        return holder, len(ways)

    def _text_of(self, trail: Any) -> str:
        placed = [(self._path(trail), Problem("large-capture"))]
        return str(record(self.kind_of(object).label, placed, _NO_OPTIONS, "").findings(False)[0][2])[len("root") :]

    def along(self, root: object, path: str) -> list[Hop]:
        """As far as it can be followed. `path` lacks the root's name, as in `.self.table['rows']`."""
        best, longest = None, 0
        queue: list[tuple[object, Any]] = [(root, None)]
        for obj, trail in itertools.islice(queue, _MOST_STEPS):
            with ignoring(RuntimeError):
                for value, way in itertools.islice(self._parts(obj), _MOST_PARTS):
                    if id(type(value)) not in _ATOMS:
                        text = self._text_of(step := (trail, way, value))
                        if (path + ".").startswith((text + ".", text + "[")):
                            queue.append((value, step))
                            best, longest = (step, len(text)) if len(text) > longest else (best, longest)
            if longest == len(path):
                break
        return self._path(best)
