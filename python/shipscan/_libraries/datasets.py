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


LIBRARY = Library(
    "datasets",
    hooks={
        "datasets.arrow_dataset": _attach,
        "datasets.fingerprint": lambda module: patch(module.Hasher, "update", _update),
    },
)
