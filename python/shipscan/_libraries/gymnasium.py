"""Gymnasium's registry of environments."""

from shipscan._model.rules import Library, Standing

LIBRARY = Library(
    "gymnasium",
    standing=[
        Standing(
            "Gymnasium's registry",
            "gymnasium.envs.registration",
            lambda module: sorted(module.registry),
            "make make_vec",
            "register",
        )
    ],
)
