"""How the hooks report: a note on the job's own exception, a warning, or a refusal."""

from __future__ import annotations

import os
import re
import sys
from typing import NamedTuple

from shipscan._hooks import job_report, state
from shipscan._model import faults
from shipscan._model.signals import ignoring
from shipscan._report import Finding, NotShippable, Report, ShipscanWarning

_MOST_PATHS = 4
"""That are warned of with one code at one call site."""
_ABOUT_THE_REPORT = ("estimated-size", "not-verified")


class Verdict(NamedTuple):
    report: Report
    destination: str
    """Such as "a Ray task". Empty for a post-mortem."""
    site: state.Site | None
    doomed: bool = False
    """The framework is about to raise by itself."""
    only_advises: bool = False

    def place(self) -> str:
        if not self.site:
            return ""
        file = self.site[0]
        with ignoring(OSError):
            file = file.removeprefix(os.getcwd() + os.sep)
        return f" at {file}:{self.site[1]}"

    def text(self) -> str:
        place = self.place()
        opening = f"checked what goes to {self.destination}" if self.destination else "found the cause of this error"
        return f"shipscan {opening}{place}\n{self.report}\n"


def record(verdict: Verdict) -> None:
    """Adds it to the file of `shipscan run --report`, if there is one."""
    with faults.contained("add to the job's report"):
        occasion = f"in what goes to {verdict.destination}" if verdict.destination else "as the cause of an error"
        job_report.add(verdict.report, occasion + verdict.place())


def _is_news(finding: Finding, verdict: Verdict) -> bool:
    """The elements of one container count as one path, so that a loop over them is warned of once."""
    path = re.sub(r"\[[^]]*]", "[*]", finding.path)
    where = verdict.site or re.split(r"[.[]", path)[0]
    said = state.warned.setdefault((where, verdict.report.serializer, finding.code), set())
    is_news = path not in said and len(said) < _MOST_PATHS
    if is_news:
        said.add(path)
    return is_news


def warn(verdict: Verdict) -> None:
    """Once for each call site, and again if a finding there has another code or path."""
    record(verdict)
    findings = verdict.report.findings
    telling = [each for each in findings if each.code not in _ABOUT_THE_REPORT] or findings
    if sum(_is_news(each, verdict) for each in telling):
        warning = ShipscanWarning(verdict._replace(site=None).text())  # The warning says where.
        warning.report = verdict.report
        faults.issue(warning, verdict.site)


def refusal(verdict: Verdict) -> NotShippable:
    record(verdict)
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
    record(verdict)
    add_note(error, verdict.text())
    if sys.version_info < (3, 11):  # Its tracebacks show no notes.
        warn(verdict)
