"""`concurrent.futures.ProcessPoolExecutor`."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any

from shipscan._hooks.call_sites import outline
from shipscan._hooks.patches import patch
from shipscan._hooks.resends import Tasks
from shipscan._hooks.ship_point import ShipPoint, explain
from shipscan._hooks.shipment import Shipment, call_of
from shipscan._libraries.multiprocessing import results
from shipscan._libraries.multiprocessing.pools import initializer_shipments, task_shipments
from shipscan._libraries.multiprocessing.processes import start_method
from shipscan._model import faults
from shipscan._model.call import Call

_EXECUTOR = "an executor's workers"


def _is_chunk(function: Any) -> bool:
    """Whether `map` has made the task."""
    chunked = sys.modules["concurrent.futures.process"]._process_chunk
    return type(function) is functools.partial and function.func is chunked


def _task(
    function: Any, args: Any, kwargs: Any, method: str | None, workers: Sequence[object] = ()
) -> Iterator[Shipment]:
    if _is_chunk(function):
        items = [each[0] if len(each) == 1 else each for each in args[0]]
        return task_shipments(call_of(function.args[0]), method, _EXECUTOR, items, workers)
    return task_shipments(call_of(function, args, kwargs), method, _EXECUTOR, (), workers)


def _first_of_chunk(executor: Any, function: Any, /, *args: Any, **_: Any) -> Call | None:
    return call_of(function.args[0], args[0][0]) if _is_chunk(function) else None


def _submitted(executor: Any, function: Any, /, *args: Any, **kwargs: Any) -> Iterator[Shipment]:
    method = start_method(executor._mp_context)
    workers = list((executor._processes or {}).values())
    yield from _task(function, args, kwargs, method, workers)
    if (initializer := executor._initializer) is not None and not (workers and method == "fork"):
        yield from initializer_shipments(initializer, executor._initargs, _EXECUTOR, method)


def _key(executor: Any, function: Any, /, *args: Any, **kwargs: Any) -> Hashable:
    return id(type(executor._mp_context)), outline(function, args, kwargs)


def explain_feeder_errors(queue_class: Any, shipments: Callable[[Any], Iterable[Shipment]]) -> None:
    """For an executor's call queue, whose thread pickles each task and hands a failure to the task's future."""

    def on_error(original: Callable[..., Any], /, queue: Any, error: BaseException, task: Any) -> Any:
        with faults.contained("explain a failed task"):
            if work := queue.pending_work_items.get(getattr(task, "work_id", None)):
                future = work.future

                def set_exception(raised: BaseException) -> None:
                    del future.set_exception
                    explain(raised, lambda: shipments(task))  # Before anyone who waits can see it.
                    future.set_exception(raised)

                future.set_exception = set_exception
        return original(queue, error, task)

    patch(queue_class, "_on_queue_feeder_error", on_error)


def attach(module: Any) -> None:
    tasks = Tasks(workers=lambda executor, /, *_, **__: executor._max_workers, call=_first_of_chunk)
    ShipPoint(_submitted, _key, tasks=tasks).attach(module.ProcessPoolExecutor, "submit")
    results.explain_raised(module._ExceptionWithTraceback)
    explain_feeder_errors(module._SafeQueue, lambda task: _task(task.fn, task.args, task.kwargs, None))
