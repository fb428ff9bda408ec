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


def serialized(
    obj: object, serializer: Serializer, receiver: Receiver, options: _walker.Options, verify_timeout: float = 0
) -> Report:
    def walk(guide: Guide) -> tuple[Report, list[object]]:
        label = guide.kind_of(_root_type(obj)).label
        with serializer.context():
            forms, met = _walker.walk(
                obj, label, guide, options, serializer.name, serializer.large_capture_help, bool(verify_timeout)
            )
        guide.seen.clear()  # A guide lasts until the next garbage collection, and must not hold tensors so long.
        return Report(*forms), met

    guide = Guide(serializer, receiver)
    report, met = walk(guide)
    if verify_timeout and report.ok:
        from shipscan._verify import find_failure

        if blamed := find_failure(obj, guide, met, verify_timeout):
            report, _ = walk(Guide(serializer, receiver, blamed))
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
    return Report(*_walker.record(kind.label, problems, options, "fork"))
