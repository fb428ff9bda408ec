"""What all hooks share: how they are attached, when they look, and how they speak. `_frameworks` has the hooks."""

from __future__ import annotations

import json
import os

from shipscan._frameworks import HOOKS
from shipscan._hooks import imports, patches, state
from shipscan._hooks.state import Settings


def start(settings: Settings) -> None:
    attached = state.settings is not None
    state.settings = settings
    if state.VARIABLE in os.environ:
        os.environ[state.VARIABLE] = state.for_children()
    if not attached:
        imports.watch(HOOKS)


def resume(text: str) -> None:
    """In a child, with what `state.for_children()` gave in its parent."""
    settings, state.ranks = json.loads(text)
    start(Settings(*settings))


def stop() -> None:
    if state.checker is None:
        imports.stop_watching()
        patches.undo_all()
        state.reset()
        os.environ.pop(state.VARIABLE, None)
