"""PyTorch's `DataLoader`: what its workers get, and whether their batches fit in shared memory."""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable, Hashable, Iterator
from typing import Any

from shipscan._hooks.call_sites import call_site, outline
from shipscan._hooks.patches import patch
from shipscan._hooks.ship_point import ShipPoint
from shipscan._hooks.shipment import Shipment
from shipscan._libraries.multiprocessing.processes import at_start, start_method
from shipscan._libraries.torch.batches import Watch, explaining_deaths
from shipscan._model import faults
from shipscan._model.call import Call

_SENT = ("dataset", "collate_fn", "worker_init_fn")  # The sampler stays in the parent.
_LARGE_HELP = (
    "each worker gets its own copy, every epoch: keep it in a tensor, which is shared, or load it on first use"
)


def _shipments(loader: Any) -> Iterator[Shipment]:
    if loader.num_workers:
        call = Call("loader", type(loader), [(name, getattr(loader, name)) for name in _SENT])
        method = start_method(loader.multiprocessing_context)
        yield from at_start(call, "a DataLoader's workers", method, *call.values(), large_help=_LARGE_HELP)


def _key(loader: Any) -> Hashable:
    if not loader.num_workers:
        return None
    sent = outline(None, [getattr(loader, name) for name in _SENT])
    return id(loader.dataset), start_method(loader.multiprocessing_context), sent


def attach(module: Any) -> None:
    with_workers = module._MultiProcessingDataLoaderIter
    known_to_fit: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()

    def note_fit(reference: Callable[[], Any]) -> None:
        """A persistent loader holds its iterator, so that must not hold the loader."""
        if (loader := reference()) is not None:
            known_to_fit[id(loader)] = loader

    def after_base_init(original: Callable[..., Any], /, iterator: Any, loader: Any, *args: Any, **kwargs: Any) -> None:
        """The workers start next, with the iterator's own reference to `collate_fn`."""
        original(iterator, loader, *args, **kwargs)
        if isinstance(iterator, with_workers) and id(loader) not in known_to_fit:
            with faults.contained("measure a DataLoader's batches"):
                Watch.start(iterator, loader, call_site(), functools.partial(note_fit, weakref.ref(loader)))

    ShipPoint(_shipments, _key).attach(module.DataLoader, "_get_iterator")
    patch(module._BaseDataLoaderIter, "__init__", after_base_init)
    patch(module._utils.signal_handling, "_error_if_any_worker_fails", explaining_deaths)
