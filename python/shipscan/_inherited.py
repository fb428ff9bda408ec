"""What a forked process inherits and cannot use. Nothing is serialized, so no reducer runs and none hides a member."""

from __future__ import annotations

import collections
import contextlib
import dis
import itertools
import re
import socket
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any

from shipscan._call import Call
from shipscan._kinds import MISSING, Kinds, bases_of, is_library_file, lookup, own_attributes
from shipscan._names import Namer, stored_attributes
from shipscan._walker import Edge, Label, Problem

Way = Edge | tuple[int, str] | None
Placed = tuple[list[tuple[Edge | tuple[int, str], Label]], Problem]

_LEAVES = {type(None), bool, int, float, complex, str, bytes, bytearray, types.ModuleType}
_SEQUENCES: Any = (list, tuple, set, frozenset, collections.deque)
_WRAPPERS = (types.CellType, types.MethodType, classmethod, staticmethod, property)
_RUN_ONLY_IN_PARENT = ("__init__", "__new__", "__post_init__", "__len__", "__del__", "__getstate__", "__setstate__")
_RECONNECT_BY_THEMSELVES = ("redis.", "pymongo.")
_SAMPLED_ELEMENTS = 100
_SAMPLED_OBJECTS = 10_000
_LAZILY = "in each worker, on first use, and leave none open in the parent"


def _is_connected(sock: socket.socket) -> bool:
    """Listening and datagram sockets are shared without harm."""
    return sock.type == socket.SOCK_STREAM and socket.socket.getpeername(sock) is not None


_DATABASE = "a database connection", f"connect {_LAZILY}"
# For each class: whether an instance is open (an exception means no), what it is, and the fix.
_HANDLES: dict[str, tuple[Callable[[Any], bool], str, str]] = {
    "h5py._hl.base.HLObject": (lambda node: node.id.valid, "an open HDF5 file", f"open the file {_LAZILY}"),
    "sqlite3.Connection": (lambda connection: connection.total_changes >= 0, *_DATABASE),
    "sqlite3.Cursor": (lambda cursor: cursor.connection.total_changes >= 0, *_DATABASE),
    "psycopg2.extensions.connection": (lambda connection: not connection.closed, *_DATABASE),
    "psycopg.Connection": (lambda connection: not connection.closed, *_DATABASE),
    "socket.socket": (_is_connected, "a connected socket", f"connect {_LAZILY}"),
}


def _elements(container: Any) -> Iterator[tuple[object, Way]]:
    if issubclass(type(container), dict):
        return ((value, (i, key if type(key) is str else "")) for i, (key, value) in enumerate(dict.items(container)))
    base = next((base for base in _SEQUENCES if issubclass(type(container), base)), None)
    return ((value, (i, "")) for i, value in enumerate(base.__iter__(container) if base else ()))


def _is_method(step: dis.Instruction) -> bool:
    """Whether it looks up an attribute that is about to be called, unlike `options.cuda`."""
    if sys.version_info < (3, 12):
        return step.opname == "LOAD_METHOD"
    return step.opname == "LOAD_ATTR" and bool((step.arg or 0) & 1)


def calls_for_gpu(function: object) -> bool:
    """Whether the user's function, or a data set's way of making an item, says `.cuda()` or names a CUDA device."""
    if type(function) is types.MethodType:
        function = function.__func__
    if type(function) is not types.FunctionType:
        methods = (lookup(type(function), name) for name in ("__getitem__", "__iter__", "__call__", "run"))
        return any(type(method) is types.FunctionType and calls_for_gpu(method) for method in methods)
    code = function.__code__
    if is_library_file(code.co_filename) or "cpu" in code.co_consts:  # It may well choose between the two.
        return False
    if any(type(each) is str and re.fullmatch(r"cuda(:\d*)?", each) for each in code.co_consts):
        return True
    return any(_is_method(step) and step.argval == "cuda" for step in dis.get_instructions(code))


class Search:
    """Goes through the user's objects, breadth first. It keeps the labels and edges of its results alive."""

    def __init__(self, sampled: bool) -> None:
        self._most_elements = _SAMPLED_ELEMENTS if sampled else None
        self._most_objects = _SAMPLED_OBJECTS if sampled else sys.maxsize
        self.kind_of = Kinds().of
        self._namer = Namer(self.kind_of)
        cuda = sys.modules.get("torch.cuda")
        self._after_cuda = bool(cuda and cuda.is_initialized())

    def problems(self, root: object, needs_gpu: bool) -> list[Placed]:
        found: list[Placed] = []
        seen = {id(root): root}
        queue: collections.deque[tuple[object, Any]] = collections.deque([(root, None)])  # Each with its trail.
        while queue:
            obj, trail = queue.popleft()
            if problem := self._problem(obj):
                found.append((self._path(trail), problem))
                continue
            with contextlib.suppress(RuntimeError):  # Another thread has changed a container.
                for value, way in self._parts(obj):
                    if type(value) not in _LEAVES and id(value) not in seen and len(seen) < self._most_objects:
                        seen[id(value)] = value
                        queue.append((value, (trail, way, value)))
        if needs_gpu and self._after_cuda:
            help_text = 'use the "spawn" start method, or start the workers before the first CUDA call'
            found.append(([], Problem("fork-after-cuda", help=help_text)))
        return found

    def _path(self, trail: Any) -> list[tuple[Edge | tuple[int, str], Label]]:
        path = []
        while trail:
            trail, way, value = trail
            if way is not None:
                value = value.cell_contents if type(value) is types.CellType else value
                path.append((way, self.kind_of(type(value)).label))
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
        elif kind.cls is types.FunctionType and is_library_file(obj.__code__.co_filename):
            yield vars(obj).get("__wrapped__"), None
        elif kind.cls is types.FunctionType or kind.cls in _WRAPPERS or "functools.partial" in kind.lineage:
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
        kind = self.kind_of(type(obj))
        if self._after_cuda and kind.is_torch_data:
            from shipscan._libraries.torch import cuda_device

            if device := cuda_device(obj):
                help_text = 'keep it on the CPU and move it after the fork, or use the "spawn" start method'
                return Problem("fork-after-cuda", "a forked process cannot use CUDA data", help_text, f"on {device}")
        handle = self._open_handle(obj)
        is_client = kind.advice and kind.advice.code == "connection"
        if not handle and is_client and not any(name.startswith(_RECONNECT_BY_THEMSELVES) for name in kind.lineage):
            handle = self._pooled_handle(obj)
        return handle and Problem("fork-shared-handle", f"forked workers would share {handle[0]}", handle[1])

    def _open_handle(self, obj: object) -> tuple[str, str] | None:
        row = next((_HANDLES[name] for name in self.kind_of(type(obj)).lineage if name in _HANDLES), None)
        with contextlib.suppress(Exception):
            if row and row[0](obj):
                return row[1:]
        return None

    def _pooled_handle(self, client: object) -> tuple[str, str] | None:
        """A client is harmless until it has connected. Containers of containers in it are its tables, not its pool."""
        seen = {id(client)}
        for obj in itertools.islice(queue := [client], _SAMPLED_OBJECTS // 4):
            if handle := self._open_handle(obj):
                return handle[0], f"create the client {_LAZILY}"
            parts = [value for _, value in stored_attributes(obj, self.kind_of(type(obj)))]
            with contextlib.suppress(RuntimeError):
                elements = itertools.islice(_elements(obj), _SAMPLED_ELEMENTS)
                parts += [value for value, _ in elements if not issubclass(type(value), (dict, list))]
            for part in parts:
                if type(part) not in _LEAVES and id(part) not in seen and not issubclass(type(part), type):
                    seen.add(id(part))
                    queue.append(part)
        return None
