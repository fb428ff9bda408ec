"""Each C++ program in docs/codes.md gives the output that is shown, and its fix gives no finding."""

import os

import pytest
from manual import entries
from programs import ROOT, run


@pytest.fixture(scope="module")
def libraries(build_dir, tmp_path_factory):
    """Without the library's own debug info, which would be most of each link."""
    library = tmp_path_factory.mktemp("library") / "libshipscan.a"
    run("objcopy", "--strip-debug", build_dir / "lib/libshipscan.a", library)
    return [library, *os.environ["SHIPSCAN_LINK_FLAGS"].split(";")]


@pytest.mark.parametrize("entry", entries("example.cpp"), ids=lambda entry: entry.code)
def test_a_code(entry, libraries, build_dir, tmp_path):
    def build_and_run(example):
        (tmp_path / example.file).write_text(example.source)
        flags = ["-std=c++20", "-g", "-femit-class-debug-always", *(f"-I{each}" for each in ROOT.glob("lib/*/include"))]
        run("g++", *flags, "-c", example.file, cwd=tmp_path)
        run("g++", "example.o", *libraries, "-o", "example", cwd=tmp_path)
        return example.run(tmp_path, env={"PATH": f"{build_dir / 'bin'}:{os.environ['PATH']}"})

    entry.check(build_and_run)
