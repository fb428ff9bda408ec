"""What a framework is about to send, in that framework's terms, and the report on it."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from shipscan import _examine
from shipscan._fork.snapshot import Snapshot
from shipscan._hooks import state
from shipscan._hooks.reporting import Verdict
from shipscan._model import faults
from shipscan._model.call import Call, make_call
from shipscan._model.options import options_of
from shipscan._model.serializer import Serializer, choose
from shipscan._model.views import ONLY_TOGETHER
from shipscan._receiver import Receiver
from shipscan._report import Report
from shipscan._walker import Options, Problem, format_bytes

_LARGE = 10_000_000
_TRIAL_SECONDS = 60
_WASTE = {"duplicated-data", "large-capture", "oversized-view"}
# No other warning is ever refused, so that a job which passes today passes after an upgrade too.
_REFUSED_WARNINGS = {*_WASTE, "fork-shared-handle"}
_FOUND_ONLY_BY_THE_RECEIVER = {
    "device-mismatch",
    "fork-after-cuda",
    "load-fails",
    "not-importable",
    "payload-too-large",
    "shm-exhausted",
}


class Limit(NamedTuple):
    """The size from which a framework refuses a function."""

    bytes: int
    refusal: str
    """Such as "Ray refuses a function"."""
    at_once: bool = True


class Shipment(NamedTuple):
    call: Call
    destination: str
    serializer: str | type[Serializer] | None
    """None if a forked process inherits it."""
    receiver: Receiver = Receiver()
    spawning: bool = False
    large_help: str = ""
    gpu_help: str = ""
    on_purpose: bool = False
    """It is data that the user means to send, so it is never a large capture."""
    warn_bytes: float = _LARGE
    limit: Limit | None = None
    reducers: dict[type, Any] | None = None
    sent_anyway: Callable[[], bool] | None = None
    """Asked after an error, where the framework has another way of sending."""
    runs: tuple[object, ...] = ()
    """The code that a forked process will run."""
    at_fork: Snapshot | None = None
    """If that process is already running."""
    only_advises: bool = False
    """`mode="error"` refuses it only if the dump is sure to fail, since such jobs have passed before."""
    pickled_later: bool = False
    """The call itself will not raise."""


def call_of(function: object, args: Iterable[object] = (), kwargs: Mapping[str, object] | None = None) -> Call:
    return make_call(state.ownership(), function, args, kwargs or {})


def options_for(name: str, shipment: Shipment | None = None, silenced: Iterable[str] = ()) -> Options:
    chosen = state.settings or state.Settings()
    on_purpose = shipment is None or shipment.on_purpose
    return options_of(
        name,
        None if on_purpose else chosen.max_bytes,
        math.inf if shipment is None or on_purpose else _large_from(shipment),
        [*chosen.silence_codes, *silenced],
        chosen.silence_paths,
        chosen.source_lines,
    )


def _large_from(shipment: Shipment) -> float:
    chosen = state.settings and state.settings.warn_bytes
    return shipment.warn_bytes if chosen is None else chosen


def _dump_errors(report: Report) -> set[str]:
    return {each.code for each in report.findings if each.severity == "error"} - _FOUND_ONLY_BY_THE_RECEIVER


def _serializer_of(shipment: Shipment) -> Serializer:
    assert shipment.serializer is not None
    serializer = choose(shipment.serializer, None, shipment.spawning)
    serializer.large_capture_help = shipment.large_help or serializer.large_capture_help
    serializer.gpu_help = shipment.gpu_help or serializer.gpu_help
    serializer.reducers = shipment.reducers or {}
    return serializer


def examine(shipment: Shipment, site: state.Site | None, sampled: bool = False) -> Verdict:
    """`sampled`: of what a forked process inherits, look at no more than can be done quickly."""
    call, limit, ownership = shipment.call, shipment.limit, state.ownership()
    if shipment.serializer is None:
        options = options_for(call.name)
        report = _examine.inherited(
            call, shipment.receiver, ownership, options, sampled, shipment.runs, shipment.at_fork
        )
        return Verdict(report, shipment.destination, site)

    serializer = _serializer_of(shipment)

    def report_on(subject: Call, silenced: Iterable[str] = ()) -> Report:
        options = options_for(call.name, shipment, silenced)
        return _examine.serialized(subject, serializer, shipment.receiver, ownership, options)

    report, refused = report_on(call), False
    if shipment.sent_anyway and _dump_errors(report) and shipment.sent_anyway():
        report = report_on(call, _dump_errors(report))
    if limit and report.total_bytes >= limit.bytes:
        alone = report_on(Call(call.name, call.cls, (), call.function))
        if alone.total_bytes >= limit.bytes:
            top = alone.largest(1)[0]
            message = f"{limit.refusal} of {format_bytes(limit.bytes)} or more"
            fix = f"start with {top.path} ({format_bytes(top.bytes)})"
            call.problems = [Problem("payload-too-large", message, fix, format_bytes(alone.total_bytes))]
            report, refused = report_on(call), limit.at_once
    state.thread.largest_payload = max(state.thread.largest_payload, report.total_bytes)
    doomed = (refused or bool(_dump_errors(report))) and (
        not shipment.pickled_later or (state.settings or state.Settings()).mode == "error"
    )
    return Verdict(report, shipment.destination, site, doomed, shipment.only_advises)


def has_refused_warning(report: Report) -> bool:
    return any(
        each.code in _REFUSED_WARNINGS and not each.message.startswith(ONLY_TOGETHER) for each in report.findings
    )


def _is_small(report: Report, shipment: Shipment) -> bool:
    return shipment.serializer is not None and report.total_bytes < _large_from(shipment)


def _is_worth_saying(report: Report, shipment: Shipment) -> bool:
    """Waste in a small payload is not."""
    codes = {each.code for each in report.findings} - {"estimated-size", "not-verified"}
    return bool(codes - _WASTE if _is_small(report, shipment) else codes)


def _tried(shipment: Shipment, site: state.Site | None) -> Verdict:
    """The trial's process is not the real worker, so what fails there is never refused."""
    options, serializer = options_for(shipment.call.name, shipment), _serializer_of(shipment)
    report = _examine.serialized(
        shipment.call, serializer, shipment.receiver, state.ownership(), options, _TRIAL_SECONDS
    )
    return Verdict(report, shipment.destination, site, only_advises=True)


def _say_what_was_not_checked(report: Report) -> None:
    for finding in report.findings:
        if finding.code == "not-verified":
            faults.cannot(f"check a {finding.type}", finding.detail or finding.message)


def worst_of(shipments: Iterable[Shipment], site: state.Site | None) -> Verdict | None:
    """The first with an error, else with a warning that could be refused, else with any that is worth saying."""
    found, passed, chosen = None, [], state.settings or state.Settings()
    for shipment in shipments:
        verdict = examine(shipment, site, sampled=True)
        _say_what_was_not_checked(verdict.report)
        if not verdict.report.ok:
            return verdict
        if _is_small(verdict.report, shipment) or not has_refused_warning(verdict.report):
            verdict = verdict._replace(only_advises=True)
        is_worse = found is None or (found.only_advises and not verdict.only_advises)
        if is_worse and _is_worth_saying(verdict.report, shipment):
            found = verdict
        goes_another_way = shipment.sent_anyway and verdict.report.silenced
        if chosen.verify and shipment.serializer is not None and not goes_another_way:
            passed.append((shipment, verdict.report))
    if found and not found.only_advises and chosen.mode == "error":
        return found  # It may be refused, which a trial's verdict would hide.
    for shipment, report in passed:
        verdict = _tried(shipment, site)
        _say_what_was_not_checked(verdict.report)
        if len(verdict.report.findings) > len(report.findings) and _is_worth_saying(verdict.report, shipment):
            return verdict
    return found
