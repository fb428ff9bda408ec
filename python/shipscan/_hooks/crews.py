"""The parent's side of the comparison: a group of workers that are compared with it and with each other."""

from __future__ import annotations

import itertools
import os
import threading
import time
import types
from collections.abc import Collection, Hashable, Iterable
from typing import Any, NamedTuple

from shipscan._compare.board import Board
from shipscan._compare.digests import digest
from shipscan._compare.findings import Advice, Found, report_of
from shipscan._compare.parent import Ledger
from shipscan._compare.survey import Survey
from shipscan._compare.worker import Terms
from shipscan._hooks import policy, reporting, state
from shipscan._hooks.shipment import options_for
from shipscan._model import faults
from shipscan._model.call import Call
from shipscan._model.kinds import Kinds
from shipscan._model.signals import pass_on
from shipscan._report import ShipscanWarning

WHAT = "compare workers with their parent"
TICKET = "_shipscan_ticket"
"""On a `Process`, while it starts."""

_ALWAYS_LOOKED_AT = 8
_MOST_TIME = 0.005
"""As a share of the job's, for the later looks."""
_numbers = itertools.count()


class Ticket(NamedTuple):
    """It travels as plain lists, so that a worker without shipscan can load it."""

    board: Any
    destination: str
    advice: Any
    terms: Any


class _Starting(threading.local):
    """While a framework starts workers in this thread: their crew and their terms."""

    crew: Crew | None = None
    terms = Terms()


starting = _Starting()


class Pace:
    """Lets the first few looks happen, and then as many as cost next to nothing."""

    def __init__(self) -> None:
        self._counts: dict[Hashable, int] = {}
        self._next = 0.0

    def is_due(self, what: Hashable) -> bool:
        count = self._counts.get(what, 0)
        if count < _ALWAYS_LOOKED_AT and len(self._counts) < 1000:
            self._counts[what] = count + 1
            return True
        return time.monotonic() > self._next

    def spent(self, since: float) -> None:
        now = time.monotonic()
        self._next = now + (now - since) / _MOST_TIME


def survey_of(call: Call, every_generator: bool = False) -> Survey:
    return Survey(call, Kinds(state.ownership()), every_generator)


def is_on() -> bool:
    return state.settings is not None and not policy.current.is_dry_run


def say(
    findings: Iterable[Found],
    survey: Survey,
    board: Board,
    destination: str,
    site: Any,
    started_by: str,
    run_by_worker: Collection[types.CodeType] = (),
) -> None:
    """Each is said by the first process that finds it, and is never raised, since the job's code is not its caller."""
    said = Board(board.address, "said")
    for found in findings:
        about, mark = (found.code, digest((found.spot.key, survey.call.name, site))), [os.getpid(), next(_numbers)]
        said.post(*about, *mark)
        if said.rows(*about)[:1] not in ([], [mark]):
            continue
        report = report_of(found, survey, options_for(survey.call.name), started_by, run_by_worker)
        try:
            if report.findings:
                reporting.warn(reporting.Verdict(report, destination, site and (site[0], site[1])))
        except ShipscanWarning as error:
            pass_on(error)
            faults.say(str(error))


class Crew:
    def __init__(self, destination: str, advice: Advice) -> None:
        self.destination, self._advice = destination, advice
        self.board = Board.of_this_process(str(next(_numbers)))
        self._ledger = Ledger(self.board)
        self.pace = Pace()
        self.launches = 0
        self.is_compared: dict[int, bool] = {}
        """For the code of each of its tasks."""

    def send(self, survey: Survey, site: state.Site | None, to_several: bool = False) -> None:
        """A task, for workers that take them as they come."""
        self._ledger.post(survey, site, to_several, None)

    def launch(self, survey: Survey, site: state.Site | None, is_forked: bool = False, **terms: Any) -> Terms:
        """What workers get as they start."""
        serial = next(_numbers)
        self._ledger.post(survey, site, False, serial, is_forked)
        self.launches += 1
        return Terms(serial, **terms)

    def ticket(self, terms: Terms, is_forked: bool = False) -> list[Any]:
        terms = terms._replace(started_by="fork", forked_at=time.monotonic()) if is_forked else terms
        board = [self.board.address, self.board.heading, self.board.start]
        return list(Ticket(board, self.destination, list(self._advice), list(terms)))
