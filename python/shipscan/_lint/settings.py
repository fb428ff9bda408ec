"""`[tool.shipscan]` in `pyproject.toml`."""

from __future__ import annotations

import fnmatch
import sys
from pathlib import Path
from typing import Any, NamedTuple

from shipscan._walker import Problem

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

START_METHODS = ("spawn", "forkserver", "fork")


class CannotLint(Exception):
    """Its message is the one line to print."""


class Settings(NamedTuple):
    folder: Path
    exclude: tuple[str, ...] = ()
    silence: tuple[str, ...] = ()
    start_method: str = ""

    def excludes(self, path: str) -> bool:
        if not self.exclude or not Path(path).is_relative_to(self.folder):
            return False
        relative = Path(path).relative_to(self.folder)
        names = (*relative.parts, *(each.as_posix() for each in (relative, *relative.parents[:-1])))
        return any(fnmatch.filter(names, each.removeprefix("./").strip("/")) for each in self.exclude)


def _strings(section: dict[str, Any], key: str) -> tuple[str, ...]:
    values = section.get(key, [])
    if not isinstance(values, list) or not all(isinstance(each, str) for each in values):
        raise ValueError(f"{key} must be a list of strings")
    return tuple(values)


def _settings_in(section: Any, folder: Path) -> Settings:
    if not isinstance(section, dict):
        raise ValueError("tool.shipscan must be a table")
    if unknown := section.keys() - {"exclude", "silence", "start-method"}:
        raise ValueError(f"[tool.shipscan] has no key {min(unknown)}; it takes exclude, silence and start-method")
    if section.get("start-method", "spawn") not in START_METHODS:
        raise ValueError(f"start-method must be one of {', '.join(START_METHODS)}")
    for code in _strings(section, "silence"):
        Problem(code)  # Raises for an unknown one.
    return Settings(folder, _strings(section, "exclude"), _strings(section, "silence"), section.get("start-method", ""))


def settings_for(path: Path) -> Settings:
    """From the nearest file that has the table, at or above the path and inside its repository."""
    for folder in (path, *path.parents):
        if (file := folder / "pyproject.toml").is_file():
            try:
                tools = tomllib.loads(file.read_text("utf-8-sig")).get("tool")
                if isinstance(tools, dict) and "shipscan" in tools:
                    return _settings_in(tools["shipscan"], folder)
            except (OSError, ValueError) as error:
                raise CannotLint(f"{file}: {error}") from error
        if (folder / ".git").exists():
            break
    return Settings(path)
