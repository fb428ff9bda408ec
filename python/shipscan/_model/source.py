"""The lines of the user's source. `linecache` would take an alarm's `TimeoutError` for a file that cannot be read."""

from __future__ import annotations

import functools
import linecache
import os
import re
import tokenize
from collections.abc import Sequence

from shipscan._model.classes import printable
from shipscan._model.signals import ignoring

_SECRETS = re.compile(
    r"""://[^/:@\s'"{]*:([^/@\s'"{]+)@|(?:password|passwd|secret|token|_key|apikey)['"]?\s*[=:]\s*['"]([^'"{]+)['"]""",
    re.IGNORECASE,
)


def masked(text: str) -> str:
    """Without the passwords and keys that are written out in it. Every column stays in place."""
    for match in _SECRETS.finditer(text):
        start, end = match.span(match.lastindex or 0)
        text = text[:start] + "*" * (end - start) + text[end:]
    return text


@functools.lru_cache(maxsize=16)
def _read(file: str, version: object) -> Sequence[str]:
    with tokenize.open(file) as text:
        return text.readlines()


def lines_of(file: str) -> Sequence[str]:
    """Of a file, or of a notebook's cell. Empty if they cannot be had."""
    if len(entry := linecache.cache.get(file, ())) == 4 and entry[1] is None:  # type: ignore[misc]
        return entry[2]  # type: ignore[misc]
    with ignoring(OSError, ValueError, SyntaxError):
        status = os.stat(file)
        if status.st_size:  # Reading /dev/stdin would consume it.
            return _read(file, (status.st_mtime_ns, status.st_size))
    return ()


def line_of(file: str, number: int) -> str:
    lines = lines_of(file)
    return masked(printable(lines[number - 1].rstrip())) if 0 < number <= len(lines) else ""
