"""Pillow's settings."""

from shipscan._model.rules import Library, Standing

LIBRARY = Library(
    "PIL",
    standing=[
        Standing(f"{module}.{name}", module, lambda module, name=name: getattr(module, name), "Image", name)  # type: ignore[misc]
        for module, name in (("PIL.Image", "MAX_IMAGE_PIXELS"), ("PIL.ImageFile", "LOAD_TRUNCATED_IMAGES"))
    ],
)
