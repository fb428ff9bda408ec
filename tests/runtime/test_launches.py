"""A program that is run plainly starts its own workers, behind the gate."""

import os
import re

import pytest
from jobs import NETWORK, SCENARIOS

NO_LAUNCHER = {"SHIPSCAN_MPIRUN": "/nowhere/mpirun"}


def findings(text):
    return re.findall(r"^(?:error|warning)\[(.*?)\].*\n  path: (\S+)", text, re.MULTILINE)


def test_workers_reduce_and_return_and_a_second_launch_follows(jobs):
    out, err = jobs.run(SCENARIOS, "collectives")
    assert out.splitlines() == [
        "0/3 items=3 sum=28 mean=1.000000 min=-2 2!",
        "1/3 items=2 sum=28 mean=1.000000 min=-2 2!",
        "2/3 items=2 sum=28 mean=1.000000 min=-2 2!",
        "0/1 items=7 sum=28 mean=0.000000 min=0 0!",
    ]
    assert err == ""
    assert jobs.leftovers() == []


def test_all_gather_joins_values_and_spans_of_any_length(jobs):
    assert jobs.run(SCENARIOS, "gathers")[0] == "0.000000 0.500000 1.000000 |0 1 0 |1 2 2 |\n" * 3


def shards_and_seeds(jobs, count):
    """For each of the scenario's calls, what each worker got."""
    lines = jobs.run(SCENARIOS, "shards", count)[0].splitlines()
    return list(zip(*([list(map(int, part.split())) for part in line.split("|")] for line in lines), strict=True))


@pytest.mark.parametrize(("count", "each"), [(100, 34), (1, 1), (0, 0)])
def test_shuffled_shards_are_even_and_cover_every_item(jobs, count, each):
    for shards in shards_and_seeds(jobs, count)[:3]:
        assert [len(shard) for shard in shards] == [each] * 3
        assert set().union(*shards) == set(range(count))


def test_shards_and_seeds_differ_by_epoch_seed_and_rank_but_not_by_run(jobs):
    first, next_epoch, other_seed, seeds = run = shards_and_seeds(jobs, 99)
    assert len({frozenset(shard) for shard in (*first, *next_epoch, *other_seed)}) == 9
    assert len({seed % 2**32 for both in seeds for seed in both}) == 6
    assert shards_and_seeds(jobs, 99) == run


def test_they_start_on_a_machine_with_a_network_interface_too(jobs):
    cable = [*NETWORK, "cable", "one,two", *NETWORK, "up", "one=10.77.0.1", *NETWORK, "up", "two"]
    assert jobs.run(*cable, SCENARIOS, "output")[0].startswith("before\nduring\n")


@pytest.mark.parametrize(
    "step",
    [{"SLURM_STEP_ID": "4294967290"}, {"SLURM_PTY_PORT": "1", "SLURM_TASK_PID": str(os.getpid()), "PMIX_RANK": "0"}],
)
def test_they_start_in_the_shell_of_an_interactive_slurm_step(jobs, step):
    assert jobs.run(SCENARIOS, "output", SLURM_STEP_NUM_TASKS="4", **step)[0] == "before\nduring\nvvvvv\n"


def test_output_stays_in_order_and_a_result_may_be_a_view(jobs):
    assert jobs.run(SCENARIOS, "output") == ("before\nduring\nvvvvv\n", "")


@pytest.mark.parametrize(
    ("scenario", "finding", "says"),
    [
        (["refused"], ("file-handle", "task.log"), "an open file"),
        (["payload", "budget"], ("payload-too-large", "task"), "over its budget of 1.0 MB"),
        (["payload", "crowded"], ("payload-too-large", "task"), "would need 17.2 TB"),
    ],
)
def test_the_gate_refuses_before_any_worker_is_started(jobs, scenario, finding, says):
    out, _ = jobs.run(SCENARIOS, *scenario, status=3, **NO_LAUNCHER)
    assert findings(out)[0] == finding
    assert says in out


def test_a_result_goes_through_the_gate_too(jobs):
    out, _ = jobs.run(SCENARIOS, "bad-result", status=3)
    assert "worker 1 has a result that cannot be shipped" in out
    assert findings(out) == [("file-handle", "result")]


def test_a_warning_is_printed_once(jobs):
    out, err = jobs.run(SCENARIOS, "payload", "twice")
    assert out == "20000000z\n" * 4
    assert findings(err) == [("large-capture", "task.shipped")]


def test_a_payload_over_two_gibibytes_arrives_whole(jobs):
    assert jobs.run(SCENARIOS, "payload", "large")[0] == f"{2**31 + 5000}z\n" * 2


def test_only_globals_that_changed_after_init_are_named(jobs):
    out, err = jobs.run(SCENARIOS, "globals")
    assert out == "11.1\n"
    assert findings(err) == [("global-changed", "learning_rate"), ("global-changed", "settings::layers")]
    assert "double learning_rate = 0.1;" in err
    assert findings(jobs.run(SCENARIOS, "globals", "learning_rate")[1]) == [("global-changed", "settings::layers")]


@pytest.mark.parametrize(
    ("scenario", "variables", "says"),
    [
        ("no-init", {}, "call shipscan::init(argc, argv) at the start of main()"),
        ("collectives", NO_LAUNCHER, "the MPI launcher '/nowhere/mpirun' was not found"),
        ("stops-early", {}, "no licence"),
        ("late", {}, "the sender had declare_rebuilt for name of Late"),
    ],
)
def test_a_mistake_in_the_set_up_is_named(jobs, scenario, variables, says):
    assert says in jobs.run(SCENARIOS, scenario, status=3, **variables)[0]
    assert jobs.leftovers() == []
