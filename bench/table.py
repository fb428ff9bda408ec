"""Runs the benchmarks, and prints each figure beside its peer's and its target, as Markdown."""

import argparse
import os
import re
from pathlib import Path

import ddp
import files
import hooks
import lint
import native
import python_objects

PARTS = {
    "python": python_objects.figures,
    "hooks": hooks.figures,
    "cpp": native.serializer_figures,
    "training": native.training_figures,
    "ddp": ddp.figures,
    "files": files.figures,
    "lint": lint.figures,
}


def main() -> None:
    parser = argparse.ArgumentParser("./dev bench", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)} (default: all)")
    parts = parser.parse_args().parts or PARTS
    if unknown := [part for part in parts if part not in PARTS]:
        parser.error(f"there is no part named {unknown[0]}; choose from {', '.join(PARTS)}")
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [os.uname().machine]
    print(f"{processor[0]}, {len(os.sched_getaffinity(0))} cores\n")
    print("| Work | shipscan | Peer or limit | Ratio | Target |\n|---|--:|--:|--:|---|")
    for part in parts:
        for figure in PARTS[part]():
            print("|", " | ".join(figure.cells()), "|", flush=True)


if __name__ == "__main__":
    main()
