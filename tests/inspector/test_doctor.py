"""What doctor says inside a container's limits, and of GPUs."""

import json
import subprocess

import pytest
from command import SHIPSCAN, as_json


def doctor_after(setup):
    """Its JSON, in a mount namespace of its own that these shell commands have prepared."""
    script = f'{setup} && exec "$0" doctor --format json'
    return json.loads(subprocess.check_output(["unshare", "--map-root-user", "--mount", "sh", "-c", script, SHIPSCAN]))


def test_dockers_default_shared_memory_is_a_warning():
    small = doctor_after("mount -t tmpfs -o size=64m none /dev/shm")["shm"]
    assert (small["bytes"], small["free_bytes"]) == (64 * 2**20, 64 * 2**20)
    assert "--shm-size" in small["warning"]
    assert doctor_after("mount -t tmpfs -o size=2g none /dev/shm")["shm"]["warning"] is None


@pytest.mark.parametrize(
    ("version_1", "version_2", "limit"), [(2**31, 2**31, 2**31), (9223372036854771712, "max", None)]
)
def test_the_control_groups_limit_is_read_in_either_version(version_1, version_2, limit):
    setup = f"""mount -t tmpfs none /sys/fs/cgroup && cd /sys/fs/cgroup && mkdir memory &&
        echo {version_1} >memory/memory.limit_in_bytes && echo {version_2} >memory.max"""
    assert doctor_after(setup)["memory"]["cgroup_limit_bytes"] == limit


def test_a_real_mpi_gives_its_version():
    assert "Open MPI" in as_json("doctor")["mpi"]["version"]


def test_the_gpus_are_those_that_torch_sees():
    import torch

    if not torch.cuda.is_available():
        pytest.skip("there is no GPU")
    names = [torch.cuda.get_device_name(index) for index in range(torch.cuda.device_count())]
    assert [device["name"] for device in as_json("doctor")["gpus"]["devices"]] == names
