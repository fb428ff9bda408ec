"""The parts of the Python interface that ask something of the system."""

import contextlib
import io
import multiprocessing
import os
import pickle
import socket
import threading
import time
from pathlib import Path

import cloudpickle
import pytest
import shipscan
from oracle import findings, scan, summary
from shipscan._platform import system

SPAWN = multiprocessing.get_context("spawn")


def task_that_loads_with(load):
    """It travels by value, and loading its part calls `load`."""

    class Part:
        def __reduce__(self):
            return load, ()

    return {"fine": [1, 2], "part": Part()}


def test_why_explains_a_failed_dump():
    config = {"guard": threading.Lock()}
    with pytest.raises(TypeError) as failure:
        pickle.dumps(config)
    assert summary(shipscan.why(failure.value)) == ["lock config['guard']"]


@pytest.mark.parametrize(
    ("load", "ending"),
    [
        (lambda: 1 / 0, "failed"),
        (lambda: os._exit(3), "ended its process"),
        (lambda: time.sleep(600), "did not finish"),
    ],
)
def test_verify_blames_the_part_that_does_not_load(load, ending):
    [finding] = scan(task_that_loads_with(load), verify=True, timeout=20 if "finish" in ending else 300).findings
    assert (finding.code, finding.path, ending in finding.message) == ("load-fails", "object['part']", True)


def test_a_report_can_be_printed_in_a_windows_code_page():
    with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO(), "cp1252")) as stream:
        print(scan(bytes(5000), name="clé_Ж"), flush=True)
    printed = stream.buffer.getvalue().decode("cp1252")
    assert "####" in printed
    assert r"clé_\u0416" in printed


def test_verify_leaves_an_open_file_where_it_was():
    Path("données.txt").write_text("é\n" * 10_000, "utf-8")
    with open("données.txt", encoding="utf-8") as file:
        file.readline()
        report = scan(file, verify=True)
        assert (report.ok, file.read()) == (True, "é\n" * 9_999)
        assert report.total_bytes == pytest.approx(len(cloudpickle.dumps(file)), rel=0.01)


def test_what_a_spawned_process_may_get_passes_and_still_works():
    reader, writer = SPAWN.Pipe(duplex=False)
    with socket.socket() as unconnected:
        held = [writer, unconnected, SPAWN.Lock(), SPAWN.Queue(), SPAWN.Value("i", 3)]
        threads = threading.active_count()
        assert findings(held, "forking", spawning=True, verify=True) == []
        assert threading.active_count() == threads
    assert findings(held[2], "forking", spawning=False, name="guard") == ["lock guard"]
    writer.send("still open")
    writer.close()
    assert reader.recv() == "still open"
    with pytest.raises((EOFError, BrokenPipeError)):  # No copy of the writing end is left open.
        assert not reader.poll(60) or reader.recv()


def test_verify_does_not_move_a_tensor_to_shared_memory():
    tensor = pytest.importorskip("torch").arange(10)
    assert (findings({"weights": tensor}, "forking", verify=True, timeout=300), tensor.is_shared()) == ([], False)


def test_verifying_a_deep_copy_needs_linux():
    said = [each.message for each in scan([1], "deepcopy", verify=True).findings]
    assert said == ([] if system.can_fork_a_trial else ["verifying a deep copy needs Linux"])
