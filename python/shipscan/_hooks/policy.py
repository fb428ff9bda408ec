"""What is done at a ship point: warn, refuse, or, under `shipscan check`, report and end the process."""

from __future__ import annotations

from collections.abc import Iterable

from shipscan._hooks import reporting, state
from shipscan._hooks.reporting import Verdict
from shipscan._hooks.shipment import Shipment, has_refused_warning, worst_of
from shipscan._platform import system


class Warn:
    foresees = False
    """Whether a failure must be found before anything is sent, and not only explained."""
    is_dry_run = False
    """Whether no worker is to start."""
    default_start_method: str | None = None
    """In a dry run, it may stand in for the platform's."""

    def look(self, shipments: Iterable[Shipment], site: state.Site | None, launches: bool) -> Verdict | None:
        return worst_of(shipments, site)

    def refuses(self, verdict: Verdict) -> bool:
        return False

    def act_on(self, verdict: Verdict) -> None:
        if self.refuses(verdict):
            raise reporting.refusal(verdict)
        if not verdict.doomed:
            reporting.warn(verdict)

    def on_fault(self, error: Exception) -> None:
        """If this returns, the job goes on."""

    def on_start_method_named(self, method: str) -> None:
        """The job has asked for it by name, so it is more than the platform's default."""

    def on_start(self, destination: str, method: str, is_real: bool) -> None:
        """In a dry run, where the job starts processes outside a ship point. A pool's do not really start."""


class Refuse(Warn):
    foresees = True

    def refuses(self, verdict: Verdict) -> bool:
        if verdict.only_advises:
            return verdict.doomed
        return not verdict.report.ok or has_refused_warning(verdict.report)


current = Warn()


def _after_fork() -> None:
    global current
    state.thread.inside = False
    if current.is_dry_run:
        current = Warn()
        state.reset()


system.after_fork(_after_fork)
