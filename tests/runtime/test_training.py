"""Data-parallel training gives what one process would."""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from jobs import BUILD, MPIRUN, stand_in

TRAINING = BUILD / "tests/runtime/training"
EXAMPLE = BUILD / "examples/data_parallel"
DATA = Path(os.environ.get("SHIPSCAN_FASHION_MNIST", "/usr/share/datasets/fashion-mnist"))
ROOT = Path(__file__).parents[2]

# Serves a folder over HTTPS while it runs a command, and then prints the requests that it got.
MIRROR = """
import functools, http.server, ssl, subprocess, sys, threading
folder, pem, *command = sys.argv[1:]
requests = []
class Handler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        requests.append(self.path)
server = http.server.HTTPServer(("127.0.0.1", 8443), functools.partial(Handler, directory=folder))
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(pem)
server.socket = context.wrap_socket(server.socket, server_side=True)
threading.Thread(target=server.serve_forever, daemon=True).start()
status = subprocess.call(command)
print(len(requests), "requests")
sys.exit(status)
"""


def assert_same_parameters(out, workers):
    moved, *differences = map(float, out.split())
    assert moved > 0.05
    assert len(differences) == workers
    assert max(differences) < 1e-5


@pytest.mark.parametrize("workers", [2, 4])
def test_parameters_after_20_steps_equal_those_of_one_process(jobs, workers):
    assert_same_parameters(jobs.run(TRAINING, "parity", workers)[0], workers)


def test_a_libtorch_without_cuda_says_that_it_leaves_the_gpus_idle(jobs):
    out, err = jobs.run(TRAINING, "parity-on-any-device", 2, **stand_in("ab"))
    assert_same_parameters(out, 2)
    assert err.splitlines() == [
        "shipscan: 2 workers on 2 GPUs (Stand-in)",
        "shipscan: this LibTorch cannot use CUDA, so tensors stay on the CPU",
    ]


def test_strided_half_precision_and_missing_gradients(jobs):
    assert jobs.run(TRAINING, "tensors")[0].splitlines() == [f"3 {own} 1 1.5 1.5 1.5 1" for own in (1, 2)]


def test_batch_norm_accumulation_and_unused_parameters_give_what_ddp_does_in_100_steps(jobs, tmp_path):
    peer = jobs.run(sys.executable, Path(__file__).with_name("ddp_peer.py"), tmp_path / "store")[0].splitlines()[-1]
    first, second = jobs.run(TRAINING, "ddp")[0].splitlines()
    assert first == second
    assert max(abs(float(a) - float(b)) for a, b in zip(first.split(), peer.split(), strict=True)) < 1e-5


def test_a_gradient_is_averaged_while_backward_still_runs(jobs):
    assert jobs.run(TRAINING, "overlap")[0] == "1.500000\n" * 2


def test_shared_tied_half_complex_sparse_strided_and_frozen_gradients(jobs):
    assert jobs.run(TRAINING, "odd")[0] == f"2.5=2.5 {'1.5=1.5 ' * 6}frozen\n" * 2


def test_all_gather_joins_tensors_with_any_number_of_rows(jobs):
    assert jobs.run(TRAINING, "gathers")[0] == "[3, 2] 34 6 [2] 1.5 1\n" * 2


def test_a_mistake_in_backward_fails_the_launch_and_is_named(jobs):
    causes = {
        "shape": "called backward() or average_gradients() for 900,006 parameters with other types or shapes",
        "throw": "worker 1 threw std::out_of_range: no such layer",
        "collective": "worker 1 threw std::logic_error: no collective can be called from within Worker::backward()",
        "nested": "worker 1 threw std::logic_error: a parameter got a gradient from a second backward()",
        "no-loss": "backward() needs a loss of one element that requires a gradient",
    }
    lines = jobs.run(*MPIRUN, "-n", 2, TRAINING, "misuse", *causes)[0].splitlines()
    assert [cause for cause, line in zip(causes.values(), lines, strict=True) if cause not in line] == []


def test_the_example_is_refused_and_then_trains_on_a_machine_with_one_gpu(jobs, tmp_path):
    pem = tmp_path / "localhost.pem"
    certificate = ["openssl", "req", "-x509", "-newkey", "ed25519", "-noenc", "-subj", "/CN=localhost"]
    pem.write_bytes(subprocess.run([*certificate, "-keyout", "-"], capture_output=True, check=True).stdout)
    flags = ["--data", tmp_path / "data", "--mirror", "https://localhost:8443", "--checkpoint", tmp_path / "net.pt"]
    in_root = ["env", "-C", ROOT, "CUDA_VISIBLE_DEVICES="]
    variables = {"SSL_CERT_FILE": str(pem), **stand_in("a")}
    out, err = jobs.run(*in_root, sys.executable, "-c", MIRROR, DATA, pem, EXAMPLE, *flags, **variables)

    assert err == ""
    assert re.search(r"error\[tls-context\].*?help: .*?\n", out, re.DOTALL)[0] in (ROOT / "docs/runtime.md").read_text()
    assert "step 470 of 937" in out
    assert float(re.search(r"test accuracy ([\d.]+)% with 2 workers", out)[1]) > 85
    assert out.endswith("4 requests\n")
    assert zipfile.is_zipfile(tmp_path / "net.pt")


def test_the_manuals_training_loop_is_the_examples():
    loop = re.search(r"^```c\+\+\n(.*?)^```", (ROOT / "docs/training.md").read_text(), re.M | re.S)[1]
    example = (line.strip() for line in (ROOT / "examples/data_parallel.cpp").read_text().splitlines())
    assert [line for line in loop.splitlines() if "//" not in line and line.strip() not in example] == []


def on_a_gpu(jobs, *arguments):
    out, _ = jobs.run(TRAINING, *arguments)
    if out == "no GPU":
        pytest.skip("needs a GPU and LibTorch's CUDA build")
    return out


def test_training_on_a_gpu_equals_training_on_the_cpu(jobs, monkeypatch):
    monkeypatch.setenv("NVIDIA_TF32_OVERRIDE", "0")
    assert_same_parameters(on_a_gpu(jobs, "gpu-parity", 1), 1)


def test_all_gather_and_odd_gradients_on_a_gpu(jobs):
    assert on_a_gpu(jobs, "gpu-calls") == f"[1, 2] 10 5 [1] 0.5 1\n{'1=1 ' * 7}frozen"


def test_a_cuda_tensor_is_refused_for_workers_without_a_gpu(jobs):
    assert re.search(r"error\[device-mismatch\].*\n  path: task.x ", on_a_gpu(jobs, "gpu-to-cpu"))
