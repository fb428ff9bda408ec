"""The manual's Python programs give the output that it shows, and its generated text agrees with the source."""

import re
import runpy
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from command import ROOT, as_json, shipscan
from libraries.sandbox import sandboxed
from manual import entries, example_in

DRIVER = """
static int started;
extern "C" int cuInit(unsigned) { started = 1; return 0; }
extern "C" int cuDeviceGetCount(int* count) { return started ? (*count = 1, 0) : 3; }
"""


def run_in(folder, example):
    source = example.source
    if "cuda" in source:
        source = source.replace("import torch\n", "import torch, stand_in_gpu\n")
        shutil.copy(Path(__file__).with_name("stand_in_gpu.py"), folder)
        build = ["g++", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", "-xc++", "-", "-o", folder / "driver.so"]
        subprocess.run(build, input=DRIVER, text=True, check=True)
    (folder / example.file).write_text(source)
    return example.run(folder, prefix=sandboxed("64m"))


@pytest.fixture(scope="module")
def runs(request, tmp_path_factory):
    """Those of the selected tests, two at a time."""
    chosen = [each.callspec.params["entry"] for each in request.session.items if "runs" in each.fixturenames]
    with ThreadPoolExecutor(2) as pool:
        yield {
            id(example): pool.submit(run_in, tmp_path_factory.mktemp(entry.code), example)
            for entry in chosen
            for example in (entry.failing, entry.fixed)
        }
        pool.shutdown(cancel_futures=True)


@pytest.mark.no_asan  # Time: these are some ninety programs, and a third of them import PyTorch.
@pytest.mark.parametrize("entry", entries("example.py"), ids=lambda entry: entry.code)
def test_a_code(runs, entry):
    entry.check(lambda example: runs[id(example)].result())


def test_explain_has_the_manuals_text_for_every_code():
    explained = {each["code"]: each["explanation"] for each in as_json("explain")}
    assert explained == {each.code: each.text.partition("\n\n")[2] for each in entries()}
    assert len(entries("example.py")) + len(entries("example.cpp")) == len(explained)


@pytest.mark.parametrize("code", ["lock", "no-debug-info"])
def test_explain_prints_both_programs_without_markup(code):
    [entry] = [each for each in entries() if each.code == code]
    text = shipscan("explain", code).stdout
    assert re.findall(r"^[A-Z][a-z ]+:$", text, re.M) == ["Example:", "Fix:", "When to silence it:"]
    for example in (entry.failing, entry.fixed):
        assert re.sub(r"^(?=.)", "    ", example.source, flags=re.M) in text
    assert not re.search(r"```|###|\]\(", text)
    assert ("compiler flags (docs/cpp.md)" in text) == (code == "no-debug-info")


@pytest.mark.no_asan  # Time.
def test_the_steps_from_fork_to_spawn(tmp_path):
    example, statuses = None, []
    for step in (ROOT / "docs/fork-to-spawn.md").read_text().split("\n## ")[1:]:
        example = example_in(step, example)
        if example.shown:
            status, output = run_in(tmp_path, example)
            assert example.missing_from(output) == [], output
            statuses.append(status)
    assert (statuses, output) == ([1, 1, 0], "result: 20\n")


def test_the_readme_opens_with_a_real_error_and_a_patch_that_mends_it(tmp_path):
    error, answer = re.findall(r"^```text\n(.*?)^```", (ROOT / "README.md").read_text(), re.M | re.S)[:2]
    assert answer.startswith(error)
    assert answer in shipscan("run", "train.py", cwd=ROOT / "examples", status=1).stderr

    members = re.sub(r"^    ", "", answer.partition("# in class Tokenizer:\n")[2], flags=re.M)
    source = (ROOT / "examples/train.py").read_text().replace("class Tokenizer:\n", f"class Tokenizer:\n{members}")
    (tmp_path / "train.py").write_text(f"import functools\n{source}")
    assert shipscan("run", "train.py", cwd=tmp_path).stderr == ""


def test_the_reference_pages_are_up_to_date(monkeypatch):
    monkeypatch.chdir(ROOT)
    monkeypatch.syspath_prepend(ROOT / "scripts")
    for path, text in runpy.run_path("scripts/reference.py")["pages"]().items():
        assert path.read_text() == text, f"{path} is out of date: run ./dev format"
