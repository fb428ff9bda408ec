"""Runs programs and reads their reports."""

import json
import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
ROOT = HERE.parent.parent

# What to put before a program to give it a network that has only loopback.
ISOLATED = ["unshare", "--map-root-user", "--net", sys.executable, ROOT / "tests/support/network.py", "loopback"]

# Those that this build tries users' programs with.
COMPILERS = os.environ.get("SHIPSCAN_COMPILERS", "g++;clang++").split(";")

PROBE_FINDINGS = [("file-handle", "task.store.file"), ("file-handle", "task.hook.trace")]


def run(*command, status=0, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout if status == 0 else result.stderr


def report_of(*command):
    """The JSON report that a program prints, once it is seen to add up."""
    report = json.loads(run(*command))
    assert report["tree"]["bytes"] == report["total_bytes"]
    nodes = [report["tree"]]
    while nodes:
        node = nodes.pop()
        assert not node["children"] or sum(child["bytes"] for child in node["children"]) == node["bytes"]
        nodes += node["children"]
    return report


def findings(report):
    return [(finding["code"], finding["path"]) for finding in report["findings"]]
