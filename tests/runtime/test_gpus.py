"""On one real GPU or more. The same checks always run on the stand-in too, where they show only our own logic."""

import re

import pytest
from jobs import GPU_SPANS, stand_in


@pytest.fixture(params=["real", "stand-in"])
def run_on_gpus(request, jobs):
    def run(*arguments):
        variables = {"NCCL_SOCKET_IFNAME": "lo"} if request.param == "real" else stand_in("abc")
        out, err = jobs.run(GPU_SPANS, *arguments, **variables)
        if request.param == "real" and out.startswith("no GPU"):
            pytest.skip("needs a GPU")
        return out.splitlines(), err

    return run


def test_each_worker_takes_its_own_gpu_and_nccl_reduces(run_on_gpus):
    lines, err = run_on_gpus("collectives")
    size = int(re.search(r"^shipscan: (\d+) workers? on \1 GPUs? \(.+\)$", err, re.MULTILINE)[1])
    reduced = f"sum={size * (size + 1) // 2} mean={(size + 1) / 2:g} min={-size} max={size} last={size}"
    assert lines == [f"device={rank} current={rank} {reduced}" for rank in range(size)]


def test_buckets_that_another_thread_starts_are_averaged(run_on_gpus):
    lines, _ = run_on_gpus("buckets")
    assert set(lines) == {"".join(f"{scale * (len(lines) + 1) / 2:g};" for scale in (1, 10, 100))}


def test_more_workers_than_gpus_are_refused(run_on_gpus):
    assert "error[device-mismatch]" in "".join(run_on_gpus("counted", 1)[0])


def test_a_child_that_is_forked_after_a_launch_can_use_cuda(run_on_gpus):
    *launched, child = run_on_gpus("fork")[0]
    assert child == f"the child sees {len(launched)}"


def test_a_program_that_has_used_cuda_can_launch(run_on_gpus):
    assert run_on_gpus("counted", 0)[0][0].startswith("device=0 current=0")
