"""The examples run, and the docs show what they really print."""

import gzip
import os
import pty
import re
import subprocess
from pathlib import Path

import pytest
from programs import ROOT, run

DATA = Path(os.environ.get("SHIPSCAN_FASHION_MNIST", "/usr/share/datasets/fashion-mnist"))


def test_the_readme_shows_the_demos_output(build_dir):
    output = run(build_dir / "examples/demo", cwd=ROOT)
    assert re.findall(r"^(?:error|warning)\[(.*?)\]", output, re.MULTILINE) == [
        "socket",
        "tls-context",
        "large-capture",
    ]
    assert output in (ROOT / "README.md").read_text()


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_a_terminal_gets_colour_unless_it_is_switched_off(build_dir, no_color, coloured):
    screen, terminal = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": no_color}
    with subprocess.Popen(build_dir / "examples/demo", stdout=terminal, env=environment):
        assert os.read(screen, 4096).startswith(b"\x1b[") == coloured
    os.close(terminal)
    os.close(screen)


def test_a_slice_of_fashion_mnist_drags_the_whole_data_set(build_dir):
    output = run(build_dir / "examples/fashion_mnist", "--data", DATA, cwd=ROOT)
    assert f"its whole storage of {60_000 * 28 * 28 * 4 / 1e6:.1f} MB" in output
    assert output in (ROOT / "docs/libtorch.md").read_text()


@pytest.mark.parametrize(
    ("content", "complaint"),
    [(None, "cannot open"), (b"<html>", "not an IDX file"), (gzip.compress(b"\0\0\x08\x01\0\0\0\x09abc"), "cut short")],
    ids=["missing", "foreign", "truncated"],
)
def test_bad_data_gets_a_clear_error(build_dir, tmp_path, content, complaint):
    if content:
        (tmp_path / "train-images-idx3-ubyte").write_bytes(content)
    assert complaint in run(build_dir / "examples/fashion_mnist", "--data", tmp_path, status=2)
