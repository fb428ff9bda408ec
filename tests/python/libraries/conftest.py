"""A Ray cluster as a container would have it: loopback only, and 64 MiB of /dev/shm."""

import os
import subprocess
import sys
import tempfile
from types import SimpleNamespace

import pytest
from sandbox import sandboxed

HEAD = """
import ray, sys
address = ray.init(num_cpus=8, include_dashboard=False, object_store_memory=10**9).address_info["gcs_address"]
print(address, flush=True)
sys.stdin.read()
"""


@pytest.fixture(scope="module", autouse=True)
def _pythons_own_allocator():
    """Jobs stay under ASan, but with every object from its malloc they would take twice as long to import PyTorch."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PYTHONMALLOC", raising=False)
        yield


@pytest.fixture(scope="session")
def cluster():
    """`prefix` and `env` start a program inside it. Its workers have not been told of shipscan."""
    with tempfile.TemporaryDirectory(prefix="ray", dir="/tmp") as home:  # The paths of its sockets must be short.
        env = {
            "HOME": home,
            "RAY_TMPDIR": home,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_worker_niceness": "0",  # Or they starve on a busy machine.
            "RAY_enable_worker_prestart": "false",
            "RAY_prestart_worker_first_driver": "false",
            "AWS_EC2_METADATA_DISABLED": "true",
            "GLOO_SOCKET_IFNAME": "lo",
        }
        command = [*sandboxed("64m"), sys.executable, "-c", HEAD]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, env={**os.environ, **env}, **pipes) as head:
            address = head.stdout.readline().strip()
            assert address, "Ray did not start"
            enter = [
                "nsenter",
                f"--target={head.pid}",
                "--user",
                "--net",
                "--mount",
                "--preserve-credentials",
                "--wd=.",
            ]
            yield SimpleNamespace(prefix=enter, env={**env, "RAY_ADDRESS": address})
