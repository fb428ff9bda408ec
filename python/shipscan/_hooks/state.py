"""All that the hooks of one process remember."""

from __future__ import annotations

import json
import threading
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

from shipscan._model import faults
from shipscan._model.ownership import Ownership, ownership_of

VARIABLE = "SHIPSCAN_HOOKS"  # startup/sitecustomize.py reads it.

COMMAND = "command"
"""Handed down: the options of `shipscan run` that outlast a call of install(), by their names in `Settings`."""

Site = tuple[str, int]


class Settings(NamedTuple):
    mode: str = "warn"
    max_bytes: float | None = None
    warn_bytes: float | None = None
    silence_codes: Sequence[str] = ()
    silence_paths: Sequence[str] = ()
    source_lines: bool = True
    user_folders: Sequence[str] = ()
    caller: str = "__main__"
    """The module that called install()."""
    verify: bool = False
    """Whether what is looked at is also dumped, loaded and compared."""


class _Thread(threading.local):
    inside = False
    """Within a ship point, whose inner ship points have nothing to add."""
    largest_payload = 0
    """In bytes, of those that the ship point has just looked at."""
    count_task: Callable[[], None] | None = None
    """Left by one whose tasks are made later, for the hook that will see them."""


settings: Settings | None = None
"""None while the hooks are off."""
standing_folders: Sequence[str] = ()
"""The user's folders as the command or the parent gave them. They outlast a call of install()."""
handed_down: dict[str, Any] = {}
"""What libraries' hooks, here or in an ancestor, want child processes to know."""
thread = _Thread()
examined: dict[Site, dict[Hashable, Any]] = {}
"""The keys that have been looked at, each with the tally of its tasks or None."""
warned: dict[Hashable, set[str]] = {}
"""For a site, a serializer and a code: the paths that have been warned of."""


def with_command_line(chosen: Settings) -> Settings:
    given = handed_down.get(COMMAND, {})
    return chosen._replace(
        verify=chosen.verify or given.get("verify", False),
        silence_codes=list(dict.fromkeys((*chosen.silence_codes, *given.get("silence_codes", ())))),
        silence_paths=list(dict.fromkeys((*chosen.silence_paths, *given.get("silence_paths", ())))),
    )


def ownership(caller: str = "__main__") -> Ownership:
    """`caller` counts while the hooks are off."""
    chosen = settings or Settings(caller=caller)
    return ownership_of((*standing_folders, *chosen.user_folders), (), chosen.caller)


def for_children() -> str:
    chosen = settings or Settings()
    folders = dict.fromkeys((*standing_folders, *chosen.user_folders, *ownership().job_folders()))
    return json.dumps([chosen._replace(user_folders=list(folders)), handed_down])


def reset() -> None:
    global settings
    settings = None
    examined.clear()
    warned.clear()
    faults.said.clear()
