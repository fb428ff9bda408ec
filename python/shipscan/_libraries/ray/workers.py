"""Brings the comparison to the workers that run Ray's tasks on the driver's machine."""

from __future__ import annotations

import inspect
import sys
import types
from collections.abc import Callable
from typing import Any

from shipscan._compare.findings import Advice
from shipscan._compare.worker import Terms
from shipscan._hooks import crews, state
from shipscan._hooks.call_sites import call_site
from shipscan._hooks.patches import patch
from shipscan._hooks.shipment import call_of
from shipscan._hooks.workers import Worker
from shipscan._model import faults

_TICKET = "ray"
_ADVICE = Advice("pass the value as an argument, or set it again in the runtime_env's worker_process_setup_hook")

_crew: list[crews.Crew] = []
"""In the driver, while it is connected."""
_run_here: dict[types.CodeType, types.FunctionType] = {}


def _connect(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    with faults.contained(crews.WHAT):
        if crews.is_on() and kwargs.get("mode") == sys.modules["ray"].SCRIPT_MODE:
            _crew[:] = [crews.Crew("a Ray task", _ADVICE)]
            state.handed_down[_TICKET] = _crew[0].ticket(Terms(started_by="ray"))
    return original(*args, **kwargs)


def _export(original: Callable[..., Any], /, manager: Any, remote: Any, *args: Any, **kwargs: Any) -> Any:
    with faults.contained(crews.WHAT):
        if _crew and (survey := crews.survey_of(call_of(remote._function))).functions:
            _crew[0].send(survey, call_site(), to_several=True)
    return original(manager, remote, *args, **kwargs)


def _load(original: Callable[..., Any], /, manager: Any, job: Any, descriptor: Any, *args: Any, **kwargs: Any) -> Any:
    """Ray asks once for each function. It is wrapped only if it has a generator to watch."""
    info = original(manager, job, descriptor, *args, **kwargs)
    with faults.contained(crews.WHAT):
        if _TICKET in state.handed_down and not descriptor.class_name:
            function, worker = info.function, Worker(state.handed_down[_TICKET], _run_here)
            worker.begin(lambda: call_of(function))
            is_plain = not (inspect.isgeneratorfunction(function) or inspect.iscoroutinefunction(function))
            if worker.is_watching() and is_plain:
                return info._replace(function=worker.around(function, worker.item_done))
    return info


def attach_to_worker(module: Any) -> None:
    patch(module, "connect", _connect)


def attach_to_functions(module: Any) -> None:
    patch(module.FunctionActorManager, "export", _export)
    patch(module.FunctionActorManager, "get_execution_info", _load)
