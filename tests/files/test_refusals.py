import functools
import gzip
import io
import json
import pickle
import random
import struct
import zipfile
import zlib

import h5py
import joblib
import numpy as np
import pytest
import safetensors.numpy
import torch
from backports import zstd
from reading import refusal
from test_folders import LFS_POINTER

VALUE = {"first": np.random.default_rng(0).random(3000), "second": np.arange(3000)}
TENSORS = {name: torch.from_numpy(array) for name, array in VALUE.items()}
WRITERS = {
    **{f"pickle {each}": functools.partial(pickle.dump, VALUE, protocol=each) for each in (0, 2, 5)},
    "torch": functools.partial(torch.save, TENSORS),
    "torch legacy": functools.partial(torch.save, TENSORS, _use_new_zipfile_serialization=False),
    "safetensors": lambda out: out.write(safetensors.numpy.save(VALUE)),
    "joblib": functools.partial(joblib.dump, VALUE),
    **{
        f"joblib {each}": functools.partial(joblib.dump, VALUE, compress=(each, 3))
        for each in ("zlib", "gzip", "bz2", "xz", "lzma", "lz4")
    },
    "pickle zstd": lambda out: out.write(zstd.compress(pickle.dumps(VALUE))),
    "npy": lambda out: np.save(out, VALUE["first"]),
    "npz": lambda out: np.savez(out, **VALUE),
}


def written(write):
    out = io.BytesIO()
    write(out)
    return out.getvalue()


def cause(file, content):
    file.write_bytes(content)
    return refusal(file)


def with_header(header, data=b""):
    return struct.pack("<Q", len(header)) + header + data


def npy(header):
    return b"\x93NUMPY\2\0" + struct.pack("<I", len(header)) + header


@pytest.mark.parametrize("name", WRITERS)
def test_a_truncated_file(file, name):
    whole = written(WRITERS[name])
    for length in (20, 100, len(whole) // 2, len(whole) - 1):
        assert cause(file, whole[:length]).startswith("truncated: "), length


def test_a_missing_path_an_empty_file_and_a_device(file):
    assert refusal(file) == "no such file or folder"
    assert cause(file, b"") == "the file is empty"
    assert "not a regular file" in refusal("/dev/null")


@pytest.mark.parametrize("encode", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_a_git_lfs_pointer(file, encode):
    assert cause(file, encode(LFS_POINTER)) == "a Git LFS pointer, not the file itself: run `git lfs pull`"


@pytest.mark.parametrize(
    "content",
    [
        b"col,b\n1,2\n",
        b"class A:\n  pass\n",
        b"Nothing.\n",
        b"N. B.\n",
        b"(1, 2)\n",
        b"I am text\n",
        b"x^2 + y^2 = z^2 has solutions in whole numbers\n" * 20,
        bytes(99),
    ],
)
def test_other_content_is_of_unknown_format(file, content):
    assert cause(file, content).startswith("unknown format: ")


def test_random_bytes_are_of_unknown_format(file):
    for seed in range(20):
        assert cause(file, random.Random(seed).randbytes(2000)).startswith("unknown format: ")


def test_formats_that_are_not_read_are_named(file):
    with h5py.File(file, "w"):
        pass
    assert "an HDF5 file" in refusal(file)
    assert "an HDF5 file" in cause(file, gzip.compress(file.read_bytes()))
    assert "a web page" in cause(file, b"<!DOCTYPE html><title>Sign in</title>")
    assert "protocol 6" in cause(file, b"\x80\x06N.")


def test_an_unsupported_compressor_inside_a_zip(file):
    with zipfile.ZipFile(file, "w", zipfile.ZIP_LZMA) as archive:
        archive.writestr("a.npy", written(WRITERS["npy"]))
    assert refusal(file) == "the zip entry 'a.npy' is compressed with lzma, which is not supported"


def test_damaged_files(file):
    assert "is not a pickle opcode" in cause(file, pickle.dumps([1], 2)[:-1] + b"\xff.")
    assert "never stored" in cause(file, b"\x80\2]q\0h\7.")
    assert "header is not valid" in cause(file, with_header(b'{"a": nonsense}'))
    tensor = {"dtype": "U8", "shape": [4], "data_offsets": [0, 4]}
    assert "overlap" in cause(file, with_header(json.dumps({"a": tensor, "b": tensor}).encode(), bytes(4)))
    assert "after its last tensor" in cause(file, with_header(json.dumps({"a": tensor}).encode(), bytes(5)))
    assert "impossible size" in cause(file, npy(b"{'descr': '<f8', 'shape': (4294967296, 4294967296)}"))
    packed = bytearray(written(WRITERS["joblib gzip"]))
    packed[-6] ^= 1
    assert cause(file, packed) == "damaged: its compressed data is invalid (incorrect data check)"


@pytest.mark.parametrize("name", ["joblib bz2", "joblib xz"])
def test_a_changed_byte_in_compressed_data(file, name):
    packed = bytearray(written(WRITERS[name]))
    packed[len(packed) // 2] ^= 1
    assert cause(file, packed).startswith("damaged: its compressed data is invalid (")


def test_a_window_too_large_for_the_decoder_is_not_damage(file):
    with zstd.open(file, "wb", options={zstd.CompressionParameter.window_log: 28}) as out:
        pickle.dump(VALUE, out)
    assert refusal(file).startswith("compressed with zstd, in a way that cannot be read")


def test_padding_after_a_zstd_frame_is_not_damage(file):
    padded = written(WRITERS["pickle zstd"]) + bytes(2000)
    assert cause(file, padded).startswith("compressed with zstd, in a way that cannot be read")


@pytest.mark.parametrize("value", [{"a": 1}, [1], VALUE["second"]])
def test_a_text_pickle_whose_line_ends_were_changed(file, value):
    assert "changed to CRLF" in cause(file, pickle.dumps(value, 0).replace(b"\n", b"\r\n"))


def test_zip_entries_that_overlap(file):
    data = bytearray(written(WRITERS["npz"]))
    second = data.rindex(b"PK\1\2")
    data[second + 42 : second + 46] = bytes(4)
    assert cause(file, data) == "damaged: its zip entries overlap"


def test_a_size_that_the_compressed_bytes_cannot_reach_is_refused_before_they_are_read(file):
    packed = bytearray(zlib.compress(b"\x80\4\x8e" + struct.pack("<Q", 10**10) + bytes(10**6)))
    packed[-1] ^= 1  # Reading on would meet this.
    assert cause(file, packed) == "truncated: its compressed data ends early"
