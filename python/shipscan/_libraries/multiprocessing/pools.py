"""`multiprocessing.Pool`, and what fails on its way through a queue or a pipe."""

from __future__ import annotations

import functools
import math
import sys
import types
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any

from shipscan._hooks import policy, state, uncaught
from shipscan._hooks.call_sites import call_site, in_place, outline
from shipscan._hooks.patches import patch
from shipscan._hooks.resends import Tasks
from shipscan._hooks.ship_point import ShipPoint, explain
from shipscan._hooks.shipment import Shipment, call_of
from shipscan._libraries.multiprocessing import results
from shipscan._libraries.multiprocessing.processes import at_start, receiver_by, snapshot_of, start_method
from shipscan._model import faults
from shipscan._model.call import Call
from shipscan._model.classes import full_name, lookup
from shipscan._model.serializer import Serializer
from shipscan._model.signals import ignoring

_POOL = "a pool's workers"
_LARGE_HELP = "it is sent again with every task: load it once in each worker, with the pool's initializer"
_SAMPLED_ITEMS = 32

watchers: list[Callable[[object, Any], None]] = []
"""Other libraries' hooks. Each is called with a message that has been pickled, and its bytes."""


def task_shipments(
    call: Call, method: str | None, destination: str, items: Sequence[Any] = (), workers: Sequence[object] = ()
) -> Iterator[Shipment]:
    """One task for a running worker. `items` is the data that a map spreads over such tasks.

    `workers` are the processes that will run it, unless they are yet to be started.
    """
    task = Shipment(call, destination, "forking", receiver_by(method), large_help=_LARGE_HELP)
    yield task
    if items:
        yield task._replace(call=Call(call.name, call.cls, [("items", items)]), on_purpose=True)
    function: Any = call.function
    while type(function) is functools.partial:
        function = function.func
    if method == "fork" and type(function) is types.FunctionType:  # It goes by name, and finds the parent's globals.
        for shipment in at_start(call_of(function), destination, method, function):
            yield shipment._replace(at_fork=snapshot_of(workers) if workers else None)


def initializer_shipments(initializer: Any, arguments: Any, destination: str, method: str) -> Iterator[Shipment]:
    """An initializer is the way to send something large only once."""
    sent = at_start(call_of(initializer, in_place(arguments)), destination, method, initializer)
    return (each._replace(on_purpose=True) for each in sent)


def has_own_queues(pool: Any, package: str) -> bool:
    """Unlike a pool of threads, or one with a pickler of its own."""
    return type(pool)._setup_queues is sys.modules[f"{package}.pool"].Pool._setup_queues


def _own_method(pool: Any) -> str | None:
    return start_method(pool._ctx) if has_own_queues(pool, "multiprocessing") else None


def _workers(pool: Any) -> Sequence[object]:
    return () if pool._maxtasksperchild else list(pool._pool)  # Otherwise they are forked again and again.


def _applied(pool: Any, func: Any, args: Any = (), kwds: Any = None, *_: Any, **__: Any) -> Iterator[Shipment]:
    if method := _own_method(pool):
        yield from task_shipments(call_of(func, in_place(args), kwds), method, _POOL, (), _workers(pool))


def _mapped(pool: Any, func: Any, iterable: Any, *_: Any, **__: Any) -> Iterator[Shipment]:
    if method := _own_method(pool):
        items = in_place(iterable)
        yield from task_shipments(
            call_of(func), method, _POOL, items if policy.current.foresees else items[:1], _workers(pool)
        )


def _applied_key(pool: Any, func: Any, args: Any = (), kwds: Any = None, *_: Any, **__: Any) -> Hashable:
    return id(type(pool)), outline(func, args, kwds)


def _mapped_key(pool: Any, func: Any, iterable: Any, *_: Any, **__: Any) -> Hashable:
    return id(type(pool)), outline(func, in_place(iterable)[:1])


def _initialized(pool: Any) -> Iterator[Shipment]:
    if (initializer := pool._initializer) is not None and (method := _own_method(pool)):
        yield from initializer_shipments(initializer, pool._initargs, _POOL, method)


def _initialized_key(pool: Any) -> Hashable:
    return id(type(pool)), outline(pool._initializer, pool._initargs)


def _size_of(pool: Any, *_: Any, **__: Any) -> int:
    return len(pool._pool)


def _lazy_chunks(pool: Any, func: Any, iterable: Any, chunksize: Any = 1, *_: Any, **__: Any) -> int | None:
    """None unless the length can be had without running the user's code."""
    if type(lookup(type(iterable), "__len__")) is types.WrapperDescriptorType and type(chunksize) in (int, type(None)):
        with ignoring(TypeError, OverflowError, ZeroDivisionError):
            chunksize = math.ceil(len(iterable) / (4 * len(pool._pool))) if chunksize is None else chunksize
            return max(math.ceil(len(iterable) / int(chunksize)), 0)
    return None


def _chunks(pool: Any, func: Any, iterable: Any, mapper: Any, chunksize: Any = None, *_: Any, **__: Any) -> int | None:
    return _lazy_chunks(pool, func, iterable, chunksize)


def _in_every_chunk(pool: Any, func: Any, iterable: Any, mapper: Any = None, *_: Any, **__: Any) -> Call | None:
    """With what the items have in common, as in `[(table, row) for row in rows]`."""
    items = in_place(iterable)
    rows = [*items[:2], *items[:: len(items) // _SAMPLED_ITEMS + 1], *items[-1:]]
    if not rows or any(type(row) not in (tuple, list) or len(row) > _SAMPLED_ITEMS for row in rows):
        return None
    shared = tuple(first if all(each is first for each in rest) else None for first, *rest in zip(*rows, strict=False))
    return call_of(func, shared if getattr(mapper, "__name__", "") == "starmapstar" else [shared])


APPLIED = Tasks(workers=_size_of)
MAPS = {
    "_map_async": Tasks(_chunks, _size_of, _in_every_chunk),
    **dict.fromkeys(("imap", "imap_unordered"), Tasks(_lazy_chunks, _size_of, _in_every_chunk)),
}


def _counted(tasks: Iterable[Any], count_task: Callable[[], None]) -> Iterator[Any]:
    for task in tasks:
        count_task()
        yield task


def _make_tasks(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    count_task, state.thread.count_task = state.thread.count_task, None
    tasks = original(*args, **kwargs)
    return _counted(tasks, count_task) if count_task else tasks


def count_tasks_as_they_go(module: Any) -> None:
    patch(module.Pool, "_guarded_task_generation", _make_tasks)


def attach(module: Any) -> None:
    ShipPoint(_initialized, _initialized_key, launches=False).attach(module.Pool, "_repopulate_pool")
    ShipPoint(_applied, _applied_key, tasks=APPLIED).attach(module.Pool, "apply_async")
    for name, tasks in MAPS.items():
        ShipPoint(_mapped, _mapped_key, tasks=tasks).attach(module.Pool, name)
    count_tasks_as_they_go(module)
    results.attach_to_pool(module)


def _queued(item: Any) -> Iterator[Shipment]:
    if full_name(type(item)) == "concurrent.futures.process._CallItem":
        return  # Its executor's hook explains it.
    if type(item) is tuple and len(item) == 5 and type(item[0]) is int and callable(item[2]) and type(item[4]) is dict:
        _, _, function, args, kwargs = item
        pool = sys.modules.get("multiprocessing.pool")
        if pool and (function is pool.mapstar or function is pool.starmapstar):
            yield from task_shipments(call_of(args[0][0]), None, _POOL, args[0][1])
        else:
            yield from task_shipments(call_of(function, in_place(args), kwargs), None, _POOL)
    else:
        yield Shipment(Call("item", type(item), (), item), "a queue or a pipe", "forking", on_purpose=True)


def _say_if_dropped(error: BaseException) -> None:
    """The thread of a queue says nothing of a failure once its process has begun to exit."""
    util, caller = sys.modules.get("multiprocessing.util"), sys._getframe(3)
    if util and util.is_exiting() and caller.f_code.co_name == "_feed" and "shipscan_report" in vars(error):
        faults.say(vars(error)["__notes__"][-1].strip())


def dumps(serializer: str | type[Serializer], original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Pools and queues pickle in a thread, long after the call that gave them the object."""
    obj = args[isinstance(args[0], type) and len(args) > 1] if args else kwargs.get("obj")
    try:
        payload = original(*args, **kwargs)
    except Exception as error:
        explain(error, lambda: results.returned(obj, serializer))
        if serializer == "forking":
            explain(error, lambda: _queued(obj), call_site())
            _say_if_dropped(error)
        elif isinstance(serializer, type):
            uncaught.annotate(error)
        raise
    results.after_dump(obj, serializer)
    for watch in watchers:
        watch(obj, payload)
    return payload


def attach_to_pickler(module: Any) -> None:
    patch(module.ForkingPickler, "dumps", functools.partial(dumps, "forking"))
