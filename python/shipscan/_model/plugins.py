"""Loads the entry points of the group `shipscan.plugins`, once, before the first inspection."""

from __future__ import annotations

import threading

from shipscan._imports import importing
from shipscan._model import faults, installs
from shipscan._model.signals import pass_on

_loaded = False
_loading: set[int] = set()
"""Threads. A plug-in may itself inspect something."""


def load() -> None:
    global _loaded
    if _loaded or (thread := threading.get_ident()) in _loading:
        return
    try:
        _loading.add(thread)
        with importing(), faults.contained("list the plug-ins"):
            for entry in installs.metadata().entry_points(group="shipscan.plugins"):
                try:
                    if callable(target := entry.load()):
                        target()
                except (Exception, SystemExit) as error:
                    pass_on(error)
                    faults.cannot(f"load the plug-in {entry.name}", error)
        _loaded = True
    finally:
        _loading.discard(thread)
