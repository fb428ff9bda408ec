"""The real serializers, and what sets each apart."""

from __future__ import annotations

import contextlib
import copyreg
import functools
import importlib
import io
import pickle
import sys
from collections.abc import Mapping
from typing import Any

from shipscan._libraries.multiprocessing import spawning_as_seen_by_reducers

_LARGE_CAPTURE_HELP = {
    "pickle": "leave it out in __getstate__, and load it on the worker",
    "cloudpickle": "capture only the part that the task needs, or load it inside the task",
    "forking": "each worker gets its own copy: load it in the worker, or keep it in a tensor, which is shared",
    "ray": "pass it with ray.put() or tune.with_parameters(), and use the parameter, not the global",
    "dill": "capture only the part that the task needs, or load it inside the task",
}
_NO_CONTEXT = contextlib.nullcontext()


class Serializer:
    def __init__(self, name: str, pickler_class: Any, protocol: int, spawning: bool) -> None:
        self.name = name
        self.pickler_class = pickler_class
        self.protocol = protocol
        self.spawning = spawning
        self.large_capture_help = _LARGE_CAPTURE_HELP[name]
        self.by_value = name in ("cloudpickle", "ray", "dill")
        """Whether functions and classes that cannot be imported travel whole. The receiver then has no `__main__`."""
        self.gpu_help = "ask for a GPU with num_gpus" if name == "ray" else "give the receiver that GPU"
        self.reducers: dict[type, Any] = {}
        """What a framework adds to the pickler's table."""

    def new_pickler(self, file: io.IOBase | None = None) -> Any:
        return self.pickler_class(file or io.BytesIO(), self.protocol)

    def table_of(self, pickler: object) -> Mapping[type, Any]:
        """A pickler's own table replaces copyreg's."""
        table: Mapping[type, Any] = getattr(pickler, "dispatch_table", copyreg.dispatch_table)
        return {**table, **self.reducers} if self.reducers else table

    def context(self) -> contextlib.AbstractContextManager[None]:
        return spawning_as_seen_by_reducers() if self.name == "forking" and self.spawning else _NO_CONTEXT

    def depth_limit(self) -> int:
        """How deep the pickler can go, where an instance or a tuple counts 1, and a list or a dict 2."""
        if self.name == "dill":  # It is written in Python, and takes about five frames for a dict.
            return sys.getrecursionlimit() * 2 // 5
        if sys.version_info < (3, 12):  # Trying could overflow the real stack, if the limit has been raised.
            return sys.getrecursionlimit()
        levels: list[list[Any]] = [[]]
        fits, fails = 0, 0
        while not fails or fails - fits > fails // 50:
            depth = (fits + fails) // 2 if fails else max(2 * fits, 256)
            while len(levels) <= depth:
                levels.append([levels[-1]])
            try:
                pickle.dumps(levels[depth])
                fits = depth
            except RecursionError:
                fails = depth
            if fits > 1_000_000:
                break
        return 2 * fits


@functools.cache
def _module(serializer: str, name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        package = name.partition(".")[0]
        raise ImportError(f"serializer={serializer!r} needs {package}: pip install {package}") from error


def choose(name: str, protocol: int | None, spawning: bool) -> Serializer:
    default = pickle.DEFAULT_PROTOCOL
    pickler_class: Any
    if name == "pickle":
        pickler_class = pickle.Pickler
    elif name == "forking":
        pickler_class = _module(name, "multiprocessing.reduction").ForkingPickler
    elif name in ("cloudpickle", "ray"):
        pickler_class = _module(name, "ray.cloudpickle" if name == "ray" else name).CloudPickler
        default = pickle.HIGHEST_PROTOCOL
    elif name == "dill":
        dill = _module(name, name)
        pickler_class, default = dill.Pickler, dill.settings["protocol"]
    else:
        raise ValueError(f"serializer must be one of {', '.join(_LARGE_CAPTURE_HELP)}, but is {name!r}")

    if protocol is None:
        protocol = default
    if not isinstance(protocol, int) or protocol > pickle.HIGHEST_PROTOCOL:
        raise ValueError(f"protocol must be an integer up to {pickle.HIGHEST_PROTOCOL}, but is {protocol!r}")
    return Serializer(name, pickler_class, pickle.HIGHEST_PROTOCOL if protocol < 0 else protocol, spawning)
