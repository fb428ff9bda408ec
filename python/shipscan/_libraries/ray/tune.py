"""Ray Tune, which makes an actor class of the trainable."""

from __future__ import annotations

import types
from collections.abc import Hashable, Iterator
from typing import Any

from shipscan._hooks.call_sites import outline
from shipscan._hooks.ship_point import ShipPoint
from shipscan._hooks.shipment import Shipment, call_of
from shipscan._libraries.ray import train
from shipscan._libraries.ray.core import to_ray
from shipscan._model.call import Call
from shipscan._model.classes import lookup

_TRIALS = "Ray Tune's trials"
_LARGE_HELP = "pass it with tune.with_parameters(), and use the parameter, not the global"


def _closure(function: Any) -> dict[str, Any]:
    """That of a function made by `with_parameters` or `with_resources`."""
    if type(function) is not types.FunctionType or not function.__code__.co_filename.endswith("tune/trainable/util.py"):
        return {}
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    return {name: cell.cell_contents for name, cell in cells}


def _unwrapped(trainable: Any) -> tuple[Any, dict[str, Any]]:
    """The user's own function or class, and the parameters that are not yet in the object store."""
    parameters: dict[str, Any] = {}
    while True:
        is_class = isinstance(trainable, type)
        if is_class and trainable.__module__ != "ray.tune.trainable.util":
            return trainable, parameters
        closure = _closure(vars(trainable).get("setup") if is_class else trainable)
        if "parameter_registry" in closure:
            waiting = closure["parameter_registry"].to_flush
            parameters |= {name.removeprefix(closure["prefix"]): value for name, value in waiting.items()}
        if not is_class and "trainable" not in closure:
            return trainable, parameters
        trainable = trainable.__bases__[0] if is_class else closure["trainable"]


def _shipments(trainable: Any, config: Any, gpus_known: bool) -> Iterator[Shipment]:
    if lookup(type(trainable), "as_trainable") is not lookup(object, "as_trainable"):
        yield from train.shipments(trainable)
    elif callable(trainable):
        own, parameters = _unwrapped(trainable)
        plain = gpus_known and type(trainable) is types.FunctionType and "_resources" not in vars(trainable)
        terms: Any = {"large_help": _LARGE_HELP, "gpu_help": 'ask for a GPU: tune.with_resources(..., {"gpu": 1})'}
        call = call_of(own, (), {"config": config} if config else {})
        shipment = to_ray(call, _TRIALS, 0 if plain else None, "a trainable", **terms)
        yield shipment._replace(limit=shipment.limit and shipment.limit._replace(at_once=False))
        if parameters:
            yield shipment._replace(call=Call(call.name, call.cls, parameters.items()), on_purpose=True, limit=None)


def _tuner(tuner: Any, trainable: Any = None, *_: Any, **options: Any) -> Iterator[Shipment]:
    return _shipments(trainable, options.get("param_space"), gpus_known=True)


def _tuner_key(tuner: Any, trainable: Any = None, *_: Any, **options: Any) -> Hashable:
    return outline(_unwrapped(trainable)[0])


def _fitted(tuner: Any) -> Iterator[Shipment]:
    if internal := vars(tuner).get("_local_tuner"):
        yield from _shipments(internal.trainable, internal.param_space, gpus_known=True)


def _experiment(experiment: Any, name: Any, run: Any, *_: Any, **options: Any) -> Iterator[Shipment]:
    return _shipments(run, options.get("config"), gpus_known=not options.get("resources_per_trial"))


def _experiment_key(experiment: Any, name: Any, run: Any, *_: Any, **__: Any) -> Hashable:
    return outline(_unwrapped(run)[0])


def attach(tune: Any) -> None:
    ShipPoint(_tuner, _tuner_key).attach(tune.Tuner, "__init__")
    ShipPoint(_fitted, None).attach(tune.Tuner, "fit")
    ShipPoint(_experiment, _experiment_key).attach(tune.Experiment, "__init__")  # For tune.run().
