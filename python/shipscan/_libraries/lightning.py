"""What a Lightning trainer keeps in its loops and its strategy goes by the names of the trainer's properties."""

from __future__ import annotations

from typing import Any

from shipscan._model.classes import own_hook
from shipscan._model.context import Context
from shipscan._model.expansion import Expansion
from shipscan._model.names import stored_attributes
from shipscan._model.rules import Library

_TRAINERS = "lightning.pytorch.trainer.trainer.Trainer pytorch_lightning.trainer.trainer.Trainer"
_ROUTES = {
    "model": "_accelerator_connector.strategy._lightning_module",
    "optimizers": "_accelerator_connector.strategy._optimizers",
    "train_dataloader": "fit_loop._combined_loader._iterables",
    "val_dataloaders": "fit_loop.epoch_loop.val_loop._combined_loader._iterables",
    "test_dataloaders": "test_loop._combined_loader._iterables",
    "predict_dataloaders": "predict_loop._combined_loader._iterables",
}


def _saved_attribute(obj: object, name: str, context: Context) -> object:
    """None if a hook might leave it out. A strategy's leaves out only its wrappers of the optimizers."""
    hook = own_hook(type(obj))
    if hook is not None and getattr(hook, "__qualname__", "") != "Strategy.__getstate__":
        return None
    return dict(stored_attributes(obj, context.kind_of(type(obj)))).get(name)


def _annotate(trainer: Any, expansion: Expansion, context: Context) -> None:
    for name, route in _ROUTES.items():
        first, *rest = route.split(".")
        part = expansion.state().get(first)
        for attribute in rest:
            part = _saved_attribute(part, attribute, context)
        expansion.bring_forward(part, context.namer.edge(name))


LIBRARY = Library("lightning pytorch_lightning", seen_through=_TRAINERS, annotators={_TRAINERS: _annotate})
