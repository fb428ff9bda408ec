"""Brings the comparison to Ray's workers on the driver's machine."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable
from typing import Any

from shipscan._compare.findings import Advice
from shipscan._compare.worker import History, Terms
from shipscan._hooks import crews, state
from shipscan._hooks.call_sites import call_site
from shipscan._hooks.patches import patch
from shipscan._hooks.shipment import call_of
from shipscan._hooks.workers import Worker
from shipscan._model import faults
from shipscan._model.call import Call
from shipscan._model.classes import own_attributes, short_name
from shipscan._model.kinds import Kinds
from shipscan._source.members import functions_of, own_classes

_TICKET = "ray"
_ADVICE = Advice("pass the value as an argument, or set it again in the runtime_env's worker_process_setup_hook")

_crew: list[crews.Crew] = []
"""In the driver, while it is connected."""
_history = History()


def _connect(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    with faults.contained(crews.WHAT):
        if crews.is_on() and kwargs.get("mode") == sys.modules["ray"].SCRIPT_MODE:
            _crew[:] = [crews.Crew("Ray's workers", _ADVICE)]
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
            function, worker = info.function, Worker(state.handed_down[_TICKET], _history)
            worker.begin(lambda: call_of(function))
            is_plain = not (inspect.isgeneratorfunction(function) or inspect.iscoroutinefunction(function))
            if worker.is_watching() and is_plain:
                return info._replace(function=worker.around(function, worker.item_done))
    return info


def _actor(modified: Any) -> Call:
    """Any of its methods may be called."""
    cls = modified.__ray_actor_class__
    members = (item for base in own_classes(cls, Kinds(state.ownership())) for item in own_attributes(base).items())
    return Call(short_name(cls), type, [(name, each) for name, member in members for each in functions_of(member)], cls)


def _export_actor(original: Callable[..., Any], /, manager: Any, modified: Any, *args: Any, **kwargs: Any) -> Any:
    with faults.contained(crews.WHAT):
        if _crew and (survey := crews.survey_of(_actor(modified))).functions:
            _crew[0].send(survey, call_site())
    return original(manager, modified, *args, **kwargs)


def _load_actor(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    modified = original(*args, **kwargs)
    with faults.contained(crews.WHAT):
        if _TICKET in state.handed_down and hasattr(modified, "__ray_actor_class__"):  # Not if it has failed to load.
            Worker(state.handed_down[_TICKET]).begin(lambda: _actor(modified))
    return modified


def attach_to_worker(module: Any) -> None:
    patch(module, "connect", _connect)


def attach_to_functions(module: Any) -> None:
    patch(module.FunctionActorManager, "export", _export)
    patch(module.FunctionActorManager, "get_execution_info", _load)
    patch(module.FunctionActorManager, "export_actor_class", _export_actor)
    patch(module.FunctionActorManager, "load_actor_class", _load_actor)
