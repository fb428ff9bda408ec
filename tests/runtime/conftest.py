import contextlib
import os
import shutil
import signal
import tempfile
from pathlib import Path

import pytest
from jobs import Jobs


@pytest.fixture
def jobs():
    # MPI puts sockets under TMPDIR, whose path must therefore be short.
    started = Jobs(Path(tempfile.mkdtemp(prefix="job")))
    yield started
    for process in started.processes():
        with contextlib.suppress(ProcessLookupError):
            os.kill(process, signal.SIGKILL)
    for process in started.started:
        with process:
            process.wait()
    shutil.rmtree(started.folder)
