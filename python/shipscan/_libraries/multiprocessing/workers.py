"""Brings the comparison to processes, pools and executors. Each worker gets its ticket on its `Process`."""

from __future__ import annotations

import functools
import time
import types
import weakref
from collections.abc import Callable, Hashable
from typing import Any

from shipscan._compare.findings import Advice
from shipscan._compare.worker import Terms
from shipscan._hooks import crews
from shipscan._hooks.call_sites import call_site, in_place
from shipscan._hooks.crews import TICKET, Crew
from shipscan._hooks.patches import patch
from shipscan._hooks.shipment import call_of
from shipscan._hooks.workers import Worker, is_due, tap
from shipscan._libraries.multiprocessing.processes import call_in, start_method
from shipscan._model import faults
from shipscan._model.call import Call
from shipscan._model.classes import full_name, short_name

Task = tuple[Any, Any, Any]
"""A function, its arguments and its keywords."""

_IN_POOL = Advice("set it again in the pool's initializer, or pass it as an argument")
_IN_PROCESS = Advice(
    for_generator="give each process a seed of its own, and make the generator from it there",
    for_librarys_generator="give each process a seed of its own, and seed the generator with it there",
)

unwrappers: dict[str, Callable[[Any], Task]] = {}
"""For a class of callables that hold a batch of the user's tasks: the first of them."""
loops: dict[str, Callable[[Worker, Any], None]] = {}
"""For the function that a framework's workers run: takes the worker and its `Process`, before that function starts."""

_pools: dict[int, Crew] = {}
"""By the id of the queue of tasks."""
_siblings: dict[Hashable, tuple[Crew, Callable[[], Any]]] = {}
"""For a call site, with the last process that it has started."""
_pace = crews.Pace()


def _name_of(function: Any) -> str:
    return f"{function.__module__}.{function.__name__}" if type(function) is types.FunctionType else ""


def _unwrapped(function: Any, args: Any, kwargs: Any) -> Task:
    """A chunk stands for its first item."""
    if type(function) is types.FunctionType:
        if function.__name__ in ("mapstar", "starmapstar") and function.__module__.endswith(".pool"):
            inner, items = args[0]
            return inner, (items[:1] if function.__name__ == "mapstar" else items[0]), None
    elif type(function) is functools.partial:
        if _name_of(function.func).endswith("._process_chunk"):
            return function.args[0], args[0][0], None
    elif unwrap := unwrappers.get(full_name(type(function))):
        return _unwrapped(*unwrap(function))
    return function, args, kwargs


def _code_of(function: Any) -> int:
    while type(function) in (functools.partial, types.MethodType):
        function = function.func if type(function) is functools.partial else function.__func__
    return id(function.__code__ if type(function) is types.FunctionType else type(function))


def _call(task: Task) -> Call:
    return call_of(task[0], in_place(task[1]), task[2])


def _crew_of(queue: object) -> Crew:
    if id(queue) not in _pools:
        _pools[id(queue)] = Crew("a pool's workers", _IN_POOL)
        weakref.finalize(queue, _pools.pop, id(queue), None)
    return _pools[id(queue)]


def _send(queue: object, function: Any, *arguments: tuple[Any, Any]) -> None:
    """With the arguments of its first tasks. If there are none, the function goes to any number."""
    crew, code = _crew_of(queue), _code_of(function)
    if code not in crew.is_compared:  # A job may make a new pool for each small step.
        crew.is_compared[code] = _pace.is_due(code)
    if crew.is_compared[code] and crew.pace.is_due(code):
        began, site = time.monotonic(), call_site()
        for args, kwargs in arguments or [((), None)]:
            crew.send(crews.survey_of(_call((function, args, kwargs))), site, to_several=not arguments)
        crew.pace.spent(began)
        _pace.spent(began)


def _has_processes(pool: Any) -> bool:
    return crews.is_on() and short_name(type(pool._inqueue)) != "Queue" and hasattr(pool._inqueue, "_reader")


def _applied(original: Callable[..., Any], /, pool: Any, *args: Any, **kwargs: Any) -> Any:
    with faults.contained(crews.WHAT):
        given = {**dict(zip(("func", "args", "kwds"), args, strict=False)), **kwargs}
        if "func" in given and _has_processes(pool):
            task = _unwrapped(given["func"], given.get("args"), given.get("kwds"))
            _send(pool._inqueue, task[0], task[1:])
    return original(pool, *args, **kwargs)


def _mapped(original: Callable[..., Any], /, pool: Any, *args: Any, **kwargs: Any) -> Any:
    with faults.contained(crews.WHAT):
        given = {**dict(zip(("func", "iterable", "mapper"), args, strict=False)), **kwargs}
        if "func" in given and _has_processes(pool):
            is_spread = getattr(given.get("mapper"), "__name__", "") == "starmapstar"
            items = [(each if is_spread else (each,), None) for each in in_place(given.get("iterable"))[:2]]
            _send(pool._inqueue, given["func"], *items)
    return original(pool, *args, **kwargs)


def _submitted(original: Callable[..., Any], /, executor: Any, *args: Any, **kwargs: Any) -> Any:
    with faults.contained(crews.WHAT):
        if args and crews.is_on() and executor._call_queue is not None:
            task = _unwrapped(args[0], args[1:], kwargs)
            _send(executor._call_queue, task[0], task[1:])
    return original(executor, *args, **kwargs)


def _in_pool(task_in: Callable[[Any], Task], worker: Worker, process: Any) -> None:
    incoming, outgoing, initializer, arguments = process._args[:4]
    counts: dict[int, int] = {}
    posts = 0

    def on_item(item: Any) -> None:
        nonlocal posts
        with faults.contained(crews.WHAT):
            if item is None:
                return
            if worker.board.has_grown() and posts != (posts := len(worker.board.rows("sent"))):
                counts.clear()
            if not posts:
                return
            task = _unwrapped(*task_in(item))
            code = _code_of(task[0])
            counts[code] = count = counts.get(code, 0) + 1
            if is_due(count):
                worker.begin(lambda: _call(task))

    if initializer is not None:
        worker.note_run(call_of(initializer, in_place(arguments)))
    tap(incoming, on_item, outgoing, worker.end)


_in_executor = functools.partial(_in_pool, lambda item: (item.fn, item.args, item.kwargs))
_POOL_LOOPS = {
    **dict.fromkeys(
        ("multiprocessing.pool.worker", "multiprocess.pool.worker"), functools.partial(_in_pool, lambda item: item[2:])
    ),
    "concurrent.futures.process._process_worker": _in_executor,
    "joblib.externals.loky.process_executor._process_worker": _in_executor,
}
loops.update(_POOL_LOOPS)


def _ticket_for(process: Any) -> list[Any] | None:
    target = getattr(process, "_target", None)
    is_forked = (getattr(process, "_start_method", None) or start_method()) == "fork"
    if _name_of(target) in _POOL_LOOPS:
        return _crew_of(process._args[0]).ticket(Terms(), is_forked)
    if crews.starting.crew and _name_of(target) in loops:
        return crews.starting.crew.ticket(crews.starting.terms, is_forked)
    site = call_site()
    if (call := call_in(process)) is None or not _pace.is_due((site, _code_of(call.function))):
        return None
    began = time.monotonic()
    crew, last = _siblings.get(site, (None, None))
    earlier = last and last()
    if crew is None or earlier is None or earlier.returncode is not None:  # The last one has been waited for.
        crew = Crew("a new process", _IN_PROCESS)
    _siblings[site] = crew, lambda: getattr(reference(), "_popen", None)
    reference = weakref.ref(process)
    terms = crew.launch(crews.survey_of(call), site, is_forked)
    _pace.spent(began)
    return crew.ticket(terms, is_forked)


def _start(original: Callable[..., Any], /, process: Any, *args: Any, **kwargs: Any) -> Any:
    with faults.contained(crews.WHAT):
        if crews.is_on() and (ticket := _ticket_for(process)):
            vars(process)[TICKET] = ticket
    try:
        return original(process, *args, **kwargs)
    finally:
        vars(process).pop(TICKET, None)


def _bootstrap(original: Callable[..., Any], /, process: Any, *args: Any, **kwargs: Any) -> Any:
    """In the child. Its locks are renewed before `run`, so nothing is looked at until then."""
    with faults.contained(crews.WHAT):
        crews.starting.crew = None
        _pools.clear()
        _siblings.clear()
        if ticket := vars(process).pop(TICKET, None):
            worker, run = Worker(ticket), process.run

            def run_watched() -> None:
                vars(process).pop("run", None)
                with faults.contained(crews.WHAT):
                    if prepare := loops.get(_name_of(getattr(process, "_target", None))):
                        prepare(worker, process)
                    elif call := call_in(process):
                        begin_alone(worker, call)
                        del call
                worker.around(run, worker.end)()

            vars(process)["run"] = run_watched
    return original(process, *args, **kwargs)


on_weights: list[Callable[[Worker], None]] = []
"""Each arranges for `item_done` to be called as the worker trains."""


def begin_alone(worker: Worker, call: Call) -> None:
    """For a process whose whole life is one call."""
    worker.begin(lambda: call)
    for arrange in on_weights if worker.has_weights() else ():
        arrange(worker)


def attach_to_process(module: Any) -> None:
    patch(module.BaseProcess, "start", _start)
    patch(module.BaseProcess, "_bootstrap", _bootstrap)


def attach_to_pool(module: Any) -> None:
    patch(module.Pool, "apply_async", _applied)
    for name in ("_map_async", "imap", "imap_unordered"):
        patch(module.Pool, name, _mapped)


def attach_to_executor(module: Any) -> None:
    patch(module.ProcessPoolExecutor, "submit", _submitted)
