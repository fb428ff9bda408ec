"""Runs one inspection, for `inspect` and for the hooks."""

from __future__ import annotations

from shipscan import _walker
from shipscan._fork.search import Search
from shipscan._fork.snapshot import Snapshot
from shipscan._imports import importing
from shipscan._model import faults
from shipscan._model.call import Call
from shipscan._model.context import Context
from shipscan._model.kinds import Kinds
from shipscan._model.ownership import Ownership
from shipscan._model.serializer import Serializer
from shipscan._pickling import causes
from shipscan._pickling.guide import Guide
from shipscan._pickling.remarks import Remark
from shipscan._receiver import Receiver
from shipscan._report import Report
from shipscan._source.amend import Trail, amended
from shipscan._source.members import Step


def _root_type(obj: object) -> type:
    return obj.cls if type(obj) is Call else type(obj)


def _walk(
    obj: object, guide: Guide, options: _walker.Options, met: list[object] | None = None
) -> tuple[_walker.Result, list[Trail | None]] | None:
    serializer, label = guide.serializer, guide.kind_of(_root_type(obj)).label
    trails: list[Trail | None] = []
    try:
        with serializer.context():
            help_text = serializer.large_capture_help
            result = _walker.walk(obj, label, guide, options, serializer.name, help_text, met, trails)
    finally:
        guide.context.seen.clear()  # An exception may keep the guide, which must not hold the job's data so long.
    if result is not None and guide.context.blame and not guide.blamed:
        guide.blamed, met = guide.context.blame, [] if met is None else met
        met.clear()
        return _walk(obj, guide, options, met)
    return None if result is None else (result, trails)


def _as_written(step: Step) -> Step:
    return (step[0], step[1].value, step[2]) if issubclass(type(step[1]), Remark) else step


def _report(result: _walker.Result, trails: list[Trail | None], guide: Guide, options: _walker.Options) -> Report:
    if trails:
        trails = [each and ([_as_written(step) for step in each[0]], each[1]) for each in trails]
        instead = "" if guide.serializer.leaves_the_process else "keep it out of what is copied"
        result = amended(result, trails, guide.context.kinds, options.source_lines, instead)
    return Report(result)


def _walk_in_full(obj: object, guide: Guide, options: _walker.Options) -> tuple[Report, list[object]]:
    met: list[object] = []
    walked = _walk(obj, guide, options, met)
    assert walked is not None
    return _report(*walked, guide, options), met


def serialized(
    obj: object,
    serializer: Serializer,
    receiver: Receiver,
    ownership: Ownership,
    options: _walker.Options,
    verify_timeout: float = 0,
) -> Report:
    if not verify_timeout and (walked := _walk(obj, guide := Guide(serializer, receiver, ownership), options)):
        return _report(*walked, guide, options)
    guide = Guide(serializer, receiver, ownership)
    report, met = _walk_in_full(obj, guide, options)
    if verify_timeout and report.ok:
        with importing():
            from shipscan._verify.trial import verify

        blamed, amendments = verify(obj, guide, met, verify_timeout)
        if blamed or amendments:
            guide = Guide(serializer, receiver, ownership, blamed)
            guide.amendments = amendments or {}
            report, _ = _walk_in_full(obj, guide, options)
    return report


def _cause_among(
    error: BaseException, obj: object, guide: Guide, options: _walker.Options
) -> tuple[Report, list[Step]] | None:
    guide.causes = {id(guide.blamed[0]): (guide.blamed[0], lambda _: True)} if guide.blamed else {}
    walked = _walk(obj, guide, options, [])
    assert walked is not None
    result, trails = walked
    rows = result.findings(False)
    fitting = [
        (index, trail)
        for index, (row, trail) in enumerate(zip(rows, trails, strict=True))
        if trail is not None and row[1] == "error"
        if ((cause := guide.causes.get(id(trail[0][-1][1]))) and cause[1](error))
        or (row[0] == "too-deep" and isinstance(error, RecursionError))
    ]
    if not fitting or (len(fitting) > 1 and guide.serializer.has_unknown_rules):
        return None
    index, trail = fitting[0]
    others = sum(each[1] == "error" for each in rows) - 1
    note = f"the object has {others} more error{'s' * (others > 1)}, which shipscan.inspect() lists"
    alone = result.only([index]).amended(0, notes=[note] * bool(others))
    return _report(alone, [trail], guide, options), trail[0]


def cause_of(
    error: BaseException, obj: object, serializer: Serializer, ownership: Ownership, options: _walker.Options
) -> tuple[Report, list[Step]] | None:
    """A report with only the first finding that accounts for the error of a real dump, and the way to its value."""
    found = _cause_among(error, obj, Guide(serializer, Receiver(), ownership), options)
    if found or serializer.leaves_the_process or (part := causes.being_rebuilt(error)) is None:
        return found
    problem = _walker.Problem("load-fails", "its copy cannot be put together", "", faults.summary(error, ownership))
    return _cause_among(error, obj, Guide(serializer, Receiver(), ownership, (part, problem)), options)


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
    trails: list[Trail | None] = []
    result = _walker.record(context.kind_of(_root_type(obj)).label, problems, options, "fork", trails, obj)
    return Report(amended(result, trails, context.kinds, options.source_lines))
