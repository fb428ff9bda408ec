"""What all hooks share: how they are attached, when they look, and how they report. `_libraries` has the hooks."""

from __future__ import annotations

import json
import os

from shipscan._hooks import imports, job_report, patches, policy, state, uncaught
from shipscan._hooks.state import Settings
from shipscan._model.table import table


def start(settings: Settings) -> None:
    attached = state.settings is not None
    if not policy.current.is_dry_run:
        policy.current = policy.Refuse() if settings.mode == "error" else policy.Warn()
    state.settings = state.with_command_line(settings)
    if attached and state.VARIABLE in os.environ:
        os.environ[state.VARIABLE] = state.for_children()
    if not attached:
        uncaught.attach()
        imports.watch(table().hooks)


def resume(text: str) -> None:
    """In a child, with what `state.for_children()` gave in its parent."""
    settings, state.handed_down = json.loads(text)
    if job_report.claim_first_process():
        os.environ[state.VARIABLE] = json.dumps([settings, state.handed_down])
    state.standing_folders = Settings(*settings).user_folders
    start(Settings(*settings)._replace(user_folders=()))


def stop() -> None:
    if not policy.current.is_dry_run:
        imports.stop_watching()
        patches.undo_all()
        state.reset()
        policy.current = policy.Warn()
        os.environ.pop(state.VARIABLE, None)
