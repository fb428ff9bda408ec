"""`multiprocess`, a copy of `multiprocessing` that pickles with dill, and the pools that pathos makes of it."""

from __future__ import annotations

import functools
from collections.abc import Hashable, Iterator
from typing import Any

from shipscan._hooks import children, policy
from shipscan._hooks.call_sites import in_place, outline
from shipscan._hooks.patches import in_turn, patch
from shipscan._hooks.ship_point import ShipPoint
from shipscan._hooks.shipment import Shipment, call_of
from shipscan._libraries.dill import Dill
from shipscan._libraries.multiprocessing import in_source, pools, processes, results, workers
from shipscan._model.in_source import InSource, Ships, Way, moved, under
from shipscan._model.rules import Library

_PATHOS = "pathos.pools.ProcessPool"
_LARGE_HELP = "it is sent again with every task: load it in the worker, on first use"


class Forking(Dill):
    pickler = "multiprocess.reduction:ForkingPickler"


def to_pool(function: object, args: Any = (), kwargs: Any = None) -> Iterator[Shipment]:
    call = call_of(function, in_place(args), kwargs)
    yield Shipment(call, "a pool's workers", Forking, large_help=_LARGE_HELP, only_advises=True)


def _applied(pool: Any, func: Any, args: Any = (), kwds: Any = None, *_: Any, **__: Any) -> Iterator[Shipment]:
    return to_pool(func, args, kwds) if pools.has_own_queues(pool, "multiprocess") else iter(())


def _mapped(pool: Any, func: Any, *_: Any, **__: Any) -> Iterator[Shipment]:
    return _applied(pool, func)


def _key(pool: Any, func: Any, *args: Any, **_: Any) -> Hashable:
    return id(type(pool)), outline(func, in_place(args[0])[:8] if args else ())


def _attach_to_pool(module: Any) -> None:
    ShipPoint(_applied, _key, launches=False, tasks=pools.APPLIED).attach(module.Pool, "apply_async")
    for name, tasks in pools.MAPS.items():
        ShipPoint(_mapped, _key, launches=False, tasks=tasks).attach(module.Pool, name)
    pools.count_tasks_as_they_go(module)
    if not policy.current.is_dry_run:
        results.attach_to_pool(module)


def _attach_to_pathos(module: Any) -> None:
    """It hides the function in a closure before it hands it on."""
    for name in ("map", "imap", "uimap", "amap"):
        ShipPoint(lambda pool, f, *_, **__: to_pool(f), _key, launches=False).attach(module.ProcessPool, name)


LIBRARY = Library(
    "multiprocess pathos",
    in_source=InSource(
        ships=[
            *in_source.ships_of("multiprocess", "dill"),
            Ships(under(_PATHOS, "map imap uimap amap"), "a pool's workers", Way("dill"), "f items", "f items[]"),
        ],
        aliases={
            **moved("multiprocess.get_context", "multiprocess", "Pool Process"),
            under("pathos.multiprocessing", "ProcessPool ProcessingPool"): _PATHOS,
        },
    ),
    hooks={
        "multiprocess.pool": in_turn(workers.attach_to_pool, _attach_to_pool),
        "multiprocess.process": in_turn(workers.attach_to_process, processes.explain_children),
        "multiprocess.reduction": lambda module: patch(
            module.ForkingPickler, "dumps", functools.partial(pools.dumps, Forking)
        ),
        "multiprocess.spawn": lambda module: patch(module, "get_preparation_data", children.add_to_preparation),
        "pathos.multiprocessing": _attach_to_pathos,
    },
)
