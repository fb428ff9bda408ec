"""Fails if a source file includes or imports from a folder that its own may not use. Run from the project's root."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

import python_layers

# A folder may use itself, those that it names, and whatever they may use.
USES: dict[str, list[str]] = {
    "lib/platform": [],
    "lib/core": ["lib/platform"],
    "lib/report": ["lib/core"],
    "lib/files": ["lib/core"],
    "lib/host": ["lib/core"],
    "lib/native/include": ["lib/core"],
    "lib/native/abi": ["lib/host", "lib/native/include"],
    "lib/native/dwarf": ["lib/native/abi"],
    "lib/native/plan": ["lib/native/dwarf"],
    "lib/native/walk": ["lib/native/plan"],
    "lib/native": ["lib/native/walk"],
    "lib/native/pack": ["lib/native"],
    "lib/native/static_check": ["lib/native"],
    "lib/torch": ["lib/native/pack"],
    "lib/archives": ["lib/native/pack"],
    "runtime": ["lib/torch"],
    "inspector": ["lib/report", "lib/files", "lib/native/static_check"],
    "python/src": ["lib/report"],
}


def folder_of(file: Path) -> str | None:
    return next((str(parent) for parent in file.parents if str(parent) in USES), None)


def usable_from(folder: str) -> set[str]:
    return {folder}.union(*map(usable_from, USES[folder]))


def faults() -> Iterator[str]:
    roots = [Path("lib"), Path(), *Path("lib").glob("*/include"), Path("runtime/include")]
    for file in sorted(file for top in ("lib", "runtime", "inspector", "python") for file in Path(top).rglob("*.?pp")):
        if (folder := folder_of(file)) is None:
            yield f"{file}: its folder has no row in {Path(__file__).name}"
            continue
        for name in re.findall(r'^#\s*include [<"](.*)[>"]', file.read_text(), re.MULTILINE):
            header = next((root / name for root in (file.parent, *roots) if (root / name).is_file()), None)
            if header and (used := folder_of(header.resolve().relative_to(Path.cwd()))) not in usable_from(folder):
                yield f"{file}: {folder} may not use {used}"
    yield from python_layers.faults()


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
