"""Tests of whole programs: built as users build them, then run."""

import os
from pathlib import Path

import pytest
from programs import run


@pytest.fixture(scope="session")
def build_dir():
    return Path(os.environ["SHIPSCAN_BUILD_DIR"])


@pytest.fixture(scope="session")
def prefix(build_dir, tmp_path_factory):
    """An installed copy of the library, moved away from where it was installed."""
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", build_dir, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")
