"""The first half of verification. In a forked child, nothing that it does to the object reaches the job."""

from __future__ import annotations

import array
import contextlib
import copy
import functools
import gc
import io
import json
import mmap
import os
import pickle
import signal
import sys
import types
from collections.abc import Container, Iterator
from pathlib import Path
from typing import Any, NoReturn

from shipscan._model import error_facts
from shipscan._model.call import Call
from shipscan._model.classes import MISSING, lookup
from shipscan._model.ownership import MAIN
from shipscan._model.signals import ignoring, pass_on
from shipscan._pickling import causes
from shipscan._pickling.guide import Guide
from shipscan._platform import system
from shipscan._verify import digests, load

_DEEPEST = 4096
_PIECE = 1 << 20
_BUILT_IN = {type(None), bool, int, float, str, bytes, tuple, list, dict, set, frozenset}


@contextlib.contextmanager
def _shared_words(path: Path, count: int) -> Iterator[Any]:
    """Words that the parent can read even if this process dies."""
    with path.open("w+b") as file:
        file.truncate(8 * count)
        with mmap.mmap(file.fileno(), 0) as memory, memoryview(memory).cast("Q") as words:
            yield words


def _is_left_out(obj: object, guide: Guide) -> bool:
    """Loading a manager's proxy would connect to the manager, and add a reference that is never given back."""
    is_proxy = lookup(type(obj), "_incref") is not MISSING and lookup(type(obj), "_callmethod") is not MISSING
    return is_proxy or id(obj) in guide.context.unverifiable


def _stand_in(obj: Any) -> Any:
    """A text file is read without moving its position, which the job shares."""
    if not isinstance(obj, io.TextIOWrapper) or obj.closed or not obj.readable() or not obj.seekable():
        return io.StringIO, ()
    content = bytearray()
    while piece := system.read_at(obj.fileno(), _PIECE, len(content)):
        content += piece
    text = io.TextIOWrapper(io.BytesIO(content), obj.encoding, obj.errors).read()
    return io.StringIO, (text,), (text, "\n", 0, {"name": obj.name})


def _base(guide: Guide, otherwise: type) -> Any:
    """A pickler that is written in Python has more of its own than a table and a `reducer_override`."""
    own = guide.serializer.pickler_class
    return own if issubclass(own, pickle._Pickler) else otherwise


def _pickler(guide: Guide, file: Any, base: Any) -> Any:
    real = guide.serializer.new_pickler()
    override = getattr(real, "reducer_override", lambda obj: NotImplemented)
    reducers = guide.serializer.table_of(real)
    if not system.can_fork_a_trial:
        reducers = {cls: each for cls, each in reducers.items() if guide.serializer.is_harmless(each)}

    class Trial(base):  # type: ignore[misc]
        dispatch_table = reducers

        def reducer_override(self, obj: object) -> Any:
            return _stand_in(obj) if _is_left_out(obj, guide) else override(obj)

    return Trial(file, guide.protocol)


def _dump_traced(obj: object, guide: Guide, file: Any, folder: Path) -> None:
    spans = array.array("Q")  # For each object: where it starts and ends, and its id.
    base: Any = _base(guide, pickle._Pickler)

    class Traced(base):  # type: ignore[misc]
        def save(self, part: object, save_persistent_id: bool = True) -> None:
            if type(part) in _BUILT_IN or id(part) in self.memo or stack[0] == _DEEPEST:
                return super().save(part)  # type: ignore[no-any-return]
            start = file.tell()
            stack[0] += 1
            stack[stack[0]] = id(part)
            super().save(part)
            stack[0] -= 1
            return spans.extend((start, file.tell(), id(part)))

    pickler = _pickler(guide, file, Traced)
    pickler.framer.start_framing = lambda: None  # Frames would hold the bytes back.
    with _shared_words(folder / "stack", _DEEPEST + 1) as stack:  # The depth, then the ids.
        pickler.dump(obj)
    (folder / "spans").write_bytes(spans)


def objects_in_progress(folder: Path, loading: bool) -> list[int]:
    """After a traced trial, for the parent."""

    def words(name: str) -> array.array[int]:
        return array.array("Q", (folder / name).read_bytes() if (folder / name).exists() else bytes(8))

    if not loading:
        stack = words("stack")
        return list(stack[1 : 1 + stack[0]])
    spans, position = words("spans"), words("position")[0]
    inside_out = zip(spans[::3], spans[1::3], spans[2::3], strict=False)
    return [part for start, end, part in inside_out if start <= position < end][::-1]


def _main_definitions(guide: Guide) -> bytes:
    """What a spawned worker would get by importing the script. They travel by value, so that it is not run again."""
    import cloudpickle

    cached = type(functools.cache(len))

    class Tolerant(cloudpickle.Pickler):  # type: ignore[misc]
        """An import would have made the script's globals anew, so one that cannot be copied safely is mocked."""

        def reducer_override(self, obj: Any) -> Any:
            if type(obj) is cached and obj.__module__ in MAIN:
                return functools.cache, (obj.__wrapped__,)
            if isinstance(obj, (type, types.FunctionType)):
                return super().reducer_override(obj)
            with ignoring(Exception):
                if lookup(type(obj), "__del__") is MISSING and not isinstance(obj, BaseException):
                    if type(obj) in self.dispatch_table:
                        return NotImplemented
                    reduction = obj.__reduce_ex__(5)
                    if not isinstance(reduction, str) or getattr(obj, "__module__", None) not in MAIN:
                        return reduction
            from unittest import mock

            return mock.MagicMock, ()

    file = io.BytesIO()
    Tolerant(file).dump({name: getattr(sys.modules["__main__"], name) for name in guide.main_names})
    return file.getvalue()


def _is_forked(guide: Guide) -> bool:
    """Then the receiver has this process's modules, and the child that has dumped can load too."""
    return system.can_fork_a_trial and guide.context.receiver.start_method == "fork"


def _dump(
    obj: object, guide: Guide, folder: Path, traced: bool, context: contextlib.AbstractContextManager[None]
) -> None:
    with (folder / "payload").open("wb") as file, context:
        if traced:
            _dump_traced(obj, guide, file, folder)
        else:
            _pickler(guide, file, _base(guide, pickle.Pickler)).dump(obj)
    if guide.main_names and not _is_forked(guide):
        (folder / "preparing").touch()
        (folder / "main").write_bytes(_main_definitions(guide))
    settings = {
        "path": list(map(str, sys.path)),
        "traced": traced,
        "unpickler": guide.serializer.unpickler,
        "error_facts": error_facts.__file__,
        "digests": digests.__file__,
    }
    (folder / "dumped").write_text(json.dumps(settings))


def loader_command(folder: Path) -> list[str]:
    """The second half, as a fresh interpreter."""
    loader = Path(__file__).with_name("load.py").read_text("utf-8")
    return [sys.executable, "-c", f"exec({loader!r}, dict(__name__=__name__))", str(folder)]


def _write_outline(obj: object, guide: Guide, met: Container[int], folder: Path) -> None:
    """Before any `__getstate__` has run. What the trial only stands in for is left out."""

    def is_compared(key: str, value: object) -> bool:
        if key.startswith("global ") and not (guide.serializer.by_value and id(value) in met):
            return False
        return not _is_left_out(value, guide) and type(value) not in guide.serializer.reducers

    with ignoring(Exception):  # The dump and the load are still worth trying.
        (folder / "outline").write_text(json.dumps(digests.outline(obj, is_compared)))


def _copy(obj: object, folder: Path) -> NoReturn:
    """The copies are kept until the exit, so that no `__del__` of theirs runs."""
    copies: dict[int, Any] = {}
    outcome = None
    try:
        copies[0] = copy.deepcopy(obj, copies)
    except Exception as error:
        parts = causes.being_copied(error)
        (folder / "stack").write_bytes(array.array("Q", [len(parts), *map(id, parts)]))
        copies[0], outcome = error, error_facts.facts_of(error)
    (folder / "outcome").write_text(json.dumps(outcome))
    if outcome is None:
        load.compare(copies[0], folder, digests.__file__)
    os._exit(0)


def run_in_the_job(obj: object, guide: Guide, met: Container[int], folder: Path, traced: bool) -> list[int] | None:
    """The descriptors that the loader needs, or None if the dump has failed."""
    obj, descriptors = obj.values() if type(obj) is Call else obj, list[int]()
    if not traced:
        _write_outline(obj, guide, met, folder)
    try:
        _dump(obj, guide, folder, traced, guide.serializer.trial_in_the_job(descriptors))
    except Exception as error:
        pass_on(error)
        (folder / "outcome").write_text(json.dumps(error_facts.facts_of(error)))
        return None
    return descriptors


def run_in_forked_child(obj: object, guide: Guide, met: Container[int], folder: Path, traced: bool) -> NoReturn:
    try:
        gc.disable()  # A finalizer of the job's garbage must not run twice.
        signal.set_wakeup_fd(-1)
        for number in signal.valid_signals():  # Nor must its handlers, when the whole process group is signalled.
            if callable(signal.getsignal(number)):
                signal.signal(number, signal.SIG_DFL)
        quiet = os.open(os.devnull, os.O_RDWR)
        for stream in range(3):
            os.dup2(quiet, stream)
        obj = obj.values() if type(obj) is Call else obj
        if not traced:
            _write_outline(obj, guide, met, folder)
        if not guide.serializer.leaves_the_process:
            _copy(obj, folder)
        if traced:
            sys.setrecursionlimit(max(sys.getrecursionlimit(), 8 * _DEEPEST))
        guide.serializer.prepare_trial()
        _dump(obj, guide, folder, traced, guide.serializer.context())
        if _is_forked(guide):
            load.load_and_exit(folder)
        os.execv(sys.executable, loader_command(folder))
    except BaseException as error:  # Ends the process.
        (folder / "outcome").write_text(json.dumps(error_facts.facts_of(error)))
    finally:
        os._exit(0)
