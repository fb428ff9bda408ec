"""`multiprocessing.Process`, and what all of multiprocessing's users share."""

from __future__ import annotations

import os
import sys
from collections.abc import Hashable, Iterator
from typing import Any

from shipscan._call import Call, call_of
from shipscan._hooks import children
from shipscan._hooks.call_sites import outline
from shipscan._hooks.patches import patch
from shipscan._hooks.ship_point import ShipPoint
from shipscan._hooks.shipment import Shipment
from shipscan._kinds import Kind, short_name
from shipscan._receiver import Receiver

_FRAMEWORKS = ("multiprocessing.", "concurrent.", "torch.utils.data.", "distributed.", "joblib.", "loky.", "ray.")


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
        from shipscan._inherited import calls_for_gpu

        receiver = Receiver(gpus=1 if any(map(calls_for_gpu, run_there)) else None, start_method="fork")
        yield Shipment(call, f"{destination} (forked)", None, receiver)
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


def _shipments(process: Any) -> Iterator[Shipment]:
    method = getattr(process, "_start_method", None) or start_method()
    target = getattr(process, "_target", None)
    if not Kind(type(process)).library:
        call = Call(short_name(type(process)), type(process), (), process)
    elif target is None or str(getattr(target, "__module__", "")).startswith(_FRAMEWORKS):
        return
    else:
        call = call_of(target, process._args, process._kwargs)
    if method == "fork" and "socket" in sys.modules:  # A socket among the arguments is handed over on purpose.
        call.parts = [part for part in call.parts if not issubclass(type(part[1]), sys.modules["socket"].socket)]
    yield from at_start(call, "a new process", method, target, process)


def _key(process: Any) -> Hashable:
    fields = vars(process)
    return id(type(process)), outline(fields.get("_target"), fields.get("_args"), fields.get("_kwargs"))


def attach(module: Any) -> None:
    ShipPoint(_shipments, _key).attach(module.BaseProcess, "start")


def attach_to_spawn(module: Any) -> None:
    patch(module, "get_preparation_data", children.add_to_preparation)
