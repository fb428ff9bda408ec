"""Chains of transforms."""

from shipscan._model.rules import Library

LIBRARY = Library(
    "torchvision",
    seen_through="torchvision.transforms.transforms.Compose torchvision.transforms.v2._container.Compose",
)
