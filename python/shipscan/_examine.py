"""Runs one inspection, for `inspect` and for the hooks."""

from __future__ import annotations

from shipscan import _walker
from shipscan._call import Call
from shipscan._guide import Guide
from shipscan._receiver import Receiver
from shipscan._report import Report
from shipscan._serializers import Serializer


def _root_type(obj: object) -> type:
    return obj.cls if type(obj) is Call else type(obj)


def _walk(obj: object, guide: Guide, options: _walker.Options, met: list[object] | None) -> _walker.Result | None:
    serializer, label = guide.serializer, guide.kind_of(_root_type(obj)).label
    try:
        with serializer.context():
            return _walker.walk(obj, label, guide, options, serializer.name, serializer.large_capture_help, met)
    finally:
        guide.seen.clear()  # An exception may keep the guide, which must not hold tensors so long.


def _walk_in_full(obj: object, guide: Guide, options: _walker.Options) -> tuple[Report, list[object]]:
    met: list[object] = []
    result = _walk(obj, guide, options, met)
    assert result is not None
    return Report(result), met


def serialized(
    obj: object, serializer: Serializer, receiver: Receiver, options: _walker.Options, verify_timeout: float = 0
) -> Report:
    if not verify_timeout and (result := _walk(obj, Guide(serializer, receiver), options, None)):
        return Report(result)
    guide = Guide(serializer, receiver)
    report, met = _walk_in_full(obj, guide, options)
    if verify_timeout and report.ok:
        from shipscan._verify import find_failure

        if blamed := find_failure(obj, guide, met, verify_timeout):
            report, _ = _walk_in_full(obj, Guide(serializer, receiver, blamed), options)
    return report


def inherited(obj: object, receiver: Receiver, options: _walker.Options, sampled: bool = False) -> Report:
    """`sampled`: look only at the start of each container, and at a bounded number of objects."""
    from shipscan._inherited import Search

    search = Search(sampled)
    kind = search.kind_of(_root_type(obj))
    problems = search.problems(obj, needs_gpu=bool(receiver.gpus))
    if kind.is_data_loader and type(obj) is not Call:
        from shipscan._libraries.torch import loader_problems

        problems += [([], problem) for problem in loader_problems(obj, receiver)]
    return Report(_walker.record(kind.label, problems, options, "fork"))
