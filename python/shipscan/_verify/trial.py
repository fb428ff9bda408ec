"""Really dumps and loads an object, in other processes, and narrows a failure down to one part of it.

A forked child dumps and then becomes a fresh interpreter, which loads. If that fails, it is done again with the
pure-Python pickler and unpickler, which can say where they are; that survives a crash or a hang too.
"""

from __future__ import annotations

import json
import os
import signal
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from shipscan._model import faults
from shipscan._model.context import Context
from shipscan._model.expansion import Expansion
from shipscan._model.signals import ignoring, pass_on
from shipscan._pickling.guide import Guide
from shipscan._verify import changes, dump
from shipscan._walker import Problem


class Outcome(NamedTuple):
    blamed: tuple[object, Problem] | None = None
    amendments: dict[int, Callable[[Expansion, Context], None]] | None = None
    """As the `Guide` takes them."""


def _wait(child: int, timeout: float) -> str:
    """How the child ended, unless it did so by itself. It never outlives this call."""
    deadline = time.monotonic() + timeout
    ended = 0
    try:
        while not ended:
            ended, status = os.waitpid(child, os.WNOHANG)
            if not ended and time.monotonic() > deadline:
                return f"did not finish in {timeout:g} s"
            time.sleep(0 if ended else 0.005)
    except ChildProcessError as error:  # The job ignores SIGCHLD, or reaps children by itself.
        pass_on(error)
        ended = child
        return "ended its process"
    finally:
        if not ended:
            os.kill(child, signal.SIGKILL)
            with ignoring(ChildProcessError):
                os.waitpid(child, 0)
    if os.WIFSIGNALED(status):
        return f"crashed its process ({signal.strsignal(os.WTERMSIG(status))})"
    return "ended its process"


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
    with tempfile.TemporaryDirectory(prefix="shipscan-") as name:
        folder = Path(name)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About forking beside threads: the time limit covers that.
            child = os.fork()
        if child == 0:
            dump.run(obj, guide, met, folder, traced)
        ending = _wait(child, timeout)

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
    known = {id(each): each for each in met}
    if isinstance(first := _trial(obj, guide, known, timeout, traced=False), Outcome):
        return first
    second = _trial(obj, guide, known, timeout, traced=True)
    in_progress = [] if isinstance(second, Outcome) else second[1]
    return Outcome((next((known[each] for each in reversed(in_progress) if each in known), obj), first[0]))
