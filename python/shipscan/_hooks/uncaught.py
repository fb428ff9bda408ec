"""The post-mortem under the hooks: for an exception that nothing caught, or that is about to leave its process."""

from __future__ import annotations

import atexit
import sys
import threading
import traceback
from collections.abc import Callable
from typing import Any

from shipscan._hooks import patches, reporting, state
from shipscan._hooks.call_sites import site_among
from shipscan._hooks.reporting import Verdict
from shipscan._hooks.shipment import options_for
from shipscan._model import faults
from shipscan._postmortem.explain import explain


def verdict_on(error: BaseException, caller: str = "__main__") -> Verdict | None:
    found = explain(error, state.ownership(caller), options_for)
    if found is None:
        return None
    lines = dict(traceback.walk_tb(error.__traceback__))  # A frame that has gone on since has another line now.
    site = site_among((frame, lines.get(frame, line)) for frame, line in traceback.walk_stack(found.frame))
    return Verdict(found.report, "", site)


def text_on(error: BaseException | None) -> str:
    """Empty unless a dump failed, and the traceback does not explain that already."""
    with faults.contained("explain a failure"):
        if error is None or reporting.is_explained(error) or not (verdict := verdict_on(error)):
            return ""
        vars(error)["shipscan_report"] = verdict.report
        reporting.record(verdict)
        return verdict.text()
    return ""


def annotate(error: BaseException, meanwhile: Callable[[], object] = bool) -> None:
    """For one that will be printed, if at all, by other code or in another process.

    `meanwhile` runs once the traceback has been read, and does not see its notes.
    """
    text = text_on(error)
    notes = vars(error).pop("__notes__", None) if "shipscan_report" in vars(error) else None
    try:
        meanwhile()
    finally:
        vars(error).update({"__notes__": notes} if notes else {})
    if text:
        reporting.add_note(error, text)
        if sys.version_info < (3, 11):  # Its tracebacks show no notes.
            faults.say(text)


def annotating(function: Callable[..., Any]) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except Exception as error:
            annotate(error)
            raise

    return call


def say(error: BaseException | None) -> None:
    if text := text_on(error):
        faults.say("\n" + text.rstrip())


def _in_main_thread(original: Callable[..., Any], /, cls: object, error: BaseException, *rest: object) -> None:
    original(cls, error, *rest)
    say(error)


def _around_decorating_hook(original: Callable[..., Any], /, cls: object, error: BaseException, *rest: object) -> None:
    text, notes = text_on(error), vars(error).get("__notes__", [])
    if sys.version_info >= (3, 11) and notes and str(vars(error).get("shipscan_report")) in notes[-1]:
        text = notes.pop()
    original(cls, error, *rest)
    if text:
        faults.say("\n" + text.strip())


def keep_report_plain() -> None:
    """After a library has set a hook that puts a prefix before each line, which would spoil the code to paste."""
    patches.patch(sys, "excepthook", _around_decorating_hook)


def _in_other_thread(original: Callable[..., Any], /, details: Any) -> None:
    original(details)
    say(details.exc_value)


def _at_exit() -> None:
    """For a job that has put an exception hook of its own in the place of ours."""
    say(getattr(sys, "last_value", None))


def attach() -> None:
    patches.patch(sys, "excepthook", _in_main_thread)
    patches.patch(threading, "excepthook", _in_other_thread)
    atexit.register(_at_exit)
    patches.on_undo(lambda: atexit.unregister(_at_exit))
