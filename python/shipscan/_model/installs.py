"""What installers have recorded about the packages on `sys.path`."""

from __future__ import annotations

import functools
import json
import os
from typing import Any, NamedTuple

from shipscan._imports import importing
from shipscan._model.signals import ignoring
from shipscan._platform import system


class Install(NamedTuple):
    paths: tuple[str, ...]
    """Its top-level packages and modules; for an editable install, its project's folder."""
    project: str | None
    """The folder on this machine that it was installed from."""


def is_site_folder(path: str) -> bool:
    folders = path.replace(os.sep, "/") + "/"
    return "/site-packages/" in folders or "/dist-packages/" in folders


def metadata() -> Any:
    with importing():
        import importlib.metadata
    return importlib.metadata


def _read(distribution: Any, folder: str) -> Install | None:
    with importing():
        from urllib.parse import unquote, urlsplit
    origin = json.loads(distribution.read_text("direct_url.json") or "{}")
    project = None
    url = urlsplit(origin.get("url", ""))
    if "dir_info" in origin and os.path.isdir(source := system.path_of_url(url.netloc, unquote(url.path))):
        project = os.path.realpath(source)
        if origin["dir_info"].get("editable"):
            return Install((project,), project)
    if project is None and is_site_folder(folder):
        return None  # Its place says all there is to say.
    names = {line.partition(",")[0].partition("/")[0] for line in (distribution.read_text("RECORD") or "").splitlines()}
    return Install(tuple(os.path.join(folder, name) for name in names - {"", "..", "bin", "__pycache__"}), project)


@functools.lru_cache(maxsize=256)
def installs_in(folder: str) -> list[Install]:
    found: list[Install | None] = []
    for distribution in metadata().distributions(path=[folder]):
        with ignoring(ValueError, LookupError, TypeError, AttributeError, OSError):  # Its records are damaged.
            found.append(_read(distribution, folder))
    return [each for each in found if each]


def module_behind_command(name: str) -> str | None:
    return next((each.module for each in metadata().entry_points(group="console_scripts", name=name)), None)
