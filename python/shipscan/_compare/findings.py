"""What the comparison has found, and its report."""

from __future__ import annotations

import functools
import types
from collections.abc import Collection
from typing import NamedTuple

from shipscan._compare.changes import may_have_run
from shipscan._compare.spot import Spot
from shipscan._compare.survey import Survey
from shipscan._model.source import line_of
from shipscan._report import Report
from shipscan._source.amend import Trail, amended
from shipscan._source.files import Use
from shipscan._walker import Options, Problem, record


class Advice(NamedTuple):
    """The fixes that fit one kind of worker."""

    for_global: str = "pass the value to the worker as an argument"
    for_generator: str = "give each task a seed of its own, and make the generator from it there"
    for_librarys_generator: str = "give each task a seed of its own, and seed the generator with it there"
    for_file: str = "ship the path and open the file in each worker, or read with os.pread()"


class Found(NamedTuple):
    spot: Spot
    code: str
    message: str = ""
    help: str = ""
    evidence: str = ""
    change: Use | None = None
    """Its line is shown, in the place of the one that first assigns the value."""


def report_of(
    found: Found, survey: Survey, options: Options, started_by: str, run_by_worker: Collection[types.CodeType]
) -> Report:
    kinds, spot = survey.kinds, found.spot
    steps = [each for each in spot.chain()[::-1] if each.way]
    root = spot.chain()[-1].value if steps and steps[0].name else survey.call  # An argument has no name of the code's.
    path = [(each.way, kinds.of(each.cls).label, each.value) for each in steps if each.way]
    trails: list[Trail | None] = []
    problem = Problem(found.code, found.message, found.help, found.evidence)
    result = record(kinds.of(survey.call.cls).label, [(path, problem)], options, started_by, trails, root)
    if found.change is None or not trails:
        has_run = functools.partial(may_have_run, run_by_worker)
        return Report(amended(result, trails, kinds, options.source_lines, may_have_run=has_run))
    file, node = found.change.file, found.change.node
    text = line_of(file, node.lineno) if options.source_lines else ""
    name = spot.key if spot.is_standing else getattr(node, "attr", getattr(node, "id", ""))
    return Report(result.amended(0, (file, node.lineno, node.col_offset + 1, text, name, "is changed")))
