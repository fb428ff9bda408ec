import pytest
from jobs import BUILD


def run_on_gpus(jobs, *arguments):
    out, _ = jobs.run(BUILD / "tests/runtime/gpu_spans", *arguments, NCCL_SOCKET_IFNAME="lo")
    if out == "no GPU":
        pytest.skip("needs a GPU")
    return out


def test_each_worker_takes_its_own_gpu_and_nccl_reduces(jobs):
    assert set(run_on_gpus(jobs)) == {"1"}


def test_more_workers_than_gpus_are_refused(jobs):
    assert "error[device-mismatch]" in run_on_gpus(jobs, "crowded")
