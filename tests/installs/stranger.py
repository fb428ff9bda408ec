"""Runs commands with nothing of the project's environment."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
_OURS = ("CONDA", "CMAKE", "CXX", "CUDA", "CCACHE", "PYTHON", "SHIPSCAN", "LD_")
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith(_OURS)}
ENVIRONMENT["PATH"] = "/usr/local/bin:/usr/bin:/bin"


def run(*command, status=0, env=ENVIRONMENT, **options):
    """Both outputs."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    result = subprocess.run(list(map(str, command)), env=env, check=False, **pipes, **options)
    assert result.returncode == status, result.stdout
    return result.stdout
