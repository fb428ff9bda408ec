"""A large value that is sent again with every task. Small tasks are not counted, and most others cost an addition."""

from __future__ import annotations

import contextlib
import json
import math
import re
import sys
import traceback
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from shipscan._fork.members import Members
from shipscan._hooks import placed, reporting, state
from shipscan._hooks.fingerprint import Fingerprint
from shipscan._hooks.shipment import Shipment, examine
from shipscan._model import faults
from shipscan._model.call import Call
from shipscan._model.ownership import is_shipscans, is_standard
from shipscan._model.table import table
from shipscan._report import Report
from shipscan._walker import Problem, format_bytes

_SMALLEST_VALUE, _SMALLEST_TOTAL = 100_000, 100_000_000
_FIRST_LOOK, _FEWEST_TASKS, _MOST_CHANGES = 4, 16, 3


class Tasks(NamedTuple):
    """How a ship point's calls are counted. Each function takes the call's arguments."""

    messages: Callable[..., int | None] | None = None
    """If a call may send more than one. Where it gives None, the hook calls `state.thread.count_task` for each."""
    workers: Callable[..., int] | None = None
    """Where the first argument has workers of its own, each of which needs one copy in any case."""
    call: Callable[..., Call | None] | None = None
    """What each task carries, where that is more than the first shipment has."""


def _is_the_users_own_call() -> bool:
    """Otherwise a library makes the tasks, and the user cannot send their arguments in another way."""
    is_library = state.ownership().is_library
    for frame, _ in traceback.walk_stack(sys._getframe()):
        file, package = frame.f_code.co_filename, str(frame.f_globals.get("__name__")).partition(".")[0]
        if not is_library(file):
            return True
        if not (package in table().frameworks or is_standard(file) or is_shipscans(file)):
            return False
    return False


def is_worth_counting(payload_bytes: int) -> bool:
    return payload_bytes >= _SMALLEST_VALUE and _is_the_users_own_call()


def _largest_member(report: Report) -> tuple[str, int]:
    """Its path below the root, and its size: the innermost that is still most of its holder."""
    path, node = "", json.loads(report.to_json())["tree"]
    while node["children"] and (child := node["children"][0])["kind"] == "named":
        if path and child["bytes"] <= node["bytes"] / 2:
            break
        path, node = path + "." * (not child["name"].startswith("[")) + child["name"], child
    return path, node["bytes"]


def _enough_tasks(size: int, workers: int) -> int:
    chosen = (state.settings and state.settings.warn_bytes) or 0
    total = min(max(_SMALLEST_TOTAL, 10 * chosen), sys.maxsize)  # It may be infinite.
    return max(_FEWEST_TASKS, 2 * workers, math.ceil(total / size))


class Tally:
    """For the calls at one site that look alike."""

    def __init__(self, site: state.Site, tasks: Tasks, shipments: Callable[..., Iterable[Shipment]]) -> None:
        self.is_open = True
        """Whether counting can still lead to a warning."""
        self._site, self._tasks, self._shipments = site, tasks, shipments
        self._sent, self._due, self._changes = 0, _FIRST_LOOK, 0
        self._path, self._bytes, self._since = "", 0, 0
        self._first: Fingerprint | None = None

    def add_call(self, args: Any, kwargs: Any, may_raise: bool) -> None:
        """`may_raise` is False in a framework's own thread, which a warning under -W error must not end."""
        count: int | None = 0
        with faults.contained("count tasks"):
            count = self._tasks.messages(*args, **kwargs) if self._tasks.messages else 1
        if count is None:
            state.thread.count_task = lambda: self._add(1, args, kwargs, False)
        elif count:
            self._add(count, args, kwargs, may_raise)

    def _add(self, count: int, args: Any, kwargs: Any, may_raise: bool) -> None:
        self._sent += count
        if self._sent < self._due or not self.is_open:
            return
        self.is_open, verdict = False, None
        with faults.contained("count what is sent again"):
            verdict = self._look(count, args, kwargs)
        if verdict and verdict.report.findings:
            with contextlib.nullcontext() if may_raise else faults.contained("warn of what is sent again"):
                reporting.warn(verdict)

    def _look_again_at(self, count: int) -> None:
        self.is_open, self._due = True, count

    def _look(self, count: int, args: Any, kwargs: Any) -> reporting.Verdict | None:
        shipment = next(iter(self._shipments(*args, **kwargs)), None)
        if shipment is None or not shipment.serializer or shipment.on_purpose:
            return None
        if self._tasks.call and (call := self._tasks.call(*args, **kwargs)):
            shipment = shipment._replace(call=call)
        if self._first is None:
            report = examine(shipment, self._site).report
            if not report.ok or report.total_bytes < _SMALLEST_VALUE:
                return None
            self._path, self._bytes = _largest_member(report)
            if self._bytes < _SMALLEST_VALUE:
                return None

        context = placed.new_context()
        hops = Members(context).along(shipment.call, self._path)
        pool = args[0] if self._tasks.workers else None
        now = Fingerprint([hops[-1][2]] if hops else shipment.call.values(), context.kinds, pool)
        if self._first is None:
            self._first, self._since = now, self._sent - count
        elif not self._first.matches(now):
            self._first, self._changes = None, self._changes + 1
            if self._changes < _MOST_CHANGES:
                self._look_again_at(self._sent + 1)
            return None

        times = self._sent - self._since
        enough = _enough_tasks(self._bytes, self._tasks.workers(*args, **kwargs) if self._tasks.workers else 1)
        if times < enough:  # The very next task shows data that takes turns.
            self._look_again_at(self._since + min(enough, times + 1 if times < 3 else 2 * times + 1))
            return None
        total = f"{format_bytes(self._bytes)} x {times:,} tasks = {format_bytes(self._bytes * times)}"
        message = f"this is sent again with every task: {total}{' so far' * (count < times or count == 1)}"
        fix = re.sub("^it is sent [^:]*: ", "", shipment.large_help)
        return placed.verdict_on(shipment, [(hops, Problem("resent-payload", message, fix))], context, self._site)
