"""Data-parallel training gives what one process would."""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from jobs import BUILD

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


def test_strided_half_precision_and_missing_gradients(jobs):
    assert jobs.run(TRAINING, "tensors")[0].splitlines() == [f"3 {own} 1 1.5 1.5 1.5 1" for own in (1, 2)]


def test_the_example_is_refused_and_then_trains(jobs, tmp_path):
    pem = tmp_path / "localhost.pem"
    certificate = ["openssl", "req", "-x509", "-newkey", "ed25519", "-noenc", "-subj", "/CN=localhost"]
    pem.write_bytes(subprocess.run([*certificate, "-keyout", "-"], capture_output=True, check=True).stdout)
    flags = ["--data", tmp_path / "data", "--mirror", "https://localhost:8443", "--checkpoint", tmp_path / "net.pt"]
    in_root = ["env", "-C", ROOT, "CUDA_VISIBLE_DEVICES="]
    out, err = jobs.run(*in_root, sys.executable, "-c", MIRROR, DATA, pem, EXAMPLE, *flags, SSL_CERT_FILE=str(pem))

    assert err == ""
    assert re.search(r"error\[tls-context\].*?help: .*?\n", out, re.DOTALL)[0] in (ROOT / "docs/runtime.md").read_text()
    assert "step 470 of 937" in out
    assert float(re.search(r"test accuracy ([\d.]+)% with 2 workers", out)[1]) > 85
    assert out.endswith("4 requests\n")
    assert zipfile.is_zipfile(tmp_path / "net.pt")


def on_a_gpu(jobs, *arguments):
    out, _ = jobs.run(TRAINING, *arguments)
    if out == "no GPU":
        pytest.skip("needs a GPU and LibTorch's CUDA build")
    return out


def test_training_on_a_gpu_equals_training_on_the_cpu(jobs, monkeypatch):
    monkeypatch.setenv("NVIDIA_TF32_OVERRIDE", "0")
    assert_same_parameters(on_a_gpu(jobs, "gpu-parity", 1), 1)


def test_a_cuda_tensor_is_refused_for_workers_without_a_gpu(jobs):
    assert re.search(r"error\[device-mismatch\].*\n  path: task.x ", on_a_gpu(jobs, "gpu-to-cpu"))
