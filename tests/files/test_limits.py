"""Each limit of the command is met, or refused, within a cap on memory and on processor time."""

import functools
import gzip
import json
import lzma
import pickle
import struct
import tarfile
import zlib

import pytest
from reading import Sizes, refusal
from test_refusals import cause, npy, with_header

pytestmark = pytest.mark.no_asan  # Its shadow memory is over any cap.

TAR_END = bytes(1024)
LIMITS = {
    "1,000,000 levels of nesting": [
        lambda: b"\x80\2N" + b"\x85" * 1_000_001 + b".",
        lambda: b"\x80\2" + b"(" * 1_000_001,
        lambda: with_header(b'{"a":' + b"[" * 1_000_001),
    ],
    "100,000,000 entries in a pickle's memo": [lambda: b"\x80\2Nr\xff\xff\xff\x7f."],
    "100,000,000,000 decompressed bytes": [
        lambda: zlib.compress(b"\x80\4\x8e" + struct.pack("<Q", 10**12) + bytes(999)),
        lambda: lzma.compress(b"\x80\4\x8e" + struct.pack("<Q", 10**12) + bytes(999)),
    ],
    "100 pickle opcodes for each compressed byte": [lambda: zlib.compress(b"\x80\2N" + b"20" * 20_000_000 + b".")],
    "20,000,000 values on a pickle's stack": [lambda: zlib.compress(b"\x80\2N" + b"2" * 20_000_001)],
    "100,000,000 bytes in a header": [lambda: struct.pack("<Q", 10**8 + 1) + b"{}"],
    "8 levels of archives and compressors": [
        lambda: functools.reduce(lambda data, _: gzip.compress(data), range(9), pickle.dumps(1))
    ],
    "1,000,000 files and folders in an archive": [
        lambda: gzip.compress(tarfile.TarInfo("a").tobuf() * 1001) * 1000,
        lambda: b"".join(tarfile.TarInfo(f"{i}/" + "a/" * 250 + "b").tobuf() for i in range(4000)) + TAR_END,
    ],
    "100,000,000 bytes of names in a tar archive": [
        lambda: gzip.compress(tarfile.TarInfo("a" * 500_000).tobuf(tarfile.GNU_FORMAT)) * 201
    ],
    "256 levels of folders": [lambda: tarfile.TarInfo("a/" * 258 + "b").tobuf() + TAR_END],
    "64 dimensions": [lambda: npy(b"{'shape': (" + b"1," * 65 + b")}")],
    "64 levels of nesting in a dtype": [lambda: npy(b"{'descr': " + b"[('a'," * 9999)],
}


@pytest.mark.parametrize("limit", LIMITS)
def test_limits(file, limit):
    for make in LIMITS[limit]:
        assert cause(file, make()) == f"over the limit of {limit}"


def test_folders_nested_too_deeply(tmp_path):
    (tmp_path / ("a/" * 258)).mkdir(parents=True)
    assert refusal(tmp_path) == "over the limit of 256 levels of folders"


def test_a_folder_with_more_entries_than_get_rows(tmp_path):
    for number in range(1200):
        (tmp_path / f"file{number}").write_bytes(b"text")
    assert len(Sizes(tmp_path)[""]["children"]) == 1001


def test_a_saved_report_that_is_too_deep_or_too_long(file):
    tree = {"bytes": 1}
    for _ in range(201):
        tree = {"bytes": 1, "children": [tree]}
    assert "over 200 levels deep" in cause(file, json.dumps({"schema": 1, "findings": [], "tree": tree}).encode())
    with file.open("r+b") as report:
        report.truncate(2**30)
    assert "at most 256.0 MB" in refusal(file)


def test_a_size_tree_stops_growing_and_still_adds_up(file):
    def keys(depth):
        return {name: keys(depth - 1) for name in ("train", "test", "valid", "extra")} if depth else 0.5

    chain = None
    for level in range(100):
        chain = {f"level{level}": chain}
    file.write_bytes(pickle.dumps({"chain": chain, "wide": keys(8)}))
    rows = Sizes(file).rows
    assert sum(row["kind"] != "remainder" for row in rows.values()) <= 40_000
    assert max(path.count("['") for path in rows) == 48
