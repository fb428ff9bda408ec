"""The wording that libraries of one kind share, and the problem behind a reducer's exception."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from shipscan._model.rules import Handle, SharedByFork
from shipscan._walker import Problem

LAZILY = "create it where it is used"
FROM_ITS_PARTS = f"ship what it is made from, and {LAZILY}"
IN_EACH_WORKER = "in each worker, on first use, and leave none open in the parent"


def http_client(types: str, made_by: str = "", travels_with: str = "") -> Handle:
    help_text = f"ship the URL, not the HTTP client: {LAZILY}"
    message = "an HTTP client cannot leave its process"
    return Handle(types, "connection", help_text, message, made_by, travels_with=travels_with)


def database(
    types: str, made_by: str = "", is_open: Callable[[Any], bool] | None = None, reconnects: bool = False
) -> Handle:
    return Handle(
        types,
        "connection",
        "ship the database's URL or path, and connect inside the worker",
        "a database connection cannot leave its process",
        made_by,
        is_open and SharedByFork(is_open, "a database connection", f"connect {IN_EACH_WORKER}"),
        reconnects,
    )


def event_writer(types: str) -> Handle:
    return Handle(types, "file-handle", "ship the log folder, and create the writer on the worker that logs")


def for_error(summary: str, handle: Handle | None, own_code: bool, is_users: bool) -> Problem:
    """`own_code`: the class has serialization code of its own. `is_users`: the user has written that."""
    if handle:
        return Problem(handle.code, handle.message, handle.help)
    fix = f"fix its __reduce__ or __getstate__, or leave it behind and {LAZILY}" if is_users else FROM_ITS_PARTS
    return Problem("reducer-raised" if own_code else "unpicklable", "", fix, summary)


def for_own_fault(summary: str) -> Problem:
    message = "shipscan failed on this value, which is no fault of the value; it is not fully checked"
    return Problem(
        "not-verified", message, "pass verify=True to try a real dump and load, and report this bug", summary
    )
