"""Whatever becomes of a local worker or its driver, the launch ends and nothing is left."""

import os
import re
import signal

import pytest
from jobs import PATIENCE, SCENARIOS, next_line


@pytest.mark.parametrize(
    ("how", "rank", "cause"),
    [
        ("throw", 1, "threw std::out_of_range: no such shard"),
        ("throw-first", 0, "threw std::out_of_range: no such shard"),
        ("throw-busy", 1, "threw std::out_of_range: no such shard"),
        ("exit", 1, "exited with status 0 before the task returned"),
        ("crash", 1, "crashed with signal 11"),
        ("kill", 1, "was killed by signal 9"),
        ("return", 1, "returned, while worker 0 called all_reduce() for the sum of float32[2]"),
        ("differ", 1, "called all_reduce() for the sum of float32[3], while worker 0 called"),
    ],
)
def test_a_failure_names_its_rank_and_cause_and_the_driver_goes_on(jobs, how, rank, cause):
    driver = jobs.start(SCENARIOS, "fault", how)
    assert next_line(driver) == "failing\n"
    assert next_line(driver, seconds=10).startswith(f"rank {rank}: shipscan: worker {rank} {cause}")
    assert driver.communicate(timeout=PATIENCE)[0] == b"again\n"
    assert driver.returncode == 0
    assert jobs.leftovers() == []


def test_a_timeout_names_the_ranks_that_are_missing(jobs):
    out, _ = jobs.run(SCENARIOS, "absent", "1,3")
    assert re.fullmatch(r"rank 1: shipscan: worker 1 had not come 1 s after worker [02] called barrier.*\n", out)
    assert out.endswith("missing: workers 1, 3\n")
    assert jobs.leftovers() == []


def test_a_timeout_spares_a_rank_that_comes_after_all_or_returns_last(jobs):
    assert jobs.run(SCENARIOS, "slow")[0] == "finished\n" * 2


def test_a_negative_timeout_is_refused(jobs):
    assert "the timeout is negative" in jobs.run(SCENARIOS, "absent", "negative", status=3)[0]


@pytest.mark.parametrize(("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGKILL)])
def test_ending_the_driver_leaves_no_process_and_no_file(jobs, send, number):
    driver = jobs.start("env", "--default-signal", SCENARIOS, "forever")
    assert next_line(driver) == "running\n"
    assert len(jobs.processes()) > 3
    send(driver.pid, number)
    assert driver.wait() == -number
    assert jobs.leftovers() == []
