"""How the hooks report: a note on the job's own exception, a warning, or a refusal."""

from __future__ import annotations

import os
import sys
from typing import NamedTuple

from shipscan._hooks import state
from shipscan._model import faults
from shipscan._model.signals import ignoring
from shipscan._report import NotShippable, Report, ShipscanWarning


class Verdict(NamedTuple):
    report: Report
    destination: str
    """Such as "a Ray task". Empty for a post-mortem."""
    site: state.Site | None
    doomed: bool = False
    """The framework is about to raise by itself."""
    only_advises: bool = False

    def text(self) -> str:
        place = ""
        if self.site:
            file = self.site[0]
            with ignoring(OSError):
                file = file.removeprefix(os.getcwd() + os.sep)
            place = f" at {file}:{self.site[1]}"
        opening = f"checked what goes to {self.destination}" if self.destination else "found the cause of this error"
        return f"shipscan {opening}{place}\n{self.report}\n"


def warn(verdict: Verdict) -> None:
    """Once for each call site, and once more if it later turns out worse."""
    key = (verdict.site or verdict.report.findings[0].path, verdict.report.ok, verdict.report.serializer)
    if key not in state.warned:
        state.warned.add(key)
        warning = ShipscanWarning(verdict._replace(site=None).text())  # The warning says where.
        warning.report = verdict.report
        faults.issue(warning, verdict.site)


def refusal(verdict: Verdict) -> NotShippable:
    error = NotShippable(verdict.report)
    reason = '\nmode="error" refuses warnings too: install() takes warn_bytes, silence_codes and silence_paths'
    error.args = (verdict.text() + reason * verdict.report.ok,)
    return error


def is_explained(error: BaseException) -> bool:
    """Whether its traceback, with those of its causes, has a report in it."""
    links: list[BaseException] = [error]
    for link in links:
        if isinstance(link, NotShippable) or "shipscan_report" in vars(link):
            return True
        shown = link.__cause__ or (None if link.__suppress_context__ else link.__context__)
        links += [shown] if shown and not any(shown is each for each in links) else []
    return False


def add_note(error: BaseException, text: str) -> None:
    vars(error).setdefault("__notes__", []).append("\n" + text)


def attach(error: BaseException, verdict: Verdict) -> None:
    if "shipscan_report" in vars(error):
        return
    vars(error)["shipscan_report"] = verdict.report
    add_note(error, verdict.text())
    if sys.version_info < (3, 11):  # Its tracebacks show no notes.
        warn(verdict)
