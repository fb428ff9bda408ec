"""Really dumps and loads an object, and narrows a failure down to one part of it.

If that fails, it is done again with the pure-Python pickler and unpickler, which can say where they are; that
survives a crash or a hang too.
"""

from __future__ import annotations

import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from shipscan._model import faults
from shipscan._model.context import Context
from shipscan._model.expansion import Expansion
from shipscan._model.signals import ignoring
from shipscan._pickling.guide import Guide
from shipscan._platform import system
from shipscan._verify import changes, dump, processes
from shipscan._walker import Problem


class Outcome(NamedTuple):
    blamed: tuple[object, Problem] | None = None
    amendments: dict[int, Callable[[Expansion, Context], None]] | None = None
    """As the `Guide` takes them."""


def _compared(obj: object, guide: Guide, met: dict[int, object], folder: Path) -> Outcome:
    with ignoring(OSError, ValueError):
        found = json.loads((folder / "differences").read_text())
        outline = json.loads((folder / "outline").read_text()) if found else []
        return Outcome(None, changes.amendments(outline, found, met, guide.context))
    return Outcome((obj, Problem("not-verified", "it loads, but its copy could not be compared with it")))


def _trial(
    obj: object, guide: Guide, met: dict[int, object], timeout: float, traced: bool
) -> Outcome | tuple[Problem, list[int]]:
    """If it fails: the problem, and the ids of the objects that were in progress, from the outside in."""
    with tempfile.TemporaryDirectory(prefix="shipscan-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        run = processes.with_fork if system.can_fork_a_trial else processes.without_fork
        ending = run(obj, guide, met, folder, traced, timeout)

        outcome = folder / "outcome"
        facts = json.loads(outcome.read_text()) if outcome.exists() else {}
        if facts is None:
            return Outcome() if traced else _compared(obj, guide, met, folder)
        error = faults.describe(facts, guide.context.ownership) if facts else ending
        loading = (folder / "dumped").exists()
        detail = error if facts else ""
        verb = "failed" if facts else error
        if (folder / "preparing").exists():
            return Problem("not-verified", detail=error), []
        if loading:
            problem = Problem("load-fails", f"loading this in a fresh process {verb}", detail=detail)
        elif not guide.serializer.leaves_the_process:
            problem = Problem("load-fails", f"really copying this {verb}", detail=detail)
        else:
            problem = Problem("reducer-raised", f"really dumping this {verb}", detail=detail)
        return problem, dump.objects_in_progress(folder, loading) if traced else []


def verify(obj: object, guide: Guide, met: list[object], timeout: float) -> Outcome:
    """`met` holds what the walk saw. Only those of the child's objects can be told by their ids here."""
    if not (
        guide.serializer.leaves_the_process or system.can_fork_a_trial
    ):  # The copies' `__del__` would run in the job.
        return Outcome((obj, Problem("not-verified", "verifying a deep copy needs Linux", "leave out verify=True")))
    known = {id(each): each for each in met}
    if isinstance(first := _trial(obj, guide, known, timeout, traced=False), Outcome):
        return first
    second = _trial(obj, guide, known, timeout, traced=True)
    in_progress = [] if isinstance(second, Outcome) else second[1]
    return Outcome((next((known[each] for each in reversed(in_progress) if each in known), obj), first[0]))
