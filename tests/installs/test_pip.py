"""The wheel, the sdist and a git URL, each in a new virtual environment. Between them they cover three Pythons."""

import os
import re
import sys
import tarfile
import tempfile
from pathlib import Path

from stranger import ROOT, run

JOB = """
import concurrent.futures, threading
concurrent.futures.ProcessPoolExecutor().submit(len, {"guard": threading.Lock()})
"""
QUICK_TESTS = ["tests/python", "--ignore=tests/python/libraries", "--ignore=tests/python/test_endurance.py"]
QUICK_TESTS += ["--ignore=tests/python/lint/test_handles.py"]  # It needs the real clients, as libraries/ does.
QUICK_TESTS += ["tests/inspector/test_command_line.py", "tests/inspector/test_scripts.py"]


def python_of(version):
    return Path(os.environ["SHIPSCAN_DEV_DIR"]) / f"python{version}/bin/python"


def install(python, source, folder):
    """Returns the environment's bin/, once the main job has run there with nothing else installed."""
    programs = folder / "venv/bin"
    run(python, "-m", "venv", programs.parent)
    run(programs / "pip", "install", "--no-cache-dir", source)
    (folder / "job.py").write_text(JOB)
    assert "error[lock]" in run(programs / "shipscan", "check", "job.py", cwd=folder, status=1)
    return programs


def run_quick_tests(programs):
    run(programs / "pip", "install", "dill", "jsonschema", "numpy", "pydantic", "pytest", "pytest-xdist", "setuptools")
    with tempfile.TemporaryDirectory() as short:  # A fork server's socket is made there, and its path has a limit.
        run(programs / "pytest", "-q", "-n", "auto", "--dist=loadfile", "--basetemp", short, *QUICK_TESTS, cwd=ROOT)


def test_the_wheel_needs_nothing_from_its_build_and_checks_cpp_too(dist, tmp_path):
    [wheel] = dist.glob("*manylinux*.whl")
    programs = install(sys.executable, wheel, tmp_path)

    run("g++", "-std=c++20", "-g", ROOT / "tests/programs/static_check/plain.cpp", "-o", tmp_path / "plain")
    report = run(programs / "shipscan", "check", "--type=data::FileLoader", tmp_path / "plain", status=1)
    assert "error[file-handle]" in report

    with tarfile.open(tmp_path / "job.tar.xz", "w:xz") as archive:
        archive.add(tmp_path / "job.py", "job.py")
    sizes = run("env", "SHIPSCAN_LIBARCHIVE=/nowhere", programs / "shipscan", "size", tmp_path / "job.tar.xz")
    assert "tar (xz)" in sizes

    [packages] = tmp_path.glob("venv/lib/python3.*/site-packages")
    notices = (packages / "shipscan/third_party_notices/README.md").read_text()
    bundled = [re.split(r"[-.]", each.name)[0] for each in (packages / "shipscan.libs").iterdir()]
    assert "libdw" in bundled
    assert [name for name in bundled if f"`{name}`" not in notices] == []
    for binary in (packages / "shipscan/_bin/shipscan", *packages.glob("shipscan/*.so")):
        libraries = dict(re.findall(r"(\S+) => (.*)", run("ldd", binary)))
        assert all(path.startswith((str(packages), "/lib", "/usr/lib")) for path in libraries.values()), libraries
        assert not [name for name in libraries if name.startswith(("libstdc++", "libdw.", "libelf."))]
        assert os.environ["CONDA_PREFIX"] not in run("readelf", "--dynamic", binary)


def test_the_sdist_on_the_oldest_python(dist, tmp_path):
    [sdist] = dist.glob("*.tar.gz")
    run_quick_tests(install(python_of("3.10"), sdist, tmp_path))


def test_a_git_url_on_the_newest_python(repository, tmp_path):
    run_quick_tests(install(python_of("3.14"), f"git+file://{repository}", tmp_path))
