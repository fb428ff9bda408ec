"""dill, whose pickler is written in Python. Its savers write by themselves, and return no reduction."""

from __future__ import annotations

import pickle
import sys
import types
from collections.abc import Mapping
from typing import Any

from shipscan._libraries import numpy
from shipscan._model.classes import full_name, is_compiled, is_definition, lookup, own_attributes
from shipscan._model.context import Context
from shipscan._model.expansion import MEMOIZE, PAIRS, SAVE, Expansion
from shipscan._model.rules import Dump, Library, Substitute
from shipscan._model.serializer import Serializer

_SETTINGS = ("_byref", "_recurse")


def _internals() -> Any:
    return sys.modules["dill._dill"]


def _refers_to_itself(cls: type) -> bool:
    """As an enum does through its members, and a type written in C through its methods."""
    members = [*own_attributes(cls).values(), *own_attributes(cls).get("_member_map_", {}).values()]
    return is_compiled(cls) or any(type(each) is cls for each in members)


def _array(array: Any, expansion: Expansion, context: Context) -> Any:
    return _internals()._create_array, (*numpy.in_band(array, expansion, context), getattr(array, "__dict__", None))


class Dill(Serializer):
    name, pickler, unpickler = "dill", "dill:Pickler", "dill:Unpickler"
    large_capture_help = "capture only the part that the task needs, or load it inside the task"
    by_value = module_dicts_by_name = True
    _settings: Mapping[str, object] = {}
    _savers: Any = None

    def default_protocol(self) -> int:
        return self.pickler_class.settings["protocol"]  # type: ignore[no-any-return]

    def imitate(self, pickler: object, frame: types.FrameType) -> None:
        super().imitate(pickler, frame)
        self._settings = {name: value for name, value in getattr(pickler, "__dict__", {}).items() if name in _SETTINGS}
        self._savers = getattr(type(pickler), "dispatch", None)

    def configure(self, pickler: Any) -> Any:
        vars(pickler).update(self._settings)
        return pickler

    def savers_of(self, pickler: Any) -> Mapping[type, Any]:
        return self._savers or pickler.dispatch  # type: ignore[no-any-return]

    def run_saver(self, saver: Any, shallow: Any, obj: Any, expansion: Expansion) -> bool:
        # dill puts off what closes a cycle until the enclosing function or class is whole. Memoizing that first instead
        # reaches the same objects.
        postponed: list[Any] = []
        shallow._postproc.clear()
        shallow._postproc[0] = postponed
        saver(shallow, obj)
        for reduction in postponed:
            shallow.save_reduce(*reduction)
            shallow.write(pickle.POP)
        if is_definition(obj):
            # The globals of a function are filled in afterwards. As a dict among its parts, they get their names.
            expansion.steps = [(SAVE, dict(part)) if op == PAIRS else (op, part) for op, part in expansion.steps]
            expansion.steps.sort(key=lambda step: step[0] != MEMOIZE)
        # A class that travels whole is named where its own parts refer back to it.
        is_whole = any(operand is _internals()._create_type for _, operand in expansion.steps)
        return issubclass(type(obj), type) and (is_whole or not is_compiled(obj)) and _refers_to_itself(obj)

    def substitute_for(self, cls: type) -> Substitute | None:
        """Its save() wraps every array that leaves reducing to NumPy."""
        owners = (getattr(lookup(cls, name), "__objclass__", object) for name in ("__reduce__", "__reduce_ex__"))
        return _array if all(full_name(owner) == "numpy.ndarray" for owner in owners) else None

    def depth_limit(self) -> int:
        return sys.getrecursionlimit() * 2 // 5  # It takes about five frames for a dict.


def _reopened_file(file: Any, expansion: Expansion, context: Context) -> Any:
    """dill ships the name and the mode. Loading opens the file again, which empties one that is open for writing."""
    context.unverifiable[id(file)] = file
    name, mode = context.real(lambda: (file.name, file.mode))
    return _internals()._create_filehandle, (name, mode, 0, file.closed, open, False, 0, "")


LIBRARY = Library(
    "dill", serializers=[Dill], substitutes={"save_file": _reopened_file}, dumps=[Dump("dill", "dump", "obj", "dill")]
)
