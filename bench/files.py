"""Time and memory of `shipscan size` on a 5 GB checkpoint, beside the cheapest way to list it with its own library."""

import io
import json
import multiprocessing
import os
import pickle
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from figures import Figure
from usage import Usage, measure

SHAPE = (2048, 1024)
NAMES = [f"layers.{i // 6}.block{i % 6}.weight" for i in range(600)]
TENSOR_BYTES = 4 * SHAPE[0] * SHAPE[1]
MOST_SECONDS, MOST_BYTES = 1, 100e6

# Each lists the tensors' sizes. The last two formats can only be loaded whole.
PEERS = {
    "torch.save": "import torch; [t.nbytes for t in torch.load(PATH, mmap=True).values()]",
    "safetensors": "from safetensors import safe_open; f = safe_open(PATH, 'np'); "
    "[f.get_slice(k).get_shape() for k in f.keys()]",
    "joblib": "import joblib; [a.nbytes for a in joblib.load(PATH, mmap_mode='r').values()]",
    "legacy": "import torch; [t.nbytes for t in torch.load(PATH).values()]",
    "pickle": "import pickle; [a.nbytes for a in pickle.load(open(PATH, 'rb')).values()]",
}


class SparseFile(io.FileIO):
    """Leaves a hole in place of a tensor's data, so that the files take no room."""

    def write(self, data: Any) -> int:
        size = memoryview(data).nbytes
        if size < TENSOR_BYTES:
            return super().write(data)
        self.truncate(self.seek(size, os.SEEK_CUR))
        return size

    def fileno(self) -> int:
        raise io.UnsupportedOperation  # Or torch writes past this class.


def write_files(folder: Path) -> None:
    import joblib
    import torch

    tensors = {name: torch.empty(SHAPE) for name in NAMES}  # Memory that is never written costs none.
    arrays = {name: tensor.numpy() for name, tensor in tensors.items()}
    with torch.serialization.skip_data():
        torch.save(tensors, folder / "torch.save")
    with SparseFile(folder / "legacy", "w") as out:
        torch.save(tensors, out, _use_new_zipfile_serialization=False)
    with SparseFile(folder / "joblib", "w") as out:
        joblib.dump(arrays, out)
    with SparseFile(folder / "pickle", "w") as out:
        pickle.dump(arrays, out, protocol=5)
    # safetensors writes only to a path. Its own reader, as the peer, checks this file.
    places = {name: [i * TENSOR_BYTES, (i + 1) * TENSOR_BYTES] for i, name in enumerate(NAMES)}
    header = json.dumps({name: {"dtype": "F32", "shape": SHAPE, "data_offsets": places[name]} for name in NAMES})
    with SparseFile(folder / "safetensors", "w") as out:
        out.write(len(header).to_bytes(8, "little") + header.encode())
        out.truncate(out.tell() + len(NAMES) * TENSOR_BYTES)


def measure_uncached(command: list[str], path: Path) -> Usage:
    with path.open("rb") as file:
        os.fsync(file)
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    return measure(command, path.parent)


def figures() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        writer = multiprocessing.Process(target=write_files, args=[Path(folder)])  # Keeps PyTorch out of this one.
        writer.start()
        writer.join()
        for name, peer in PEERS.items():
            path = Path(folder) / name
            runs = [measure_uncached(["shipscan", "size", str(path)], path) for _ in range(5)]
            seconds, peak = statistics.median(run.seconds for run in runs), max(run.peak_bytes for run in runs)
            peer_seconds, _, peer_peak = measure_uncached([sys.executable, "-c", f"PATH = {str(path)!r}; {peer}"], path)
            work = f"`shipscan size`, 5 GB, {name}"
            yield Figure(work, seconds, "its library", peer_seconds, MOST_SECONDS / peer_seconds)
            yield Figure("… peak memory", peak, "its library", peer_peak, MOST_BYTES / peer_peak, "B")
