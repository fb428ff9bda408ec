"""Hugging Face's data sets, whose cache is keyed by the pickle of each transform."""

from __future__ import annotations

import sys
from collections.abc import Callable, Hashable, Iterator
from typing import Any

from shipscan._hooks import reporting, uncaught
from shipscan._hooks.call_sites import outline
from shipscan._hooks.patches import patch
from shipscan._hooks.ship_point import ShipPoint
from shipscan._hooks.shipment import Shipment
from shipscan._libraries.multiprocess import to_pool
from shipscan._model import faults
from shipscan._model.in_source import InSource, Ships, Way, Written, under
from shipscan._model.rules import Library

_HASHED = "a data set's fingerprint, which is now random, so that its cache never hits"


def _update(original: Callable[..., Any], /, hasher: Any, value: object) -> Any:
    """The caller catches the error, and goes on."""
    try:
        return original(hasher, value)
    except Exception as error:
        with faults.contained("explain a random fingerprint"):
            if sys.modules["datasets.fingerprint"].is_caching_enabled() and (verdict := uncaught.verdict_on(error)):
                reporting.warn(verdict._replace(destination=_HASHED))
        raise


def _mapped(dataset: Any, function: Any = None, *_: Any, **options: Any) -> Iterator[Shipment]:
    if function is not None and (options.get("num_proc") or 0) > 1:
        yield from to_pool(function, (), options.get("fn_kwargs"))


def _key(dataset: Any, function: Any = None, *_: Any, **options: Any) -> Hashable:
    return outline(function) if options.get("num_proc") else None


def _attach(module: Any) -> None:
    for name in ("map", "filter"):
        ShipPoint(_mapped, _key, launches=False, runs_jobs_code=True).attach(module.Dataset, name)


def _way(call: Written) -> Way | None:
    return None if call.argument("num_proc") in (None, 0, 1) else Way("dill")


_LOADED, _MAPPED = "datasets.load_dataset", "datasets.load_dataset.map"
_IN_SOURCE = InSource(
    ships=[Ships(_MAPPED, "a pool's workers", _way, "function", "function fn_kwargs")],
    aliases={
        f"datasets.load_from_disk {under('datasets.Dataset', 'from_dict from_list from_pandas')}": _LOADED,
        under(f"{_LOADED} {_MAPPED}", "[''] select shuffle"): _LOADED,
        under(f"{_LOADED} {_MAPPED}", "map filter"): _MAPPED,
    },
)

LIBRARY = Library(
    "datasets",
    in_source=_IN_SOURCE,
    hooks={
        "datasets.arrow_dataset": _attach,
        "datasets.fingerprint": lambda module: patch(module.Hasher, "update", _update),
    },
)
