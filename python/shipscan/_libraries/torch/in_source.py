"""PyTorch, as `lint` sees it."""

from __future__ import annotations

from shipscan._libraries.multiprocessing.in_source import CONTEXTS_OFFER, way_by
from shipscan._model.in_source import InSource, Ships, Way, Written, moved, under

_DATA = "torch.utils.data"
_WORKERS = "a DataLoader's workers"
_MODULE = "torch.nn.Module"
_DATA_SETS = "Dataset IterableDataset Subset ConcatDataset ChainDataset TensorDataset random_split"


def _loader(call: Written) -> Way | None:
    loader = call.receiver or call
    return way_by(loader.argument("multiprocessing_context", 11)) if loader.argument("num_workers", 5) else None


IN_SOURCE = InSource(
    ships=[
        Ships(
            f"{_DATA}.DataLoader",
            _WORKERS,
            _loader,
            "dataset batch_size shuffle sampler batch_sampler num_workers collate_fn pin_memory drop_last timeout "
            "worker_init_fn",
            "dataset collate_fn worker_init_fn",
            "worker_init_fn dataset.__getitem__ dataset.__iter__ collate_fn",
            root="loader",
            at_start=True,
        ),
        Ships(f"{_DATA}.DataLoader.__iter__", _WORKERS, _loader, "", "", root="loader", starts_workers=True),
        Ships(
            "torch.multiprocessing.spawn torch.multiprocessing.start_processes",
            "the ranks",
            lambda call: way_by(call.argument("start_method", 5, "spawn")),
            "fn args",
            "fn args",
            "fn",
            at_start=True,
            starts_workers=True,
        ),
        Ships("torch.save", "a checkpoint", Way("pickle"), "obj", "obj", root="obj"),
    ],
    aliases={
        **moved("torch.multiprocessing", "multiprocessing", f"{CONTEXTS_OFFER} get_context set_start_method"),
        **moved(f"{_DATA}.dataset", _DATA, _DATA_SETS),
        f"{_DATA}.dataloader.DataLoader": f"{_DATA}.DataLoader",
        f"{_DATA}.random_split.[]": f"{_DATA}.Subset",
        "torch.nn.modules.Module torch.nn.modules.module.Module": _MODULE,
    },
    keepers=under(_DATA, "ChainDataset random_split") + " " + under("torch.nn", "Sequential ModuleList ModuleDict"),
    chained=under(_MODULE, "to cpu cuda eval train float half double share_memory requires_grad_"),
    plain_bases=f"{_MODULE} torch.nn.Sequential {under(_DATA, 'DataLoader Sampler')}",
    shipped_bases={under(_DATA, "Dataset IterableDataset Subset ConcatDataset"): _WORKERS},
)
