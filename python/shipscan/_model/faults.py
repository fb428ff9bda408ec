"""How a foreign exception is put into words, and how a fault of shipscan's own is said without harm to the job."""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Mapping
from typing import Any

from shipscan._model.classes import printable
from shipscan._model.error_facts import facts_of
from shipscan._model.ownership import Ownership
from shipscan._model.signals import ignoring, pass_on
from shipscan._platform import system
from shipscan._report import ShipscanWarning

_LONGEST_TEXT = 100

said: set[str] = set()
"""What has been said to be impossible."""


def describe(facts: Mapping[str, Any], ownership: Ownership) -> str:
    """A library's fixed sentence cannot hold a value of the user's. One of the user's can, so it gets its line."""
    is_users = bool(facts["file"]) and not facts["file"].startswith("<") and not ownership.is_library(facts["file"])
    text = facts["text"] or ("" if is_users or facts["file"].startswith("<") else facts["literal"])
    text = text.strip().partition("\n")[0]
    text = text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "..."
    place = f" at {os.path.basename(facts['file'])}:{facts['line']}" if is_users else ""
    return printable(facts["class"] + place + (f": {text}" if text else ""))


def summary(error: BaseException, ownership: Ownership) -> str:
    return describe(facts_of(error), ownership)


def summary_of_own(error: BaseException) -> str:
    """With the line, for a bug report."""
    facts = facts_of(error)
    return printable(f"{facts['class']} at {os.path.basename(facts['file'])}:{facts['line']}") + (
        f": {facts['text']}" if facts["text"] else ""
    )


def _try_stderr() -> None:
    """Raises if it is dead. Text that a failed write leaves in its buffer would change the job's exit status."""
    if (stream := sys.__stderr__) is not None and stream is sys.stderr:
        os.write(stream.fileno(), b"")
        if system.has_no_reader(stream):
            raise BrokenPipeError


def say(text: str) -> None:
    """Prints to stderr, if the job still has one."""
    with ignoring(OSError, ValueError):
        _try_stderr()
        if sys.stderr is not None:
            print(text, file=sys.stderr, flush=True)


def issue(warning: ShipscanWarning, site: tuple[str, int] | None) -> None:
    with ignoring(OSError, ValueError):
        _try_stderr()
        warnings.warn_explicit(warning, ShipscanWarning, *(site or ("shipscan", 0)))


def cannot(what: str, why: BaseException | str) -> None:
    """One warning for each `what`."""
    if what in said:
        return
    said.add(what)
    reason = why if isinstance(why, str) else summary_of_own(why)
    warning = ShipscanWarning(f"shipscan could not {what} ({reason}); the job goes on without that check")
    try:
        issue(warning, None)
    except Exception as error:  # Not even -W error may end the job over this.
        pass_on(error)
        say(str(warning))


class contained:
    """A fault of shipscan's own in the block is said once, and goes no further."""

    def __init__(self, what: str) -> None:
        self._what = what

    def __enter__(self) -> None:
        pass

    def __exit__(self, cls: object, error: BaseException | None, traceback: object) -> bool:
        if not isinstance(error, Exception):
            return False
        pass_on(error)
        if not isinstance(error, ShipscanWarning):  # Under -W error, while explaining an exception that matters more.
            cannot(self._what, error)
        return True
