"""Real clients get one finding, with help that fits them. None of them connects to anything."""

import re
import subprocess
import sys
from pathlib import Path

import grpc
import h5py
import pytest
import sqlalchemy
import tensorboardX
import torch.distributed
from oracle import run_script, scan

ROOT = Path(__file__).parents[3]


def process_group(folder):
    return torch.distributed.ProcessGroup(torch.distributed.HashStore(), 0, 1)


@pytest.mark.parametrize(
    ("make", "help_word"),
    [
        (lambda folder: sqlalchemy.create_engine("sqlite://"), "database"),
        (lambda folder: h5py.File(folder / "data.h5", "w"), "HDF5"),
        (lambda folder: grpc.insecure_channel("127.0.0.1:9"), "gRPC"),
        (lambda folder: tensorboardX.SummaryWriter(str(folder)), "writer"),
        (lambda folder: torch.Stream(device="cpu"), "CUDA stream"),
        (process_group, "init_process_group"),
    ],
)
@pytest.mark.parametrize("serializer", ["pickle", "cloudpickle", "ray"])
def test_a_client_is_one_finding_with_its_own_help(make, help_word, serializer, tmp_path):
    [finding] = scan({"client": make(tmp_path)}, serializer).findings
    assert finding.path == "object['client']"
    assert help_word in finding.help


def test_the_guide_shows_the_demos_output():
    output = subprocess.check_output([sys.executable, "examples/demo.py"], cwd=ROOT, text=True)
    assert output.startswith("cloudpickle says: TypeError: cannot pickle")
    # Sizes and private names vary with the version of boto3.
    stable = [line for line in output.splitlines() if not re.search(r"\d [kM]?B|note:", line)]
    guide = (ROOT / "docs/python.md").read_text().splitlines()
    assert [line for line in stable if line not in guide] == []


def test_a_notebook_cell_is_quoted_and_its_names_do_not_reach_a_spawned_worker(tmp_path):
    output = run_script(
        tmp_path,
        """
        import os
        os.environ["IPYTHONDIR"] = os.getcwd()
        from IPython.core.interactiveshell import InteractiveShell
        shell = InteractiveShell.instance()
        shell.run_cell("import threading; from oracle import *")
        shell.run_cell("guard = threading.Lock()\\ndef step():\\n  return guard")
        shell.run_cell("print(scan(step).findings[0].location.source, findings(step, 'forking'))")
        """,
    )
    assert output == "return guard ['not-importable step']"


def test_a_ray_reference_is_not_handed_to_its_reducer(tmp_path):
    # With no cluster the real reducer raises; with one it would pin the object.
    output = run_script(
        tmp_path,
        """
        import ray
        from ray._private import serialization, worker
        serialization.SerializationContext(worker.global_worker)
        print(findings([ray.ObjectRef.from_random()], "ray"))
        """,
    )
    assert output == "[]"
