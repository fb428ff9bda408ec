"""Chains of transforms."""

from shipscan._model.in_source import InSource, under
from shipscan._model.rules import Library

_HOLDERS = "Compose Lambda RandomApply RandomChoice RandomOrder"
_DATA_SET = "torchvision.datasets.VisionDataset"

LIBRARY = Library(
    "torchvision",
    seen_through="torchvision.transforms.transforms.Compose torchvision.transforms.v2._container.Compose",
    in_source=InSource(
        aliases={"torchvision.datasets.* torchvision.datasets.vision.VisionDataset": _DATA_SET},
        keepers=f"{_DATA_SET} {under('torchvision.transforms torchvision.transforms.v2', _HOLDERS)}",
        shipped_bases={_DATA_SET: "a DataLoader's workers"},
    ),
)
