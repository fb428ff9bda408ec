"""Which files of a folder are source."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Callable, Iterator

from shipscan._lint.settings import Settings

_NOT_THE_PROJECTS = ("__pycache__", "node_modules", "site-packages")
_MARKS_OF_AN_ENVIRONMENT = ("pyvenv.cfg", "conda-meta")


def _ignored_by_git(folder: str) -> set[str]:
    if not shutil.which("git"):
        return set()
    # A repository's own settings could name a monitor, which git would run.
    command = ["git", "-c", "core.fsmonitor=", "ls-files", "-zoi", "--exclude-standard", "--directory"]
    listed = subprocess.run(command, cwd=folder, capture_output=True, check=False).stdout
    return {os.path.normpath(os.path.join(folder, os.fsdecode(name))) for name in listed.split(b"\0") if name}


def files_in(top: str, settings: Settings, on_error: Callable[[OSError], None]) -> Iterator[str]:
    ignored = _ignored_by_git(top)

    def is_wanted(path: str) -> bool:
        return not os.path.basename(path).startswith(".") and path not in ignored and not settings.excludes(path)

    for folder, folders, names in os.walk(top, onerror=on_error):
        if folder != top and any(mark in names or mark in folders for mark in _MARKS_OF_AN_ENVIRONMENT):
            folders.clear()
            continue
        folders[:] = sorted(
            name for name in folders if name not in _NOT_THE_PROJECTS and is_wanted(os.path.join(folder, name))
        )
        paths = (os.path.join(folder, name) for name in sorted(names) if name.endswith((".py", ".ipynb")))
        yield from (path for path in paths if is_wanted(path) and os.path.isfile(path))
