"""The verdict on a problem that a hook has found by itself, with no walk."""

from __future__ import annotations

from shipscan._fork.search import Placed
from shipscan._hooks import state
from shipscan._hooks.reporting import Verdict
from shipscan._hooks.shipment import Shipment, options_for
from shipscan._model.context import Context
from shipscan._model.kinds import Kinds
from shipscan._receiver import Receiver
from shipscan._report import Report
from shipscan._source.amend import Trail, amended
from shipscan._walker import record


def new_context() -> Context:
    return Context(Kinds(state.ownership()), Receiver())


def verdict_on(shipment: Shipment, problems: list[Placed], context: Context, site: state.Site | None) -> Verdict:
    """`context` is the one in which the problems' paths were found."""
    call, options = shipment.call, options_for(shipment.call.name)
    serializer = getattr(shipment.serializer, "name", shipment.serializer)
    trails: list[Trail | None] = []
    result = record(context.kind_of(call.cls).label, problems, options, str(serializer), trails, call)
    return Verdict(Report(amended(result, trails, context.kinds, options.source_lines)), shipment.destination, site)
