"""`torch.distributed`'s collectives for objects, all of which pickle through one function."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from shipscan._hooks.call_sites import outline
from shipscan._hooks.ship_point import ShipPoint
from shipscan._hooks.shipment import Shipment
from shipscan._model.call import Call


def _shipments(obj: object, *_: Any, **__: Any) -> Iterator[Shipment]:
    yield Shipment(Call("obj", type(obj), (), obj), "the other ranks", "pickle", on_purpose=True, only_advises=True)


def attach(module: Any) -> None:
    ShipPoint(_shipments, lambda obj, *_, **__: outline(obj), launches=False).attach(module, "_object_to_tensor")
