"""`torch.distributed`'s collectives for objects, all of which pickle through one function."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from typing import Any

from shipscan._hooks import uncaught
from shipscan._hooks.call_sites import outline
from shipscan._hooks.patches import patch
from shipscan._hooks.ship_point import ShipPoint
from shipscan._hooks.shipment import Shipment
from shipscan._model.call import Call


def _shipments(obj: object, *_: Any, **__: Any) -> Iterator[Shipment]:
    yield Shipment(Call("obj", type(obj), (), obj), "the other ranks", "pickle", on_purpose=True, only_advises=True)


def _init_process_group(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    before, result = sys.excepthook, original(*args, **kwargs)
    if sys.excepthook is not before:
        uncaught.keep_report_plain()
    return result


def attach(module: Any) -> None:
    patch(module, "init_process_group", _init_process_group, sys.modules["torch.distributed"])
    ShipPoint(_shipments, lambda obj, *_, **__: outline(obj), launches=False).attach(module, "_object_to_tensor")
