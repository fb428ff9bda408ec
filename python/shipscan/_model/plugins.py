"""Loads the entry points of the group `shipscan.plugins`, once, before the first inspection."""

from __future__ import annotations

import threading
from typing import Any

from shipscan._imports import importing
from shipscan._model import faults, installs
from shipscan._model.signals import pass_on
from shipscan._model.table import registered

_GROUP = "shipscan.plugins"
_loaded = False
_loading: set[int] = set()
"""Threads. A plug-in may itself inspect something."""


def _entries() -> list[Any]:
    """Only packages that name the group are parsed, so that another's damaged list does no harm."""
    entries: dict[tuple[str, str], Any] = {}
    for package in installs.metadata().distributions():
        with faults.contained("list a package's plug-ins"):
            if _GROUP in (package.read_text("entry_points.txt") or ""):
                entries |= {(each.name, each.value): each for each in package.entry_points.select(group=_GROUP)}
    return list(entries.values())


def load() -> None:
    global _loaded
    if _loaded or (thread := threading.get_ident()) in _loading:
        return
    jobs_own = dict(registered)
    try:
        _loading.add(thread)
        with importing(), faults.contained("list the plug-ins"):
            for entry in _entries():
                try:
                    if callable(target := entry.load()):
                        target()
                except (Exception, SystemExit) as error:
                    pass_on(error)
                    faults.cannot(f"load the plug-in {entry.name}", error)
        _loaded = True
    finally:
        _loading.discard(thread)
        for key, row in jobs_own.items():  # The last one wins.
            registered.pop(key, None)
            registered[key] = row
