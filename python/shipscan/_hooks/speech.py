"""How the hooks speak: a note on the job's own exception, a warning, or a refusal."""

from __future__ import annotations

import contextlib
import os
import sys
import warnings
from collections.abc import Iterator
from typing import NamedTuple

from shipscan._hooks import state
from shipscan._report import NotShippable, Report, ShipscanWarning


class Verdict(NamedTuple):
    report: Report
    destination: str
    """Such as "a Ray task"."""
    site: state.Site | None
    doomed: bool = False
    """The framework is about to raise by itself."""

    def text(self) -> str:
        place = ""
        if self.site:
            file = self.site[0]
            with contextlib.suppress(OSError):
                file = file.removeprefix(os.getcwd() + os.sep)
            place = f" at {file}:{self.site[1]}"
        return f"shipscan checked what goes to {self.destination}{place}\n{self.report}\n"


def _issue(warning: ShipscanWarning, site: state.Site | None) -> None:
    warnings.warn_explicit(warning, ShipscanWarning, *(site or ("shipscan", 0)))


def warn(verdict: Verdict) -> None:
    """Once for each call site, and once more if it later turns out worse."""
    key = (verdict.site or verdict.report.findings[0].path, verdict.report.ok, verdict.report.serializer)
    if key not in state.warned:
        state.warned.add(key)
        warning = ShipscanWarning(verdict._replace(site=None).text())  # The warning says where.
        warning.report = verdict.report
        _issue(warning, verdict.site)


def refusal(verdict: Verdict) -> NotShippable:
    error = NotShippable(verdict.report)
    reason = '\nmode="error" refuses warnings too: install() takes warn_bytes, silence_codes and silence_paths'
    error.args = (verdict.text() + reason * verdict.report.ok,)
    return error


def attach(error: BaseException, verdict: Verdict) -> None:
    if "shipscan_report" in vars(error):
        return
    vars(error)["shipscan_report"] = verdict.report
    note = "\n" + verdict.text()
    vars(error).setdefault("__notes__", []).append(note)
    if sys.version_info < (3, 11):  # Its tracebacks show no notes.
        warn(verdict)


def fault(what: str, error: Exception) -> None:
    if what in state.warned:
        return
    state.warned.add(what)
    with contextlib.suppress(Exception):
        from shipscan._advice import summary

        warning = ShipscanWarning(f"shipscan could not {what} ({summary(error)}); the job goes on without that check")
        try:
            _issue(warning, None)
        except ShipscanWarning:  # Not even -W error may end the job over a fault of shipscan's.
            print(warning, file=sys.stderr)


@contextlib.contextmanager
def contained(what: str) -> Iterator[None]:
    """A fault of shipscan's own is reported once, and goes no further."""
    try:
        yield
    except ShipscanWarning:
        pass  # Under -W error, while explaining an exception that matters more.
    except Exception as error:
        fault(what, error)
