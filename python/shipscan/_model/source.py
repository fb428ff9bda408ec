"""The lines of the user's source. `linecache` would take an alarm's `TimeoutError` for a file that cannot be read."""

from __future__ import annotations

import functools
import linecache
import os
import re
import tokenize
import types
from collections.abc import Sequence

from shipscan._model.classes import printable
from shipscan._model.signals import ignoring

_WORD = r"(?:password|passwd|pwd|secret|token|_key|apikey)"
_SECRETS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"""://(?:[^/:@\s'"{]*:([^\s'"{]+)|([^/:@\s'"{]+))@""",
        rf"""{_WORD}['"]?\]?(?::\s*\w+)?\s*[=:]\s*[bfr]{{0,2}}(?:'+|"+)([^'"{{]+)['"]""",
        r"""Bearer ([^\s'"{]+)""",
    )
]
_STRING = re.compile(r"""(['"]).*?\1""")
_SECRET_IN_STRING = re.compile(rf"""{_WORD}=([^\s&;'"{{]+)""", re.IGNORECASE)


def masked(text: str) -> str:
    """Without the passwords and keys that are written out in it. Every column stays in place."""
    found = [match for pattern in _SECRETS for match in pattern.finditer(text)]
    found += [match for string in _STRING.finditer(text) for match in _SECRET_IN_STRING.finditer(text, *string.span())]
    for match in found:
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


def code_of(function: types.FunctionType) -> types.CodeType:
    """With its file, which cloudpickle, from 3.1.3, blanks in the code that it sends and keeps in the globals."""
    code, file = function.__code__, dict.get(function.__globals__, "__file__")
    return code.replace(co_filename=file) if code.co_filename == "<dynamic-code>" and type(file) is str else code


def line_of(file: str, number: int) -> str:
    lines = lines_of(file)
    return masked(printable(lines[number - 1].rstrip())) if 0 < number <= len(lines) else ""
