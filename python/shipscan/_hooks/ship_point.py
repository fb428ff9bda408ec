"""What happens around a call that ships something."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import Any

from shipscan._hooks import policy, reporting, state
from shipscan._hooks.call_sites import call_site
from shipscan._hooks.patches import patch
from shipscan._hooks.resends import Tally, Tasks, is_worth_counting
from shipscan._hooks.shipment import Shipment, worst_of
from shipscan._model import faults
from shipscan._model.classes import MISSING
from shipscan._model.signals import interruption_in, pass_on

_MOST_LOOKS = 16
"""At one call site, however its arguments vary."""


def explain(error: BaseException, shipments: Callable[[], Iterable[Shipment]], site: state.Site | None = None) -> None:
    """Attaches the report to the framework's exception, if what was sent has an error."""
    with faults.contained("explain a failure"):
        if "shipscan_report" not in vars(error) and (verdict := worst_of(shipments(), site)) and not verdict.report.ok:
            reporting.attach(error, verdict)


class ShipPoint:
    """`shipments` and `key` take the arguments of the framework's function.

    A call site is looked at again only when `key` gives something new. If that is None, or there is no `key`,
    a failure is explained and nothing is looked at in advance.
    `launches` is False where only data or idle workers are set up, so that `shipscan check` reads on.
    `runs_jobs_code`: the call may fail for any reason, and reach ship points that are no part of this one.
    `tasks` is given where each call sends tasks to running workers, so that what they all carry can be counted.
    """

    def __init__(
        self,
        shipments: Callable[..., Iterable[Shipment]],
        key: Callable[..., Hashable] | None,
        launches: bool = True,
        name: str = "",
        runs_jobs_code: bool = False,
        tasks: Tasks | None = None,
    ) -> None:
        self._shipments, self._key, self._launches = shipments, key, launches
        self._name, self._runs_jobs_code = name, runs_jobs_code
        self._tasks = tasks
        self._latest_site: state.Site | None = None

    def attach(self, owner: Any, name: str, *aliases: Any) -> None:
        self._name = f"{owner.__name__}.{name}"
        patch(owner, name, self, *aliases)

    def _look(
        self, site: state.Site | None, args: Any, kwargs: Any
    ) -> tuple[bool, reporting.Verdict | None, Tally | None]:
        """Whether it looked, what there is to say, and where the call's tasks are counted."""
        current = policy.current
        if self._key is None:
            return False, None, None
        if site is None and not current.is_dry_run:  # A thread of the framework may go on with the latest call.
            known = state.examined.get(self._latest_site) if self._latest_site else None
            return False, None, known.get((self._name, self._key(*args, **kwargs))) if known else None
        known = state.examined.setdefault(site or ("", 0), {})
        key = (self._name, self._key(*args, **kwargs))
        self._latest_site = site if self._tasks else None
        if (tally := known.get(key, MISSING)) is not MISSING:
            return False, None, tally
        if key[1] is None or (len(known) >= _MOST_LOOKS and not current.is_dry_run):
            return False, None, None
        known[key], state.thread.largest_payload = None, 0
        verdict = current.look(self._shipments(*args, **kwargs), site, self._launches)
        if verdict and current.refuses(verdict):
            known.pop(key, None)  # A second attempt is refused too.
        elif self._tasks and site and not current.is_dry_run and is_worth_counting(state.thread.largest_payload):
            known[key] = Tally(site, self._tasks, self._shipments)
        return True, verdict, known.get(key)

    def __call__(self, original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        if state.thread.inside:
            return original(*args, **kwargs)
        site, looked, verdict, tally, fault = None, True, None, None, None
        try:
            state.thread.inside = True
            try:
                site = call_site()
                looked, verdict, tally = self._look(site, args, kwargs)
            except Exception as error:
                pass_on(error)
                policy.current.on_fault(error)
                fault = faults.summary_of_own(error)
            if verdict:
                policy.current.act_on(verdict)
            if tally and tally.is_open:
                tally.add_call(args, kwargs, site is not None)
            try:
                state.thread.inside = not self._runs_jobs_code
                result = original(*args, **kwargs)
            except Exception as error:
                if self._runs_jobs_code or interruption_in(error):
                    pass
                elif not looked:
                    explain(error, lambda: self._shipments(*args, **kwargs), site)
                elif verdict and not verdict.report.ok:
                    with faults.contained("explain a failure"):
                        reporting.attach(error, verdict)
                raise
            if fault:  # Only now is it sure that the call itself was not simply wrong.
                faults.cannot(f"check {self._name}", fault)
            return result
        finally:
            state.thread.inside = False
            if tally and tally.is_open:
                state.thread.count_task = None  # It holds the call's arguments.
