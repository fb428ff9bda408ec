"""Runs `shipscan size` with 1 GiB and a minute, and checks that every report adds up to the size of its file."""

import json
import os
import shutil
import subprocess
from pathlib import Path

CAPS = ["prlimit", "--cpu=60"]
if (
    b"__asan_init" in Path(shutil.which("shipscan")).read_bytes()
):  # ASan reserves terabytes, so it keeps the cap itself.
    CAPS += ["env", f"ASAN_OPTIONS={os.getenv('ASAN_OPTIONS', '')}:max_allocation_size_mb=1024:hard_rss_limit_mb=1024"]
else:
    CAPS += [f"--as={2**30}"]


def run(path, *options):
    return subprocess.run([*CAPS, "shipscan", "size", path, *options], capture_output=True, text=True, check=False)


class Sizes:
    def __init__(self, path, status=0, total=None):
        result = run(path, "--format", "json")
        assert (result.returncode, result.stderr) == (status, "")
        self.report = json.loads(result.stdout)
        self.format = self.report["serializer"]
        self.rows = {}
        nodes = [("", self.report["tree"])]
        while nodes:
            name, node = nodes.pop()
            self.rows[name] = node
            assert not node["children"] or sum(child["bytes"] for child in node["children"]) == node["bytes"], name
            nodes += [(name + ("" if c["name"][0] == "[" else ".") + c["name"], c) for c in node["children"]]
        if total is None:
            files = [each for each in path.rglob("*") if each.is_file()] if path.is_dir() else [path]
            total = sum(each.stat().st_size for each in files)
        assert self.report["total_bytes"] == self[""]["bytes"] == total

    def __getitem__(self, path):
        """The row with this path, less the root's name."""
        return self.rows[path]

    def data(self, path):
        return self[path + ".data"]["bytes"]

    @property
    def findings(self):
        return [
            f"{f['code']} {f['path']}" + (f" x{f['count']}" if f["count"] > 1 else "") for f in self.report["findings"]
        ]


def refusal(path):
    """The cause that the one line of a refusal gives."""
    result = run(path)
    assert (result.returncode, result.stdout) == (2, "")
    (line,) = result.stderr.splitlines()
    assert f"{path}: " in line
    return line.partition(f"{path}: ")[2]


def detail(array):
    return f"{str(array.dtype).removeprefix('torch.')}{list(array.shape)}"
