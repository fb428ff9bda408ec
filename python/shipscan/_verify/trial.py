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
from pathlib import Path

from shipscan._model import faults
from shipscan._model.signals import ignoring, pass_on
from shipscan._pickling.guide import Guide
from shipscan._verify import dump
from shipscan._walker import Problem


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


def _trial(obj: object, guide: Guide, timeout: float, traced: bool) -> tuple[Problem, list[int]] | None:
    """The problem, and the ids of the objects that were in progress, from the outside in."""
    with tempfile.TemporaryDirectory(prefix="shipscan-") as name:
        folder = Path(name)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About forking beside threads: the time limit covers that.
            child = os.fork()
        if child == 0:
            dump.run(obj, guide, folder, traced)
        ending = _wait(child, timeout)

        outcome = folder / "outcome"
        facts = json.loads(outcome.read_text()) if outcome.exists() else {}
        if facts is None:
            return None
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


def find_failure(obj: object, guide: Guide, met: list[object], timeout: float) -> tuple[object, Problem] | None:
    """`met` holds what the walk saw. Only those of the child's objects can be told by their ids here."""
    failure = _trial(obj, guide, timeout, traced=False)
    if failure is None:
        return None
    _, in_progress = _trial(obj, guide, timeout, traced=True) or (None, [])
    known = {id(each): each for each in met}
    return next((known[each] for each in reversed(in_progress) if each in known), obj), failure[0]
