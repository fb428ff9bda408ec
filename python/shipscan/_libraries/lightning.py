"""Lightning: a trainer's parts go by the names of its properties, and the ranks that it starts get the hooks."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from shipscan._hooks import children
from shipscan._hooks.patches import patch
from shipscan._model.classes import own_hook
from shipscan._model.context import Context
from shipscan._model.expansion import Expansion
from shipscan._model.in_source import InSource, Ships, Way, Written, moved, under
from shipscan._model.names import stored_attributes
from shipscan._model.rules import Library

_TRAINERS = "lightning.pytorch.trainer.trainer.Trainer pytorch_lightning.trainer.trainer.Trainer"
_LAUNCHERS = [
    f"{package}.strategies.launchers.subprocess_script"
    for package in ("lightning.pytorch", "lightning.fabric", "pytorch_lightning", "lightning_fabric")
]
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


def _start_ranks(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Each runs the script again, with a copy of the environment."""
    with children.in_environment():
        return original(*args, **kwargs)


def _attach(module: Any) -> None:
    patch(module._SubprocessScriptLauncher, "_call_children_scripts", _start_ranks)


def _way(call: Written) -> Way | None:
    """The other strategies start the script anew, and send nothing."""
    strategy: Any = call.receiver and call.receiver.argument("strategy")
    is_spawn = isinstance(strategy, str) and strategy.startswith("ddp_spawn")
    is_named = getattr(strategy, "name", "") == "lightning.strategies.DDPStrategy"
    return Way("forking", "spawn") if is_spawn or (is_named and strategy.argument("start_method") == "spawn") else None


_IN_SOURCE = InSource(
    ships=[
        Ships(
            under("lightning.Trainer", "fit validate test predict"),
            "Lightning's ranks",
            _way,
            "model dataloaders val_dataloaders",
            "model datamodule dataloaders train_dataloaders val_dataloaders self",
            root="trainer",
            at_start=True,
            starts_workers=True,
        )
    ],
    aliases={
        **moved(
            "lightning.pytorch pytorch_lightning",
            "lightning",
            "Trainer LightningModule LightningDataModule Callback strategies",
        ),
        under("lightning.pytorch pytorch_lightning", "callbacks.Callback"): "lightning.Callback",
    },
    keepers="lightning.strategies.DDPStrategy",
    plain_bases=under("lightning", "LightningModule LightningDataModule Callback"),
)

LIBRARY = Library(
    "lightning pytorch_lightning lightning_fabric",
    seen_through=_TRAINERS,
    annotators={_TRAINERS: _annotate},
    in_source=_IN_SOURCE,
    hooks=dict.fromkeys(_LAUNCHERS, _attach),
    recent_modules=" ".join(_LAUNCHERS),
)
