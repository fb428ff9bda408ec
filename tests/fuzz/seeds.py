"""Small files from the real libraries, for each fuzzer to start from."""

import collections
import functools
import gzip
import io
import json
import pickle
import tarfile
import tempfile
import warnings
import zipfile
from pathlib import Path

import cloudpickle
import joblib
import numpy as np
import safetensors.torch
import torch
import torch.distributed.checkpoint
import torch.package
from backports import zstd

Pair = collections.namedtuple("Pair", "left right")

LOCATION = {"file": "/a.py", "line": 3, "column": 5, "name": "y", "remark": "is captured", "source": "x = y"}
FINDING = {"code": "lock", "severity": "error", "path": "f.y[*]", "count": 2, "notes": ["é"], "location": LOCATION}
ROWS = [{"name": "y", "bytes": 7, "kind": "folded", "also_held_by": ["f.z"]}, {"bytes": 2, "kind": "remainder"}]
REPORT = {"schema": 1, "findings": [FINDING], "silenced": [FINDING], "tree": {"bytes": 9, "children": ROWS}}


def written(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def tarred(members):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
        return file.getvalue()  # Without the 10 kB of padding.


def zipped(members, method):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return file.getvalue()


def seeds():
    warnings.simplefilter("ignore")
    shared = list(range(300))
    plain = [
        {"a": [1, 2.5, None, True, 2**70], "b": ("x", b"y", bytearray(b"z")), "c": {1, 2}, "d": frozenset("e")},
        collections.OrderedDict(one=shared, two=shared, pair=Pair([1], "ü" * 200)),
        [functools.partial(max, [1], key=len), collections.deque([[[]]]), {f"k{i}": i for i in range(70)}],
    ]
    arrays = {
        "dense": np.ones((2, 3), "f4"),
        "objects": np.array([[1], {"a": 2}], object),
        "records": np.zeros(2, [("a", "U2"), (("title", "b"), [("c", "M8[s]")], (2,))]),
        "nested": np.zeros(1, [((1, "a"), ("f4", (2,)), (3,))]),
    }
    base = torch.arange(12.0)
    tensors = {"base": base, "view": base[2:4], "wide": base[:1].expand(3), "short": torch.ones(2, dtype=torch.uint16)}
    layers = torch.nn.Sequential(torch.nn.Linear(1, 1))
    odd = [torch.eye(2).to_sparse(), torch.empty(2, device="meta"), base.untyped_storage()]
    saved = [tensors, layers, layers.state_dict(), odd[:2], odd[2:]]

    pickles = [pickle.dumps(each, protocol) for each in [*plain, arrays, base] for protocol in range(6)]
    pickles += [cloudpickle.dumps(lambda: shared), pickles[4] * 2, written(lambda file: joblib.dump(arrays, file))]
    zips = [written(functools.partial(torch.save, each)) for each in saved]
    zips.append(written(lambda file: torch.jit.save(torch.jit.trace(layers[0], torch.ones(1)), file)))
    zips.append(zips[0].replace(b"cpu", b"mps"))
    # Without its data, a small input can have a view of a large storage.
    with zipfile.ZipFile(io.BytesIO(written(functools.partial(torch.save, torch.ones(10**5)[:6].chunk(2))))) as archive:
        pickles.append(archive.read("archive/data.pkl").replace(b"cpu", b"mps"))
    legacy = [written(functools.partial(torch.save, each, _use_new_zipfile_serialization=False)) for each in saved]
    npy = [written(functools.partial(np.save, arr=each)) for each in arrays.values()]
    header = safetensors.torch.save({"a.weight": base, "b": torch.ones(2, 2)}, {"format": "pt"})
    with tempfile.TemporaryDirectory() as folder:
        torch.distributed.checkpoint.save({"model": layers.state_dict(), "step": 3}, checkpoint_id=folder)
        shard = (Path(folder) / ".metadata").read_bytes() + (Path(folder) / "__0_0.distcp").read_bytes()

    def zip64(file):
        limit, zipfile.ZIP64_LIMIT = zipfile.ZIP64_LIMIT, 1
        np.savez(file, dense=arrays["dense"])
        zipfile.ZIP64_LIMIT = limit

    def package(file):
        with torch.package.PackageExporter(file) as exporter:
            exporter.extern("**")
            exporter.save_pickle("model", "tensors.pkl", {"base": base, "view": base[2:4]})
            exporter.save_text("notes", "a.txt", "text")

    program = written(functools.partial(torch.export.save, torch.export.export(layers, (torch.ones(1),))))
    with zipfile.ZipFile(io.BytesIO(program)) as archive:  # Its graph alone is longer than a fuzzer's inputs.
        exported = {name: archive.read(name) for name in archive.namelist() if "/models/" not in name}

    members = {"a/model.pt": zips[0], "a/b/stats.npy": npy[0], "c.gz": gzip.compress(pickles[4])}
    archives = [tarred(members), *(zipped(members, method) for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED))]
    archives.append(tarred({"é" * 60: zipped({"a": pickles[4]}, zipfile.ZIP_BZIP2)}))
    compressors = ("zlib", "gzip", "bz2", "xz", "lzma", "lz4")
    compressed = [written(functools.partial(joblib.dump, arrays, compress=(name, 3))) for name in compressors]
    compressed += [zstd.compress(archives[0]), *archives, zips[0], written(package)]
    compressed.append(written(lambda file: joblib.numpy_pickle_compat.write_zfile(file, pickles[2])))
    return {
        "pickle": pickles,
        "compressed": [*compressed, gzip.compress(pickles[4]) * 2, *pickles[::3], legacy[0], *npy, header],
        "torch_zip": [*zips, zips[0] * 2],
        "torch_export": [zipped(exported, zipfile.ZIP_STORED)],
        "torch_package": [written(package)],
        "archive": archives,
        "torch_legacy": [*legacy, legacy[0].replace(b"cpu", b"mps")],
        "safetensors": [header],
        "npy": npy,
        "npz": [written(functools.partial(save, **arrays)) for save in (np.savez, np.savez_compressed)]
        + [written(zip64)],
        "shard_index": [shard],
        "report": [json.dumps(REPORT).encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be")],
        "payload": [b"", b"\1", b"\xff", *(bytes([0, position, 1]) for position in range(0, 160, 4))],
    }
