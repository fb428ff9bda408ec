"""The standard library's objects that belong to one process."""

from __future__ import annotations

import sys
import threading
from typing import Any

from shipscan._model import advice
from shipscan._model.advice import IN_EACH_WORKER, LAZILY
from shipscan._model.in_source import Written
from shipscan._model.rules import Handle, SharedByFork


def _is_connected(sock: Any) -> bool:
    """Listening and datagram sockets are shared without harm."""
    socket = sys.modules["_socket"]
    return sock.type == socket.SOCK_STREAM and socket.socket.getpeername(sock) is not None


def _takers_of(file: Written) -> str:
    """cloudpickle sends the text of a file that is open for reading, and dill opens any again."""
    mode = file.argument("mode", 1, "r") if file.name == "builtins.open" else "b"
    is_text = not isinstance(mode, str) or ("b" not in mode and not {"r", "+"}.isdisjoint(mode))
    return "dill" + " cloudpickle ray" * is_text


_BY_VALUE = "cloudpickle ray dill"
_CONNECTED = SharedByFork(_is_connected, "a connected socket", f"connect {IN_EACH_WORKER}")

HANDLES = [
    Handle(
        "ssl.SSLContext _ssl._SSLContext ssl.SSLSocket ssl.SSLObject",
        "tls-context",
        "ship the certificate paths, and create the context on the worker",
        made_by="ssl.create_default_context",
    ),
    advice.http_client("http.client.HTTPConnection", travels_with="*"),
    advice.database("sqlite3.Connection", "sqlite3.connect", lambda connection: connection.total_changes >= 0),
    advice.database("sqlite3.Cursor", "", lambda cursor: cursor.connection.total_changes >= 0),
    Handle(
        "_socket.socket",
        "socket",
        "ship the address, and connect on the worker",
        made_by="socket.socket socket.create_connection socket.create_server",
        after_fork=_CONNECTED,
        travels_with="forking joblib multiprocess",
    ),
    Handle(
        "_io._IOBase tempfile._TemporaryFileWrapper posix.ScandirIterator nt.ScandirIterator "
        "select.epoll select.kqueue",
        "file-handle",
        "ship the path and open it on the worker, or read what the task needs first",
        made_by="builtins.open gzip.open os.scandir tempfile.NamedTemporaryFile tempfile.TemporaryFile",
        is_as_new=lambda file: file.mode in ("a", "ab", "at") or (file.mode in ("r", "rb", "rt") and not file.tell()),
        travels_with=_takers_of,
    ),
    Handle("posix.DirEntry nt.DirEntry", "unpicklable", "store entry.path instead"),
    Handle(
        "mmap.mmap",
        "file-handle",
        "ship the path, and map the file on the worker",
        "a memory map cannot leave its process",
    ),
    Handle(
        "_thread.lock _thread.RLock threading.Condition threading.Event threading.Semaphore queue.Queue "
        "_queue.SimpleQueue",
        "lock",
        "the receiver needs one of its own",
        "a lock cannot leave its process",
        made_by="threading.Lock threading.RLock queue.SimpleQueue",
        travels_with="dill",
    ),
    Handle(
        "threading.Thread _thread._local _thread._ThreadHandle concurrent.futures._base.Executor "
        "concurrent.futures._base.Future multiprocessing.pool.Pool",
        "thread",
        LAZILY,
        "this belongs to threads of this process",
        made_by="threading.local concurrent.futures.ThreadPoolExecutor concurrent.futures.ProcessPoolExecutor "
        "multiprocessing.Pool",
        is_as_new=lambda held: not isinstance(held, threading.Thread),
        travels_with="dill",
    ),
    Handle(
        "builtins.generator builtins.coroutine builtins.async_generator",
        "generator",
        "ship list(generator), or the function that makes it",
    ),
    Handle(
        "builtins.module",
        "unpicklable",
        "ship its name, and import it on the worker",
        "a module cannot be pickled",
        has_own_fix=True,
        travels_with=_BY_VALUE,
    ),
    Handle(
        "builtins.dict_keys builtins.dict_values builtins.dict_items",
        "unpicklable",
        "store list(view) instead",
        "a view of a dict cannot be pickled",
        has_own_fix=True,
        travels_with=_BY_VALUE,
    ),
    Handle(
        "builtins.mappingproxy",
        "unpicklable",
        "store dict(mapping) instead",
        "a read-only view of a mapping cannot be pickled",
        has_own_fix=True,
        travels_with=_BY_VALUE,
    ),
    Handle(
        "re.Match",
        "unpicklable",
        "store match.groups() or match.groupdict() instead",
        "a match cannot be pickled",
        has_own_fix=True,
    ),
    Handle(
        "builtins.memoryview",
        "unpicklable",
        "store bytes(view) instead",
        "a memoryview cannot be pickled",
        has_own_fix=True,
        travels_with=_BY_VALUE,
    ),
    Handle(
        "weakref.ReferenceType builtins.weakref weakref.ProxyType weakref.CallableProxyType",
        "unpicklable",
        "ship the object itself, and refer to it weakly again once it has arrived",
        "a weak reference cannot be pickled",
        made_by="weakref.ref weakref.proxy",
        travels_with="dill",
    ),
    Handle(
        "_ctypes._Pointer _ctypes.CFuncPtr ctypes.c_void_p ctypes.c_char_p ctypes.CDLL builtins.PyCapsule",
        "opaque-pointer",
        LAZILY,
        "a native pointer means nothing in another process",
        made_by="ctypes.pointer",
        travels_with="*",
    ),
]
