"""Starts programs in a network and a /dev/shm of their own, and sees what they leave behind."""

import os
import select
import subprocess
import sys
import time
from pathlib import Path

BUILD = Path(os.environ["SHIPSCAN_BUILD_DIR"])
SCENARIOS = BUILD / "tests/runtime/scenarios"
GPU_SPANS = BUILD / "tests/runtime/gpu_spans"
NETWORK = [sys.executable, Path(__file__).parents[1] / "support/network.py"]
MPI_VERSION = subprocess.check_output(["mpirun", "--version"], text=True)
IS_MPICH = "HYDRA" in MPI_VERSION
MPIRUN = ["mpirun"] if IS_MPICH else ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]

# Only so that a test that hangs still ends.
PATIENCE = 240


def stand_in(gpus, faults=""):
    """The variables that replace CUDA and NCCL with the test double that stand_in/device.hpp describes."""
    return {
        "LD_PRELOAD": str(BUILD / "tests/runtime/libstand_in_gpus.so"),
        "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
        "STAND_IN_GPUS": gpus,
        "STAND_IN_FAULTS": faults,
    }


class Jobs:
    def __init__(self, folder):
        self.folder = folder
        for name in ("shm", "tmp"):
            (folder / name).mkdir()
        self.started = []

    def start(self, *command, **variables):
        setup = 'mount --bind "$0" /dev/shm && exec "$@"'
        isolated = ["unshare", "--map-root-user", "--net", "--uts", "--mount", "sh", "-c", setup, self.folder / "shm"]
        environment = {**os.environ, "TMPDIR": str(self.folder / "tmp"), "TEST_JOB": str(self.folder), **variables}
        isolated += [*NETWORK, "loopback"]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen(
            [*map(str, [*isolated, *command])], env=environment, bufsize=0, start_new_session=True, **pipes
        )
        self.started.append(process)
        return process

    def run(self, *command, status=0, **variables):
        process = self.start(*command, **variables)
        out, err = (text.decode() for text in process.communicate(timeout=PATIENCE))
        assert process.returncode == status or (status is None and process.returncode != 0), out + err
        return out, err

    def processes(self):
        mark = f"TEST_JOB={self.folder}\0".encode()
        found = []
        for entry in Path("/proc").glob("[0-9]*"):
            try:
                if mark in (entry / "environ").read_bytes():
                    found.append(int(entry.name))
            except OSError:
                continue
        return found

    def survivors(self):
        """The processes that are still there once the job's processes have had time to end."""
        deadline = time.monotonic() + 30
        while self.processes() and time.monotonic() < deadline:
            time.sleep(0.05)
        return self.processes()

    def leftovers(self):
        """Those, and the files."""
        return [*self.survivors(), *self.folder.glob("shm/*"), *self.folder.glob("tmp/*")]


def next_line(process, seconds=PATIENCE):
    assert select.select([process.stdout], [], [], seconds)[0], f"nothing was printed for {seconds} s"
    return process.stdout.readline().decode()
