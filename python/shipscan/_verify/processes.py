"""The processes of one trial. Each function says how the last of them ended, and none outlives it."""

from __future__ import annotations

import os
import signal
import subprocess
import time
import warnings
from collections.abc import Container
from pathlib import Path

from shipscan._model.signals import ignoring, pass_on
from shipscan._pickling.guide import Guide
from shipscan._platform import system
from shipscan._verify import dump

_FIRST_CRASH_CODE = 0xC000_0000  # Of Windows.


def _ending(status: int | None, timeout: float) -> str:
    """`status` is as `subprocess` gives it."""
    if status is None:
        return f"did not finish in {timeout:g} s"
    if status < 0:
        return f"crashed its process ({signal.strsignal(-status)})"
    return f"crashed its process (status 0x{status:X})" if status >= _FIRST_CRASH_CODE else "ended its process"


def _wait(child: int, timeout: float) -> int | None:
    deadline = time.monotonic() + timeout
    ended = 0
    try:
        while not ended:
            ended, status = os.waitpid(child, os.WNOHANG)
            if not ended and time.monotonic() > deadline:
                return None
            time.sleep(0 if ended else 0.005)
    except ChildProcessError as error:  # The job ignores SIGCHLD, or reaps children by itself.
        pass_on(error)
        ended = child
        return 0
    finally:
        if not ended:
            os.kill(child, signal.SIGKILL)
            with ignoring(ChildProcessError):
                os.waitpid(child, 0)
    return os.waitstatus_to_exitcode(status)


def with_fork(obj: object, guide: Guide, met: Container[int], folder: Path, traced: bool, timeout: float) -> str:
    """A forked child dumps, and then becomes a fresh interpreter, which loads."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # About forking beside threads: the time limit covers that.
        child = os.fork()
    if child == 0:
        dump.run_in_forked_child(obj, guide, met, folder, traced)
    return _ending(_wait(child, timeout), timeout)


def without_fork(obj: object, guide: Guide, met: Container[int], folder: Path, traced: bool, timeout: float) -> str:
    """This process dumps, with no time limit, and a fresh interpreter loads."""
    if (descriptors := dump.run_in_the_job(obj, guide, met, folder, traced)) is None:
        return ""
    quiet, passed = subprocess.DEVNULL, descriptors if system.passes_descriptors else ()
    status = None
    with ignoring(subprocess.TimeoutExpired):
        command = dump.loader_command(folder)
        status = subprocess.call(command, stdin=quiet, stdout=quiet, stderr=quiet, pass_fds=passed, timeout=timeout)
    return _ending(status, timeout)
