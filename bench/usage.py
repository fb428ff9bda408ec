"""What a command uses of the machine.

Linux counts the size of a process that starts a command into that command's peak. So the command is started by this
file, in a bare interpreter of its own, and no peak can show as less than that interpreter's 11 MiB.
"""

import os
import sys
import time
from collections.abc import Container
from typing import NamedTuple


class Usage(NamedTuple):
    """With that of the command's children."""

    seconds: float
    cpu_seconds: float
    peak_bytes: float


def measure(command: list[str], folder: os.PathLike[str], statuses: Container[int] = (0,)) -> Usage:
    import subprocess  # Here, to keep the bare interpreter small.

    status, *figures = subprocess.check_output([sys.executable, "-IS", __file__, *command], cwd=folder).split()
    if int(status) not in statuses:
        sys.exit(f"failed in {folder}: {command}")
    return Usage(*map(float, figures))


if __name__ == "__main__":
    silence = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    start = time.perf_counter()
    _, ending, used = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=silence), 0)
    seconds = time.perf_counter() - start
    print(os.waitstatus_to_exitcode(ending), seconds, used.ru_utime + used.ru_stime, used.ru_maxrss * 1024)
