"""Checks the options that users give, for `inspect` and for the hooks."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

from shipscan._walker import Options

Folders = Iterable[str | os.PathLike[str]]


def listed(name: str, values: Iterable[Any]) -> list[Any]:
    if isinstance(values, (str, os.PathLike)):
        raise TypeError(f"{name} takes a list, not a single value: write [{values!r}]")
    return list(values)


def folders(name: str, values: Folders) -> tuple[str, ...]:
    return () if values == () else tuple(os.path.abspath(folder) for folder in listed(name, values))


def _size(name: str, value: float) -> int:
    if not value >= 0:
        raise ValueError(f"{name} must be a number of bytes, but is {value}")
    return int(min(value, 2**64 - 1))


def options_of(
    name: str,
    max_bytes: float | None,
    warn_bytes: float,
    silence_codes: Iterable[str],
    silence_paths: Iterable[str],
    source_lines: bool,
) -> Options:
    return Options(
        name,
        None if max_bytes is None else _size("max_bytes", max_bytes),
        _size("warn_bytes", warn_bytes),
        () if silence_codes == () else listed("silence_codes", silence_codes),
        () if silence_paths == () else listed("silence_paths", silence_paths),
        bool(source_lines),
    )
