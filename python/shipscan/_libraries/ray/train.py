"""Ray Train, which puts the training function in the object store when `fit()` is called."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import Any

from shipscan._hooks.call_sites import outline
from shipscan._hooks.ship_point import ShipPoint
from shipscan._hooks.shipment import Shipment, call_of
from shipscan._libraries.ray.core import to_ray

_LARGE_HELP = "load it inside the training function, or pass a ray.put() reference in train_loop_config"


def _field(trainer: Any, name: str) -> Any:
    """The first version of Ray Train keeps it private."""
    return vars(trainer).get(name, vars(trainer).get(f"_{name}"))


def shipments(trainer: Any) -> Iterator[Shipment]:
    function, config = _field(trainer, "train_loop_per_worker"), _field(trainer, "train_loop_config")
    if function is not None:
        yield to_ray(
            call_of(function, () if config is None else (config,)),
            "Ray Train's workers",
            None if trainer.scaling_config.num_gpus_per_worker else 0,  # Workers see all of the job's GPUs on a node.
            large_help=_LARGE_HELP,
            gpu_help="give the workers GPUs: ScalingConfig(use_gpu=True)",
        )


def _key(trainer: Any) -> Hashable:
    return outline(_field(trainer, "train_loop_per_worker"), [_field(trainer, "train_loop_config")])


def attach(module: Any) -> None:
    ShipPoint(shipments, _key).attach(module.DataParallelTrainer, "fit")


def attach_to_v1(module: Any) -> None:
    ShipPoint(shipments, _key).attach(module.BaseTrainer, "fit")
