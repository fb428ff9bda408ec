"""`multiprocessing.Pool`, and what fails on its way through a queue or a pipe."""

from __future__ import annotations

import functools
import sys
import types
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

from shipscan._hooks import policy, uncaught
from shipscan._hooks.call_sites import call_site, in_place, outline
from shipscan._hooks.patches import patch
from shipscan._hooks.ship_point import ShipPoint, explain
from shipscan._hooks.shipment import Shipment, call_of
from shipscan._libraries.multiprocessing import results
from shipscan._libraries.multiprocessing.processes import at_start, receiver_by, snapshot_of, start_method
from shipscan._model import faults
from shipscan._model.call import Call
from shipscan._model.classes import full_name
from shipscan._model.serializer import Serializer

_POOL = "a pool's workers"
_LARGE_HELP = "it is sent again with every task: load it once in each worker, with the pool's initializer"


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


def _start_only_threads(original: Callable[..., Any], /, ctx: Any, process: Any, *args: Any, **kwargs: Any) -> Any:
    is_real = process is sys.modules["multiprocessing.pool"].Pool.Process
    return None if is_real and policy.current.is_dry_run else original(ctx, process, *args, **kwargs)


def attach(module: Any) -> None:
    ShipPoint(_initialized, _initialized_key, launches=False).attach(module.Pool, "_repopulate_pool")
    ShipPoint(_applied, _applied_key).attach(module.Pool, "apply_async")
    for name in ("_map_async", "imap", "imap_unordered"):
        ShipPoint(_mapped, _mapped_key).attach(module.Pool, name)
    results.attach_to_pool(module)
    if policy.current.is_dry_run:
        patch(module.Pool, "_repopulate_pool_static", _start_only_threads)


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
    return payload


def attach_to_pickler(module: Any) -> None:
    patch(module.ForkingPickler, "dumps", functools.partial(dumps, "forking"))
