"""CPU time and memory of `shipscan lint`, beside `ast.parse` on the same files."""

import shutil
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from pathlib import Path

from figures import Figure
from usage import measure

PACKAGES = Path(sysconfig.get_path("purelib"))
TRAINING_CODE = ("lightning", "torchvision")
MOST_TIMES_PARSE, MOST_BYTES_A_MILLION_LINES = 4, 1.5e9

# With the collector off and each tree dropped at once, which is the fastest way.
PARSE = """
import ast, contextlib, gc, pathlib
gc.disable()
for file in pathlib.Path().rglob("*.py"):
    with contextlib.suppress(SyntaxError):
        ast.parse(file.read_bytes())
"""


def compare(what: str, folder: Path, rounds: int) -> list[Figure]:
    lines = sum(file.read_bytes().count(b"\n") for file in folder.rglob("*.py"))
    commands = ["shipscan", "lint"], [sys.executable, "-Wignore", "-c", PARSE]
    turns = [[measure(each, folder, statuses=(0, 1)) for each in commands] for _ in range(rounds)]
    ours, peer = (min(runs, key=lambda run: run.cpu_seconds) for runs in zip(*turns, strict=True))
    work = f"`shipscan lint`, {what}, {lines:,} lines"
    return [
        Figure(work, ours.cpu_seconds, "`ast.parse`", peer.cpu_seconds, MOST_TIMES_PARSE),
        Figure("… peak memory", ours.peak_bytes, "allowed", MOST_BYTES_A_MILLION_LINES, 1, "B"),
    ]


def figures() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        for copy in range(10):
            for name in TRAINING_CODE:
                shutil.copytree(
                    PACKAGES / name, f"{folder}/{copy}/{name}", ignore=shutil.ignore_patterns("*.pyc", "*.so")
                )
        once, tenfold = compare("training code", Path(folder, "0"), 3), compare("ten copies", Path(folder), 3)
    yield from (*once, *tenfold)
    yield Figure("`shipscan lint`, ten times the code", tenfold[0].ours, "once", once[0].ours, 15)
    yield from compare("`site-packages`", PACKAGES, 1)
