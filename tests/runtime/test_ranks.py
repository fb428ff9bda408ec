"""Under mpirun, the same program uses the ranks that it was given."""

import re
import subprocess
from pathlib import Path

import pytest
from jobs import IS_MPICH, MPIRUN, SCENARIOS


def test_every_launch_uses_all_the_ranks_and_only_rank_0_runs_main(jobs):
    out, _ = jobs.run(*MPIRUN, "-n", 2, SCENARIOS, "collectives")
    each = ["0/2 items=4 sum=28 mean=0.500000 min=-1 1!", "1/2 items=3 sum=28 mean=0.500000 min=-1 1!"]
    assert out.splitlines() == each * 2


def test_ranks_on_two_hosts_reduce_together_and_prepare_once_on_each(jobs):
    script = Path(__file__).with_name("two_hosts.sh")
    out, _ = jobs.run(script, "--host", "10.77.0.1:2,10.77.0.2:2", SCENARIOS, "hosts", jobs.folder / "journal-")
    assert out.splitlines() == [f"host-{host} {rank} prepared 6" for host in "ab" for rank in (0, 1)]


def test_another_build_is_refused_by_name(jobs, tmp_path):
    build_id = bytes.fromhex(
        re.search(r"Build ID: (\w+)", subprocess.check_output(["readelf", "-n", SCENARIOS], text=True))[1]
    )
    other = tmp_path / "scenarios"
    other.write_bytes(SCENARIOS.read_bytes().replace(build_id, build_id[::-1]))
    other.chmod(0o755)
    out, _ = jobs.run(*MPIRUN, "-n", 2, SCENARIOS, "collectives", ":", "-n", 1, other, "collectives", status=3)
    assert re.search(r"worker 2 on \S+ runs another build than worker 0", out)


@pytest.mark.parametrize(("how", "rank"), [("throw", 1), ("throw-first", 0), ("return", 1)])
def test_rank_0_hears_of_a_failure_and_can_launch_again(jobs, how, rank):
    out, _ = jobs.run(*MPIRUN, "-n", 3, SCENARIOS, "fault", how)
    assert f"rank {rank}: shipscan: worker {rank} " in out
    assert out.count("again") == 3


@pytest.mark.parametrize(
    ("how", "says"),
    [
        ("throw-busy", "worker 1 threw std::out_of_range"),
        ("exit", "worker 1 exited with status 0"),
        ("kill", r"PID \d+ .*signal 9" if IS_MPICH else r"rank 1\s.*signal 9"),
    ],
)
def test_a_failure_that_rank_0_cannot_outlive_ends_the_job_and_is_named(jobs, how, says):
    assert re.search(says, "".join(jobs.run(*MPIRUN, "-n", 3, SCENARIOS, "fault", how, status=None)), re.DOTALL)
    assert jobs.survivors() == []


@pytest.mark.parametrize("rank", [0, 2])
def test_a_rank_that_never_comes_ends_the_job_and_is_named(jobs, rank):
    printed = "".join(jobs.run(*MPIRUN, "-n", 3, SCENARIOS, "absent", rank, status=None))
    assert re.search(rf"worker {rank} had not come 1 s after .*; missing: worker {rank}\n", printed)
    assert jobs.survivors() == []


def test_the_ranks_of_one_host_are_one_node(jobs):
    out, _ = jobs.run(*MPIRUN, "-n", 3, SCENARIOS, "hosts", jobs.folder / "journal-")
    assert [line.split()[1:] for line in out.splitlines()] == [[rank, "prepared", "3"] for rank in "012"]
