"""Keeps a fork from splitting one of shipscan's late imports. The child would wait forever for the module's lock.

Importers never wait for each other here, since Python's own detection of import deadlocks would not see that.
"""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Iterator

_LONGEST_WAIT = 20  # Seconds. The importer may in turn be waiting for the thread that forks.

_changed = threading.Condition()
_importers: list[int] = []


@contextlib.contextmanager
def importing() -> Iterator[None]:
    """Goes around every import that is not at the top of a module, unless that module is sure to be loaded."""
    thread = threading.get_ident()
    try:
        with _changed:
            _importers.append(thread)
        yield
    finally:
        with _changed:
            if thread in _importers:
                _importers.remove(thread)
            _changed.notify_all()


def _before_fork() -> None:
    _changed.acquire()
    _changed.wait_for(lambda: set(_importers) <= {threading.get_ident()}, _LONGEST_WAIT)


def _in_child() -> None:
    global _changed
    _changed = threading.Condition()
    _importers.clear()


os.register_at_fork(before=_before_fork, after_in_parent=lambda: _changed.release(), after_in_child=_in_child)
