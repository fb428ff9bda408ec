"""A program that calls MPI_Init and MPI_Finalize by itself."""

import pytest
from jobs import BUILD, MPIRUN

OWN_MPI = BUILD / "tests/runtime/own_mpi"


@pytest.mark.parametrize("how", ["before", "after", "at-exit"])
def test_it_starts_its_own_workers(jobs, how):
    assert jobs.run(OWN_MPI, how)[0] == "22\n22\ndone\n"
    assert jobs.survivors() == []  # Open MPI 5 leaves files of its own after any MPI_Init without mpirun.


@pytest.mark.parametrize("how", ["before", "after", "at-exit"])
def test_it_uses_the_ranks_of_mpirun(jobs, how):
    assert jobs.run(*MPIRUN, "-n", 3, OWN_MPI, how)[0] == "33\n33\n33\ndone\n"


def test_a_launch_after_the_ranks_have_ended_is_an_error(jobs):
    assert "launch was called after MPI_Finalize" in jobs.run(*MPIRUN, "-n", 2, OWN_MPI, "too-early")[0]


def test_a_task_that_ends_mpi_fails(jobs):
    assert "called MPI_Finalize before the task returned" in jobs.run(OWN_MPI, "in-task")[0]
