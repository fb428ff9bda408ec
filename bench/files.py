"""Time and memory of `shipscan size` on a 5 GB checkpoint, beside the cheapest way to list it with its own library."""

import io
import json
import multiprocessing
import os
import pickle
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from figures import Figure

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


def measure(command: list[str], path: Path) -> tuple[float, float]:
    """Seconds, and peak resident bytes, with the file out of the page cache. The peak is at least this process's."""
    with path.open("rb") as file:
        os.fsync(file)
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"failed: {command}")
    return time.perf_counter() - start, usage.ru_maxrss * 1024


def figures() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        writer = multiprocessing.Process(target=write_files, args=[Path(folder)])  # Keeps this process small.
        writer.start()
        writer.join()
        for name, peer in PEERS.items():
            path = Path(folder) / name
            runs = [measure(["shipscan", "size", str(path)], path) for _ in range(5)]
            seconds, peak = statistics.median(run[0] for run in runs), max(run[1] for run in runs)
            peer_seconds, peer_peak = measure([sys.executable, "-c", f"PATH = {str(path)!r}; {peer}"], path)
            work = f"`shipscan size`, 5 GB, {name}"
            yield Figure(work, seconds, "its library", peer_seconds, MOST_SECONDS / peer_seconds)
            yield Figure("… peak memory", peak, "its library", peer_peak, MOST_BYTES / peer_peak, "B")
