"""`torch.multiprocessing.spawn` and `torchrun`."""

from __future__ import annotations

import sys
from collections.abc import Callable, Hashable, Iterator
from typing import Any

from shipscan._hooks import children, job_report, policy, state, uncaught
from shipscan._hooks.call_sites import in_place, outline
from shipscan._hooks.patches import patch
from shipscan._hooks.ship_point import ShipPoint
from shipscan._hooks.shipment import Shipment, call_of
from shipscan._libraries.multiprocessing.processes import at_start
from shipscan._model import faults

RANKS = "ranks"
"""Handed down: how many processes `torch.multiprocessing.spawn` starts."""


def _shipments(
    fn: Any,
    args: Any = (),
    nprocs: int = 1,
    join: bool = True,
    daemon: bool = False,
    start_method: str = "spawn",
    *_: Any,
    **__: Any,
) -> Iterator[Shipment]:
    policy.current.on_start_method_named(start_method)
    large_help = "each rank gets its own copy: build it inside the function, or keep it in a tensor, which is shared"
    return at_start(call_of(fn, (0, *in_place(args))), "the ranks", start_method, fn, large_help=large_help)


def _key(fn: Any, args: Any = (), *_: Any, **__: Any) -> Hashable:
    return outline(fn, args)


def _count_ranks(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """The ranks learn how many share the node's /dev/shm."""
    before, count = state.handed_down.get(RANKS), args[2] if len(args) > 2 else kwargs.get("nprocs")
    state.handed_down[RANKS] = count if type(count) is int else before
    try:
        return original(*args, **kwargs)
    finally:
        state.handed_down[RANKS] = before


def _run_rank(original: Callable[..., Any], /, fn: Any, rank: int, *rest: Any) -> Any:
    state.handed_down[job_report.RANK] = rank
    return original(uncaught.annotating(fn), rank, *rest)  # It prints by itself.


def attach_to_spawn(package: Any) -> None:
    module = sys.modules["torch.multiprocessing.spawn"]  # In the package, the function hides it.
    patch(module, "_wrap", _run_rank)
    patch(module, "start_processes", _count_ranks, package)
    ShipPoint(_shipments, _key).attach(module, "start_processes", package)


def _start_rank(original: Callable[..., Any], /, handler: Any, *args: Any, **kwargs: Any) -> Any:
    with faults.contained("reach torchrun's ranks"):
        command, environment, *rest = args
        args = (command, children.environment(environment), *rest)
    return original(handler, *args, **kwargs)


def attach_to_torchrun(module: Any) -> None:
    patch(module.SubprocessHandler, "_popen", _start_rank)
