"""What a node's drivers, its scheduler and NCCL can do to a launch, played by the stand-in."""

import re

import pytest
from jobs import GPU_SPANS, MPIRUN, stand_in


@pytest.mark.parametrize(
    ("variables", "why"),
    [(stand_in(""), "CUDA sees no GPU"), (stand_in("a", "no-driver"), "no CUDA driver is installed")],
)
def test_without_a_gpu_the_launch_says_that_it_uses_the_cpu(jobs, variables, why):
    out, err = jobs.run(GPU_SPANS, "collectives", **variables)
    assert out == "no GPU\n"
    assert re.fullmatch(rf"shipscan: 1 worker on the CPU, since {why} on \S+\n", err)


@pytest.mark.parametrize(
    ("launcher", "fault", "says"),
    [
        ([], "old-driver", r"worker 0 on \S+ cannot use CUDA: .*CUDA error 35.*use_gpus = false"),
        ([], "crash", r"cannot use CUDA: the process that asked it for the GPUs exited with status 9"),
        ([*MPIRUN, "-n", 2], "mismatch@1", r"worker 1 on \S+ cannot use CUDA: .*CUDA error 803"),
    ],
)
def test_a_broken_driver_is_an_error_and_not_the_cpu(jobs, launcher, fault, says):
    out, _ = jobs.run(*launcher, GPU_SPANS, "fault", **stand_in("ab", fault))
    assert re.search(says, out)
    assert out.endswith("again\n")


def test_ranks_that_see_parts_of_the_node_take_one_gpu_each(jobs):
    out, _ = jobs.run(*MPIRUN, "-n", 4, GPU_SPANS, "collectives", **stand_in("ab/cd/ab/dc"))
    assert re.findall(r"device=(\d) current=\1 sum=10 ", out) == ["0", "0", "1", "0"]


def test_ranks_that_see_too_few_gpus_between_them_are_refused(jobs):
    out, _ = jobs.run(*MPIRUN, "-n", 3, GPU_SPANS, "collectives", **stand_in("a/a/bc"))
    assert re.search(r"3 workers on \S+ would share 2 GPUs", out)


@pytest.mark.parametrize(
    ("how", "fault", "says"),
    [
        ("throw", "", "worker 1 threw std::out_of_range"),
        ("", "busy@1", "worker 1 threw .*cudaSetDevice failed"),
        ("", "id-error", "worker 0 threw .*ncclGetUniqueId failed"),
        ("", "join-error@1", "worker 1 threw .*ncclCommInitRankConfig failed"),
        ("", "call-error@1", "worker 1 threw .*ncclAllReduce failed"),
        ("", "nccl-error@0", "worker 0 threw .*ncclAllReduce failed"),
        ("", "nccl-error@2", "worker 2 threw .*ncclAllReduce failed"),
        ("", "cuda-error@1", "worker 1 threw .*ncclAllReduce failed: .*CUDA error 700"),
        ("timeout", "hang@1", r"worker \d called all_reduce.* on its GPU, and that had not finished after 1 s"),
    ],
)
def test_under_mpirun_every_rank_hears_of_a_fault_and_aborts(jobs, how, fault, says):
    out, err = jobs.run(*MPIRUN, "-n", 3, GPU_SPANS, "fault", how, **stand_in("abc", fault))
    assert re.match(f"shipscan: {says}", out)
    assert out.count("again") == 3
    assert err.count("begins to abort") == err.count("has aborted") == (0 if fault in ("busy@1", "id-error") else 3)


@pytest.mark.parametrize(("how", "fault"), [("throw", ""), ("", "nccl-error@1")])
def test_a_rank_tells_of_its_failure_before_it_aborts(jobs, how, fault):
    out, err = jobs.run(GPU_SPANS, "fault", how, **stand_in("abc", fault))
    assert out.startswith("shipscan: worker 1 threw")
    assert "begins to abort" not in err  # The driver has ended the workers by then.
    assert jobs.leftovers() == []


def test_an_abort_that_never_returns_does_not_hold_up_the_job(jobs):
    out, err = jobs.run(*MPIRUN, "-n", 2, GPU_SPANS, "fault", **stand_in("ab", "nccl-error@1,stuck-abort"))
    assert out.startswith("shipscan: worker 1 threw")
    assert out.count("again") == 2
    assert (err.count("begins to abort"), err.count("has aborted")) == (2, 0)
