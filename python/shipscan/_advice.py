"""What a failure means for a given type, and what to do about it. A new type is one more name, or one more row."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from shipscan._walker import Problem


class Advice(NamedTuple):
    code: str
    """Used where the object itself refuses. Otherwise the causes inside it decide."""
    message: str
    help: str


_LAZILY = "create it inside the worker, or on first use, and drop it in __getstate__"

_ROWS: dict[str, Advice] = {
    "ssl.SSLContext _ssl._SSLContext ssl.SSLSocket ssl.SSLObject": Advice(
        "tls-context", "", "ship the certificate paths, and create the context on the worker"
    ),
    "botocore.client.BaseClient boto3.resources.base.ServiceResource boto3.session.Session": Advice(
        "connection", "an AWS client cannot leave its process", f"ship the bucket and region, not the client: {_LAZILY}"
    ),
    "http.client.HTTPConnection urllib3.poolmanager.PoolManager urllib3.connectionpool.ConnectionPool "
    "httpx.Client httpx.AsyncClient aiohttp.client.ClientSession requests.sessions.Session": Advice(
        "connection", "an HTTP client cannot leave its process", f"ship the URL, not the HTTP client: {_LAZILY}"
    ),
    "sqlite3.Connection sqlite3.Cursor sqlalchemy.engine.base.Engine sqlalchemy.engine.base.Connection "
    "sqlalchemy.orm.session.Session psycopg2.extensions.connection psycopg.Connection redis.client.Redis "
    "pymongo.synchronous.mongo_client.MongoClient": Advice(
        "connection",
        "a database connection cannot leave its process",
        "ship the database's URL or path, and connect inside the worker",
    ),
    "grpc.Channel grpc.UnaryUnaryMultiCallable grpc.UnaryStreamMultiCallable grpc._cython.cygrpc.Channel": Advice(
        "connection",
        "a gRPC channel cannot leave its process",
        "ship the target, and open the gRPC channel on the worker",
    ),
    "_socket.socket": Advice("socket", "", "ship the address, and connect on the worker"),
    "h5py._hl.base.HLObject": Advice(
        "file-handle",
        "an open HDF5 file cannot leave its process",
        "ship the path, and open the HDF5 file in each worker on first use",
    ),
    "_io._IOBase tempfile._TemporaryFileWrapper posix.ScandirIterator select.epoll": Advice(
        "file-handle", "", "ship the path and open it on the worker, or read what the task needs first"
    ),
    "mmap.mmap": Advice(
        "file-handle", "a memory map cannot leave its process", "ship the path, and map the file on the worker"
    ),
    "tensorboardX.writer.SummaryWriter torch.utils.tensorboard.writer.SummaryWriter": Advice(
        "file-handle", "", "ship the log folder, and create the writer on the worker that logs"
    ),
    "_thread.lock _thread.RLock threading.Condition threading.Event threading.Semaphore queue.Queue "
    "_queue.SimpleQueue": Advice(
        "lock", "a lock cannot leave its process", "drop it in __getstate__, and make a new one in __setstate__"
    ),
    "multiprocessing.synchronize.SemLock multiprocessing.synchronize.Event multiprocessing.synchronize.Condition "
    "multiprocessing.queues.Queue multiprocessing.queues.SimpleQueue "
    "multiprocessing.sharedctypes.SynchronizedBase": Advice(
        "lock",
        "this can reach another process only as it starts",
        "make it in the workers' own context and pass it as an argument of Process, or use a multiprocessing.Manager",
    ),
    "threading.Thread _thread._local _thread._ThreadHandle concurrent.futures._base.Executor "
    "concurrent.futures._base.Future multiprocessing.pool.Pool": Advice(
        "thread", "this belongs to threads of this process", _LAZILY
    ),
    "builtins.generator builtins.coroutine builtins.async_generator": Advice(
        "generator", "", "ship list(generator), or the function that makes it"
    ),
    "torch.Stream torch.Event torch._C._CudaStreamBase torch._C._CudaEventBase torch._C._CUDAGraph": Advice(
        "device-handle", "", "create the CUDA stream or event on the worker, after it has chosen its device"
    ),
    "torch.distributed.distributed_c10d.ProcessGroup torch._C._distributed_c10d.ProcessGroup "
    "torch._C._distributed_c10d.Backend": Advice(
        "connection",
        "a process group cannot leave its process",
        "ship the ranks, and call init_process_group() or new_group() on the worker",
    ),
    "builtins.module": Advice(
        "unpicklable", "a module cannot be pickled", "ship its name, and import it on the worker"
    ),
    "builtins.dict_keys builtins.dict_values builtins.dict_items": Advice(
        "unpicklable", "a view of a dict cannot be pickled", "store list(view) instead"
    ),
    "builtins.memoryview": Advice("unpicklable", "a memoryview cannot be pickled", "store bytes(view) instead"),
    "weakref.ReferenceType builtins.weakref weakref.ProxyType weakref.CallableProxyType": Advice(
        "unpicklable", "a weak reference cannot be pickled", "drop it in __getstate__, and restore it in __setstate__"
    ),
    "_ctypes._Pointer _ctypes.CFuncPtr ctypes.c_void_p ctypes.c_char_p ctypes.CDLL builtins.PyCapsule": Advice(
        "opaque-pointer", "a native pointer means nothing in another process", _LAZILY
    ),
}
_BY_NAME = {name: advice for names, advice in _ROWS.items() for name in names.split()}
_LONGEST_ERROR = 100


def for_lineage(lineage: Iterable[str]) -> Advice | None:
    return next((_BY_NAME[name] for name in lineage if name in _BY_NAME), None)


def summary(error: BaseException) -> str:
    """Cut short, since foreign text may hold values."""
    try:
        text = str(error).strip().partition("\n")[0].encode(errors="replace").decode()
    except Exception:
        text = ""
    text = text if len(text) <= _LONGEST_ERROR else text[:_LONGEST_ERROR] + "..."
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def for_error(error: BaseException, advice: Advice | None, own_code: bool) -> Problem:
    """`own_code`: the class has serialization code of its own."""
    if advice:
        return Problem(advice.code, advice.message, advice.help)
    if own_code:
        return Problem("reducer-raised", "", f"fix its __reduce__ or __getstate__, or {_LAZILY}", summary(error))
    return Problem("unpicklable", "", _LAZILY, summary(error))
