"""Ray Data and Ray Serve, which pickle the user's code far from the call that gave it to them."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import Any

from shipscan._hooks.call_sites import in_place, outline
from shipscan._hooks.ship_point import ShipPoint
from shipscan._hooks.shipment import Shipment, call_of
from shipscan._libraries.ray.core import is_rays_own, to_ray
from shipscan._model.call import named

_ARGUMENTS = ("fn_args", "fn_kwargs", "fn_constructor_args", "fn_constructor_kwargs")


def _transform(dataset: Any, fn: Any = None, *_: Any, **options: Any) -> Iterator[Shipment]:
    if callable(fn):
        call = call_of(fn)
        call.parts += named((), (), {name: options[name] for name in _ARGUMENTS if options.get(name)})
        large_help = "load it in the __init__ of a callable class, or pass a ray.put() reference in fn_args"
        yield to_ray(call, "Ray Data's workers", large_help=large_help, only_advises=True, pickled_later=True)


def _transform_key(dataset: Any, fn: Any = None, *_: Any, **__: Any) -> Hashable:
    return outline(fn)


def attach_to_data(module: Any) -> None:
    for name in ("map", "map_batches", "flat_map", "filter"):
        ShipPoint(_transform, _transform_key, launches=False).attach(module.Dataset, name)


def _replica(
    cls: Any, deployment_def: Any, init_args: Any = (), init_kwargs: Any = None, *_: Any, **__: Any
) -> Iterator[Shipment]:
    if callable(deployment_def) and not is_rays_own(getattr(deployment_def, "__module__", "")):
        call = call_of(deployment_def, in_place(init_args), init_kwargs)
        yield to_ray(call, "Ray Serve's replicas", large_help="load it in the deployment's __init__", only_advises=True)


def _replica_key(
    cls: Any, deployment_def: Any, init_args: Any = (), init_kwargs: Any = None, *_: Any, **__: Any
) -> Hashable:
    return outline(deployment_def, init_args, init_kwargs)


def attach_to_serve(module: Any) -> None:
    ShipPoint(_replica, _replica_key, launches=False).attach(module.ReplicaConfig, "create")
