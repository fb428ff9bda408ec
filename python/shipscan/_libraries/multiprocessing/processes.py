"""`multiprocessing.Process`, and what all of multiprocessing's users share."""

from __future__ import annotations

import os
import sys
import traceback
import weakref
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any

from shipscan._fork.snapshot import Snapshot
from shipscan._hooks import children, main_guard, reporting, state, uncaught
from shipscan._hooks.call_sites import outline
from shipscan._hooks.patches import patch
from shipscan._hooks.ship_point import ShipPoint
from shipscan._hooks.shipment import Shipment, call_of
from shipscan._model import faults
from shipscan._model.call import Call
from shipscan._model.classes import short_name
from shipscan._model.table import table
from shipscan._receiver import Receiver
from shipscan._report import Report

# By the id of each forked process. A user's subclass of `Process` need not be hashable.
_at_fork: dict[int, Snapshot] = {}


def start_method(context: Any = None) -> str:
    """Asking in the usual way would fix the default for good."""
    package = sys.modules["multiprocessing"]
    return (context or package).get_start_method(allow_none=True) or package.get_all_start_methods()[0]  # type: ignore[no-any-return]


def receiver_by(method: Any) -> Receiver:
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return Receiver(gpus=0 if hidden else None, start_method=method)


def at_start(call: Call, destination: str, method: str, *run_there: object, large_help: str = "") -> Iterator[Shipment]:
    """What a process gets as it starts. `run_there` is the code that it will run."""
    if method == "fork":
        yield Shipment(call, f"{destination} (forked)", None, Receiver(start_method="fork"), runs=run_there)
    elif method in ("spawn", "forkserver"):
        yield Shipment(
            call,
            f"{destination} (start method {method})",
            "forking",
            receiver_by(method),
            spawning=True,
            large_help=large_help,
            gpu_help="leave that GPU in CUDA_VISIBLE_DEVICES",
        )


def snapshot_of(workers: Iterable[object]) -> Snapshot:
    """For the last of these to be forked. If that was before the hooks came, nothing is known to have been started."""
    known = [_at_fork[id(each)] for each in workers if id(each) in _at_fork]
    return known[-1] if known else Snapshot.now()._replace(devices=[])


def _note_fork(original: Callable[..., Any], /, process: Any, *args: Any, **kwargs: Any) -> Any:
    with faults.contained("note a fork"):
        if (getattr(process, "_start_method", None) or start_method()) == "fork":
            weakref.finalize(process, _at_fork.pop, id(process), None)
            _at_fork[id(process)] = Snapshot.now()
    return original(process, *args, **kwargs)


def _is_a_frameworks(target: object) -> bool:
    """Then that framework's own hook has looked at what the process gets."""
    module = str(getattr(target, "__module__", ""))
    file = getattr(sys.modules.get(module), "__file__", None)
    return module.partition(".")[0] in table().frameworks and (not file or state.ownership().is_library(file))


def call_in(process: Any) -> Call | None:
    """What it will run, unless that is a framework's loop."""
    target = getattr(process, "_target", None)
    if not state.ownership().origin(type(process))[1]:
        return Call(short_name(type(process)), type(process), (), process)
    return None if target is None or _is_a_frameworks(target) else call_of(target, process._args, process._kwargs)


def _shipments(process: Any) -> Iterator[Shipment]:
    method = getattr(process, "_start_method", None) or start_method()
    target = getattr(process, "_target", None)
    if (call := call_in(process)) is None:
        return
    if method == "fork" and "socket" in sys.modules:  # A socket among the arguments is handed over on purpose.
        call.parts = [part for part in call.parts if not issubclass(type(part[1]), sys.modules["socket"].socket)]
    yield from at_start(call, "a new process", method, target, process)


def _key(process: Any) -> Hashable:
    fields = vars(process)
    return id(type(process)), outline(fields.get("_target"), fields.get("_args"), fields.get("_kwargs"))


def _bootstrap(original: Callable[..., Any], /, process: Any, *args: Any, **kwargs: Any) -> Any:
    """In the child. It prints the traceback of `run` by itself."""
    with faults.contained("watch a process"):
        run = uncaught.annotating(process.run)

        def run_once() -> None:
            vars(process).pop("run", None)
            run()

        vars(process)["run"] = run_once
    return original(process, *args, **kwargs)


def explain_children(module: Any) -> None:
    patch(module.BaseProcess, "_bootstrap", _bootstrap)


def attach(module: Any) -> None:
    patch(module.BaseProcess, "start", _note_fork)
    ShipPoint(_shipments, _key).attach(module.BaseProcess, "start")
    explain_children(module)


def _check_guard(original: Callable[..., Any], /) -> None:
    """It raises in a worker that is still importing the script."""
    try:
        original()
    except RuntimeError as error:
        with faults.contained("explain a failure"):
            frames = traceback.walk_stack(sys._getframe())
            site = [
                (each.f_code.co_filename, line)
                for each, line in frames
                if each.f_globals.get("__name__") == "__mp_main__"
            ][-1]
            if (report := Report(main_guard.missing_at(site))).findings:
                reporting.attach(error, reporting.Verdict(report, "", site))
        raise


def attach_to_spawn(module: Any) -> None:
    patch(module, "get_preparation_data", children.add_to_preparation)
    patch(module, "_check_not_importing_main", _check_guard)
