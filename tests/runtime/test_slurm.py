"""On a real Slurm with one node, whose GPUs are the stand-in's. `./dev test slurm` fetches it."""

import os
import re
import shlex
import sys
from pathlib import Path

import pytest
from jobs import GPU_SPANS, MPIRUN, SCENARIOS, stand_in

HERE = Path(__file__).parent
# Types a line into the terminal of the command that follows.
TYPE = [
    "sh",
    "-c",
    f'echo "$0; exit" | {sys.executable} -c "import pty, sys; pty.spawn(sys.argv[1:])" "$@"',
]


@pytest.fixture
def slurm(jobs):
    def run(*command, status=0):
        cluster = [HERE / "one_node_slurm.sh", os.environ["SHIPSCAN_SLURM_PACKAGES"]]
        namespace = ["env", "-C", jobs.folder, "unshare", "--pid", "--fork", "--kill-child", "--mount-proc"]
        return "".join(jobs.run(*namespace, *cluster, *command, status=status))

    variables = shlex.join(f"{name}={value}" for name, value in stand_in("").items())
    trainer = jobs.folder / "trainer"
    gpus = "STAND_IN_GPUS=$(echo $CUDA_VISIBLE_DEVICES | tr -d ,)"
    trainer.write_text(f"#!/bin/sh\nenv {variables} {gpus} {GPU_SPANS} collectives\n")
    trainer.chmod(0o755)
    return run


def sizes(printed):
    """How many workers each line of the scenario `collectives` came from."""
    return "".join(re.findall(r"\d/(\d) items=\d sum=28 ", printed))


def test_the_manuals_batch_script_trains_on_four_gpus(jobs, slurm):
    script = re.search(
        r"^#!/bin/bash\n#SBATCH.*?(?=^```)", (HERE.parents[1] / "docs/runtime.md").read_text(), re.M | re.S
    )
    (jobs.folder / "job.sh").write_text(script[0])
    slurm("sbatch", "--nodes=1", "--wait", "--output=log", "job.sh")
    log = (jobs.folder / "log").read_text()
    assert "shipscan: 4 workers on 4 GPUs (Stand-in)\n" in log
    assert re.findall(r"device=(\d) current=\1 sum=10 ", log) == list("0123")


@pytest.mark.parametrize(("masks", "devices"), [("0x1,0x2,0x4,0x8", "0000"), ("0x3,0xc,0x3,0xc", "0011")])
def test_tasks_that_are_bound_to_some_gpus_take_one_each(slurm, masks, devices):
    printed = slurm("srun", "--mpi=pmix", "-n4", "--gpus-per-node=4", f"--gpu-bind=mask_gpu:{masks}", "./trainer")
    assert re.findall(r"device=(\d) current=\1 sum=10 ", printed) == list(devices)


@pytest.mark.parametrize(
    "shell",
    [
        ["salloc", "-n4"],
        ["srun", "-n4", "--pty", "bash", "--norc"],
        ["srun", "-n4", "--mpi=pmix", "--pty", "bash", "--norc"],
    ],
)
def test_a_plain_start_in_an_interactive_step_has_its_own_workers(slurm, shell):
    assert sizes(slurm(*TYPE, f"{SCENARIOS} collectives", *shell)) == "3331"


@pytest.mark.parametrize("launcher", [["srun", "--overlap", "--mpi=pmix"], MPIRUN])
def test_a_launcher_in_an_interactive_step_still_gives_the_ranks(slurm, launcher):
    line = f"{shlex.join(launcher)} -n 2 {SCENARIOS} collectives"
    assert sizes(slurm(*TYPE, line, "srun", "-n4", "--pty", "bash", "--norc")) == "2222"


def test_a_job_that_srun_gives_a_terminal_uses_its_tasks(slurm):
    script = ["sh", "-c", f"{SCENARIOS} collectives; true"]
    assert sizes(slurm(*TYPE, "", "srun", "-n2", "--mpi=pmix", "--pty", *script)) == "2222"


def test_a_plain_start_in_a_batch_script_has_its_own_workers(jobs, slurm):
    slurm("sbatch", "-n4", "--wait", "--output=log", f"--wrap={SCENARIOS} collectives")
    assert sizes((jobs.folder / "log").read_text()) == "3331"


def test_tasks_that_mpi_cannot_join_are_told_how(slurm):
    assert "run it with --mpi=pmix" in slurm("srun", "-n2", "--mpi=none", SCENARIOS, "collectives", status=None)
