"""What the command asks of Python, once it has parsed the command line: COMMAND NAME=VALUE... -- OPERAND..."""

from __future__ import annotations

import dataclasses
import sys
from typing import NoReturn

from shipscan._model import faults

CLEAN, ERRORS, COULD_NOT_CHECK = range(3)
"""The exit statuses."""


@dataclasses.dataclass
class Request:
    command: str
    operands: list[str]
    report: str = ""
    serializer: str | None = None
    start_method: str | None = None
    mode: str = "warn"
    verify: str = ""
    is_module: str = ""
    user_folders: list[str] = dataclasses.field(default_factory=list)
    silence_codes: list[str] = dataclasses.field(default_factory=list)
    silence_paths: list[str] = dataclasses.field(default_factory=list)


def read(words: list[str]) -> Request:
    end = words.index("--")
    request = Request(words[0], words[end + 1 :])
    for name, _, value in (word.partition("=") for word in words[1:end]):
        earlier = getattr(request, name)
        setattr(request, name, [*earlier, value] if isinstance(earlier, list) else value)
    return request


def refuse(message: str) -> NoReturn:
    faults.say(f"shipscan: {message}")
    sys.exit(COULD_NOT_CHECK)
