"""The process that an object is bound for."""

from __future__ import annotations

from typing import Literal, NamedTuple


class Receiver(NamedTuple):
    """What is known of the process that gets an object. What is left at None is not checked."""

    gpus: float | None = None
    """How many GPUs it can see."""
    start_method: Literal["fork", "spawn", "forkserver"] | None = None
    """How this process starts it."""
    shm_bytes: float | None = None
    """The free shared memory. With a start method or a batch size, it defaults to what is free in /dev/shm now."""
    batch_bytes: float | None = None
    """For a `DataLoader`: the size of the tensors in one batch."""
    ranks: int | None = None
    """For a `DataLoader`: how many processes on the node run one like it; by default what the launcher says, or 1."""


def validate(receiver: Receiver) -> None:
    if not isinstance(receiver, Receiver):
        raise TypeError(f"receiver takes a shipscan.Receiver, such as Receiver(gpus=0), not {type(receiver).__name__}")
    if receiver.start_method not in (None, "fork", "spawn", "forkserver"):
        raise ValueError(f"start_method must be fork, spawn or forkserver, but is {receiver.start_method!r}")
    for name, least in (("gpus", 0), ("shm_bytes", 0), ("batch_bytes", 0), ("ranks", 1)):
        value = getattr(receiver, name)
        if value is not None and not (isinstance(value, (int, float)) and least <= value < 2**63):
            raise ValueError(f"{name} must be a number from {least} up, but is {value!r}")
