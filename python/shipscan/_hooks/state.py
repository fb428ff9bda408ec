"""All that the hooks of one process remember."""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from shipscan._check import Checker

VARIABLE = "SHIPSCAN_HOOKS"  # startup/sitecustomize.py reads it.

Site = tuple[str, int]


class Settings(NamedTuple):
    mode: str = "warn"
    max_bytes: float | None = None
    warn_bytes: float | None = None
    silence_codes: Sequence[str] = ()
    silence_paths: Sequence[str] = ()
    source_lines: bool = True


class _Thread(threading.local):
    inside = False
    """Within a ship point, whose inner ship points have nothing to add."""


settings: Settings | None = None
"""None while the hooks are off."""
checker: Checker | None = None
"""Set under `shipscan check`, which takes over at ship points."""
ranks: int | None = None
"""How many processes `torch.multiprocessing.spawn` starts, here or in an ancestor."""
thread = _Thread()
examined: dict[Site, set[Hashable]] = {}
warned: set[Hashable] = set()


def is_strict() -> bool:
    """Whether a failure must be foreseen, and not only explained."""
    return checker is not None or (settings is not None and settings.mode == "error")


def for_children() -> str:
    return json.dumps([settings, ranks])


def reset() -> None:
    global settings
    settings = None
    examined.clear()
    warned.clear()


def _after_fork() -> None:
    global checker
    thread.inside = False
    if checker is not None:
        checker = None
        reset()


os.register_at_fork(after_in_child=_after_fork)
