"""Small projects, really installed with pip into an environment of their own."""

import os
import site
import subprocess
import sys
import textwrap

PROJECT = """
[build-system]
requires = ["setuptools"]
build-backend = "setuptools.build_meta"
[project]
name = "{name}"
version = "1"
"""


def project(folder, name, files, metadata=""):
    (folder / name / name).mkdir(parents=True)
    (folder / name / "pyproject.toml").write_text(PROJECT.format(name=name) + textwrap.dedent(metadata))
    for file, source in files.items():
        (folder / name / name / file).write_text(textwrap.dedent(source))
    return folder / name


class Environment:
    """It also sees the packages of the one that runs the tests."""

    def __init__(self, folder):
        self.bin = folder / "bin"
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
        [packages] = folder.glob("lib/python3.*/site-packages")
        (packages / "outer.pth").write_text("\n".join(site.getsitepackages()))

    def install(self, *arguments):
        options = ["--quiet", "--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
        plain = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
        subprocess.run([self.bin / "python", "-m", "pip", "install", *options, *arguments], check=True, env=plain)

    def run(self, program, *arguments, cwd):
        return subprocess.run([self.bin / program, *arguments], cwd=cwd, capture_output=True, text=True, check=False)
