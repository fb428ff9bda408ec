"""Each way to install shipscan, tried outside the checkout by someone who has only the system's own tools."""

import shutil
import subprocess

import pytest
from stranger import ROOT, run


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """The working tree as one commit."""
    copy = tmp_path_factory.mktemp("repository")
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    git = ["git", "-C", copy, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    run(*git, "init", "--initial-branch=main")
    run(*git, "add", ".")
    run(*git, "commit", "--message=Working tree")
    return copy


@pytest.fixture(scope="session")
def dist(tmp_path_factory):
    """What `./dev package` makes."""
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([ROOT / "scripts/package", folder], cwd=ROOT, check=True)
    return folder
