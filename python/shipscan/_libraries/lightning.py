"""What a Lightning trainer keeps in its loops and its strategy goes by the names of the trainer's properties."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from shipscan._kinds import own_hook
from shipscan._names import stored_attributes

if TYPE_CHECKING:
    from shipscan._guide import Guide
    from shipscan._steps import Expansion

ANNOTATED = ("lightning.pytorch.trainer.trainer.Trainer", "pytorch_lightning.trainer.trainer.Trainer")
_ROUTES = {
    "model": "_accelerator_connector.strategy._lightning_module",
    "optimizers": "_accelerator_connector.strategy._optimizers",
    "train_dataloader": "fit_loop._combined_loader._iterables",
    "val_dataloaders": "fit_loop.epoch_loop.val_loop._combined_loader._iterables",
    "test_dataloaders": "test_loop._combined_loader._iterables",
    "predict_dataloaders": "predict_loop._combined_loader._iterables",
}


def _saved_attribute(obj: object, name: str, guide: Guide) -> object:
    """None if a hook might leave it out. A strategy's leaves out only its wrappers of the optimizers."""
    hook = own_hook(type(obj))
    if hook is not None and getattr(hook, "__qualname__", "") != "Strategy.__getstate__":
        return None
    return dict(stored_attributes(obj, guide.kind_of(type(obj)))).get(name)


def annotate(trainer: Any, expansion: Expansion, guide: Guide) -> None:
    for name, route in _ROUTES.items():
        first, *rest = route.split(".")
        part = expansion.state().get(first)
        for attribute in rest:
            part = _saved_attribute(part, attribute, guide)
        expansion.bring_forward(part, guide.namer.edge(name))
