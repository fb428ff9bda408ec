"""Runs one inspection, for `inspect` and for the hooks."""

from __future__ import annotations

from shipscan import _walker
from shipscan._fork.search import Search
from shipscan._fork.snapshot import Snapshot
from shipscan._imports import importing
from shipscan._model.call import Call
from shipscan._model.context import Context
from shipscan._model.kinds import Kinds
from shipscan._model.ownership import Ownership
from shipscan._model.serializer import Serializer
from shipscan._pickling.guide import Guide
from shipscan._receiver import Receiver
from shipscan._report import Report


def _root_type(obj: object) -> type:
    return obj.cls if type(obj) is Call else type(obj)


def _walk(obj: object, guide: Guide, options: _walker.Options, met: list[object] | None) -> _walker.Result | None:
    serializer, label = guide.serializer, guide.kind_of(_root_type(obj)).label
    try:
        with serializer.context():
            return _walker.walk(obj, label, guide, options, serializer.name, serializer.large_capture_help, met)
    finally:
        guide.context.seen.clear()  # An exception may keep the guide, which must not hold the job's data so long.


def _walk_in_full(obj: object, guide: Guide, options: _walker.Options) -> tuple[Report, list[object]]:
    met: list[object] = []
    result = _walk(obj, guide, options, met)
    assert result is not None
    return Report(result), met


def serialized(
    obj: object,
    serializer: Serializer,
    receiver: Receiver,
    ownership: Ownership,
    options: _walker.Options,
    verify_timeout: float = 0,
) -> Report:
    if not verify_timeout and (result := _walk(obj, Guide(serializer, receiver, ownership), options, None)):
        return Report(result)
    guide = Guide(serializer, receiver, ownership)
    report, met = _walk_in_full(obj, guide, options)
    if verify_timeout and report.ok:
        with importing():
            from shipscan._verify.trial import find_failure

        if blamed := find_failure(obj, guide, met, verify_timeout):
            report, _ = _walk_in_full(obj, Guide(serializer, receiver, ownership, blamed), options)
    return report


def inherited(
    obj: object,
    receiver: Receiver,
    ownership: Ownership,
    options: _walker.Options,
    sampled: bool = False,
    runs: tuple[object, ...] = (),
    at_fork: Snapshot | None = None,
) -> Report:
    """`runs` is the code that the child will run. `at_fork` is for a child that is already running."""
    context = Context(Kinds(ownership), receiver)
    problems = Search(context, sampled, at_fork).problems(obj, runs)
    problems += [([], problem) for problem in context.conclusions(obj)]
    return Report(_walker.record(context.kind_of(_root_type(obj)).label, problems, options, "fork"))
