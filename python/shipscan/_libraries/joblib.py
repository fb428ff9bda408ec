"""joblib's process backends. They pickle with loky's table, and hand large arrays over as memory-mapped files."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Hashable, Iterator
from typing import Any

from shipscan._hooks import children
from shipscan._hooks.call_sites import outline
from shipscan._hooks.patches import patch
from shipscan._hooks.resends import Tasks
from shipscan._hooks.ship_point import ShipPoint, explain
from shipscan._hooks.shipment import Shipment, call_of
from shipscan._imports import importing
from shipscan._libraries.multiprocessing import pools, results, workers
from shipscan._libraries.multiprocessing.futures import explain_feeder_errors
from shipscan._libraries.multiprocessing.processes import receiver_by, start_method
from shipscan._model.in_source import DEFAULT, UNTOLD, InSource, Ships, Way, Written
from shipscan._model.rules import Library

_LOKY = "joblib.externals.loky"
_LARGE_HELP = "it is sent again with every batch: keep it in a numpy array, which joblib maps, or load it in the task"


def _reducers(max_nbytes: float | None) -> dict[type, Any]:
    with importing():
        from multiprocessing import connection, reduction

    table = reduction.ForkingPickler._extra_reducers  # type: ignore[attr-defined]
    reducers = {cls: table[cls] for cls in (connection.Connection, sys.modules["socket"].socket)}
    if numpy := sys.modules.get("numpy"):

        def reduce(array: Any) -> Any:
            large = max_nbytes is not None and array.nbytes > max_nbytes and not array.dtype.hasobject
            mapped = large or isinstance(array, numpy.memmap) or isinstance(array.base, numpy.memmap)
            return (numpy.empty, (array.shape, array.dtype)) if mapped else array.__reduce_ex__(5)

        reducers |= {numpy.ndarray: reduce, numpy.memmap: reduce}
    return reducers


def _batch(batch: Any, serializer: str, max_nbytes: float | None, method: str | None = None) -> Iterator[Shipment]:
    for function, args, kwargs in getattr(batch, "items", ()):
        yield Shipment(
            call_of(function, args, kwargs),
            "joblib's workers",
            serializer,
            receiver_by(method),
            large_help=_LARGE_HELP,
            reducers=_reducers(max_nbytes),
        )


def _loky_batch(batch: Any, max_nbytes: float | None) -> Iterator[Shipment]:
    serializer = sys.modules[f"{_LOKY}.backend.reduction"].get_loky_pickler_name()
    if serializer in ("cloudpickle", "pickle", "dill"):
        yield from _batch(batch, serializer, max_nbytes)


def _max_nbytes(backend: Any) -> Any:
    parallel = backend.parallel
    return (parallel._backend_args if hasattr(parallel, "_backend_args") else parallel._backend_kwargs)["max_nbytes"]


def _key(backend: Any, func: Any, *_: Any, **__: Any) -> Hashable:
    return outline(*func.items[0]) if func.items else None


def _attach(joblib: Any) -> None:
    backends = joblib._parallel_backends
    name = "submit" if hasattr(backends.LokyBackend, "submit") else "apply_async"

    def to_loky(backend: Any, func: Any, *_: Any, **__: Any) -> Iterator[Shipment]:
        return _loky_batch(func, _max_nbytes(backend))

    def to_pool(backend: Any, func: Any, *_: Any, **__: Any) -> Iterator[Shipment]:
        return _batch(func, "pickle", _max_nbytes(backend), start_method(backend._pool._ctx))

    def dump(original: Callable[..., Any], /, pickler: Any, task: Any) -> Any:
        try:
            return original(pickler, task)
        except Exception as error:
            if type(task) is tuple and len(task) == 5:  # The pool's function wraps the batch, or is called with it.
                explain(error, lambda: _batch(task[3][0] if task[3] else task[2].func, "pickle", 1e6))
            raise

    workers.attach_to_executor(sys.modules[f"{_LOKY}.process_executor"])
    tasks = Tasks(workers=lambda backend, *_, **__: backend.parallel._effective_n_jobs())
    ShipPoint(to_loky, _key, tasks=tasks).attach(backends.LokyBackend, name)
    ShipPoint(to_pool, _key, tasks=tasks).attach(backends.MultiprocessingBackend, name)
    patch(joblib.pool.CustomizablePickler, "dump", dump)
    explain_feeder_errors(sys.modules[f"{_LOKY}.process_executor"]._SafeQueue, lambda task: _loky_batch(task.fn, 1e6))
    patch(sys.modules[f"{_LOKY}.backend.spawn"], "get_preparation_data", children.add_to_preparation)
    patch(sys.modules[f"{_LOKY}.backend.queues"], "dumps", functools.partial(pools.dumps, "cloudpickle"))
    results.explain_raised(sys.modules[f"{_LOKY}.process_executor"]._ExceptionWithTraceback)


workers.unwrappers |= {
    "joblib.parallel.BatchedCalls": lambda batch: batch.items[0],
    "joblib._utils._TracebackCapturingWrapper": lambda wrapper: (wrapper.func, (), None),
}


def _way(call: Written) -> Way | None:
    parallel = call.receiver
    if not parallel or parallel.argument("n_jobs", 0) in (None, 1) or call.is_near("parallel_backend parallel_config"):
        return None
    if parallel.argument("prefer") in ("threads", UNTOLD) or parallel.argument("require"):
        return None
    backend = parallel.argument("backend", 1)
    if backend == "multiprocessing":
        return Way("pickle", DEFAULT)
    return Way("cloudpickle") if backend in (None, "loky") else None


_IN_SOURCE = InSource(
    ships=[
        Ships("joblib.Parallel.()", "joblib's workers", _way, "tasks", "tasks[]", starts_workers=True),
        Ships("joblib.dump", "a joblib file", Way("pickle"), "value", "value", root="value"),
    ],
    keepers="joblib.delayed joblib.delayed.()",
)

LIBRARY = Library("joblib loky", hooks={"joblib": _attach}, in_source=_IN_SOURCE)
