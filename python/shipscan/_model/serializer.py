"""What sets one serializer apart. A library's module has a subclass for each that it brings."""

from __future__ import annotations

import contextlib
import copyreg
import functools
import importlib
import io
import pickle
import sys
import types
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from shipscan._imports import importing
from shipscan._model.classes import lookup
from shipscan._model.signals import ignoring, pass_on
from shipscan._model.table import table

if TYPE_CHECKING:
    from shipscan._model.expansion import Expansion
    from shipscan._model.rules import Substitute

_NO_CONTEXT = contextlib.nullcontext()
_PLAIN_ID = pickle._Pickler.persistent_id
_OVERRIDES = ("persistent_id", "reducer_override")
_NO_SAVERS: Mapping[type, Any] = {}


class Serializer:
    name: ClassVar[str]
    pickler: ClassVar[str]
    """Its class, as module:name."""
    large_capture_help: str
    gpu_help = "give the receiver that GPU"
    instead_of_a_name = ""
    """What to add to the help for a function or a class that cannot be looked up."""
    by_value = False
    """Whether functions and classes that cannot be imported travel whole. The receiver then has no `__main__`."""
    module_dicts_by_name = False
    leaves_the_process = True
    has_unknown_rules = False
    """The real pickler may let a value through that this one refuses."""
    unpickler = "pickle:Unpickler"

    def __init__(self, protocol: int | None, spawning: bool) -> None:
        self.pickler_class = _class_named(self.name, self.pickler)
        protocol = self.default_protocol() if protocol is None else protocol
        if not isinstance(protocol, int) or protocol > pickle.HIGHEST_PROTOCOL:
            raise ValueError(f"protocol must be an integer up to {pickle.HIGHEST_PROTOCOL}, but is {protocol!r}")
        self.protocol = pickle.HIGHEST_PROTOCOL if protocol < 0 else protocol
        self.spawning = spawning
        self.reducers: dict[type, Any] = {}
        """What a framework adds to the pickler's table."""

    def default_protocol(self) -> int:
        return pickle.DEFAULT_PROTOCOL

    def imitate(self, pickler: object, frame: types.FrameType) -> None:
        """Takes the settings of a real pickler, if that is one, whose dump has failed in that frame."""
        if issubclass(type(pickler), (pickle.Pickler, pickle._Pickler)):
            self.reducers = dict(getattr(pickler, "dispatch_table", {}))
            hooks = ((lookup(type(pickler), name), lookup(self.pickler_class, name)) for name in _OVERRIDES)
            self.has_unknown_rules = any(
                type(own) is types.FunctionType and own is not usual for own, usual in hooks if own is not _PLAIN_ID
            )

    def configure(self, pickler: Any) -> Any:
        return pickler

    def new_pickler(self) -> Any:
        return self.configure(self.pickler_class(io.BytesIO(), self.protocol))

    def table_of(self, pickler: object) -> Mapping[type, Any]:
        """A pickler's own table replaces copyreg's."""
        own: Mapping[type, Any] = getattr(pickler, "dispatch_table", copyreg.dispatch_table)
        return {**own, **self.reducers} if self.reducers else own

    def savers_of(self, pickler: Any) -> Mapping[type, Any]:
        """For a pickler that is written in Python: the functions that write by themselves, and return no reduction."""
        return _NO_SAVERS

    def run_saver(self, saver: Any, shallow: Any, obj: object, expansion: Expansion) -> bool:
        """Has it write to a pickler that goes one level deep. True if the object's name must be found too."""
        raise NotImplementedError

    def substitute_for(self, cls: type) -> Substitute | None:
        """For a class that it treats in a way of its own, which none of its tables shows.

        That substitute may also fill in the expansion's steps by itself, and return None.
        """
        return None

    def context(self) -> contextlib.AbstractContextManager[None]:
        """What reducers expect of the thread that calls them."""
        return _NO_CONTEXT

    def prepare_trial(self) -> None:
        """Runs in the forked child of `verify=True`, before it dumps."""

    def trial_in_the_job(self, descriptors: list[int]) -> contextlib.AbstractContextManager[None]:
        """Goes around that dump where there is no such child. It lists the descriptors that the payload names."""
        return self.context()

    def is_harmless(self, reducer: object) -> bool:
        """Whether that dump may use this entry of the pickler's table."""
        return True

    def depth_limit(self) -> int:
        """How deep the pickler can go, where a level counts 2. Before Python 3.14, an instance or a tuple counts 1."""
        if sys.version_info < (3, 12):  # Trying could overflow the real stack, if the limit has been raised.
            return sys.getrecursionlimit()
        levels: list[list[Any]] = [[]]
        fits, fails = 0, 0
        while (not fails or fails - fits > fails // 50) and fits <= 1_000_000:
            depth = (fits + fails) // 2 if fails else max(2 * fits, 256)
            while len(levels) <= depth:
                levels.append([levels[-1]])
            with ignoring(RecursionError):
                pickle.dumps(levels[depth])
                fits = depth
            fails = fails if fits == depth else depth
        return 2 * fits


@functools.cache
def _class_named(serializer: str, name: str) -> Any:
    module, _, attribute = name.partition(":")
    try:
        with importing():
            return getattr(importlib.import_module(module), attribute)
    except ImportError as error:
        pass_on(error)
        package = module.partition(".")[0]
        raise ImportError(f"serializer={serializer!r} needs {package}: pip install {package}") from error


def choose(name: str | type[Serializer], protocol: int | None, spawning: bool) -> Serializer:
    if isinstance(name, type) and issubclass(name, Serializer):
        return name(protocol, spawning)
    known = table().serializers
    if not isinstance(name, str) or name not in known:
        raise ValueError(f"serializer must be one of {', '.join(known)}, but is {name!r}")
    return known[name](protocol, spawning)
