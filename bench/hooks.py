"""What the hooks cost a healthy job: its time with them and without, in two processes that take turns."""

import contextlib
import copy
import multiprocessing
import os
import pickle
import random
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import cloudpickle
import shipscan
from figures import Figure

TURNS = 20
FORK = multiprocessing.get_context("fork")
SANDBOX = Path(__file__).parent.parent / "tests/python/libraries/sandbox.py"


def work(row: list[int], scale: float) -> float:
    return sum(row) * scale


def ray_tasks() -> Callable[[], object]:
    import ray

    ray.init(num_cpus=1, include_dashboard=False, object_store_memory=10**8, logging_level="ERROR")
    task = ray.remote(work)
    ray.get(task.remote([], 0))
    return lambda: ray.get([task.remote([i, i], scale=0.5) for i in range(1000)])


def executor_tasks() -> Callable[[], object]:
    executor = ProcessPoolExecutor(1, FORK)
    return lambda: [each.result() for each in [executor.submit(work, [i, i], scale=0.5) for i in range(1000)]]


def dumps() -> Callable[[], object]:
    rows = [{"id": i, "tags": ["a", "b"]} for i in range(5000)]
    return lambda: [(pickle.dumps(row), cloudpickle.dumps(row), copy.deepcopy(row)) for row in rows]


def epoch() -> Callable[[], object]:
    import torch

    class Images:
        def __init__(self) -> None:
            self.paths = [f"train/{i}.jpg" for i in range(1_000_000)]

        def __len__(self) -> int:
            return 50_000

        def __getitem__(self, index: int) -> Any:
            return torch.rand(3, 32, 32) * len(self.paths[index])

    loader = torch.utils.data.DataLoader(Images(), batch_size=64, num_workers=2, multiprocessing_context=FORK)
    return lambda: sum(map(len, loader))


def loader_start() -> Callable[[], object]:
    import torch

    class Samples:
        def __init__(self) -> None:
            self.rows = [{"file": f"train/{i}.jpg", "label": i % 1000} for i in range(1_000_000)]
            self.rng = random.Random(0)

        def __len__(self) -> int:
            return len(self.rows)

        def __getitem__(self, index: int) -> Any:
            return self.rows[index]["label"]

    loader = torch.utils.data.DataLoader(Samples(), batch_size=64, num_workers=2, multiprocessing_context=FORK)
    return lambda: next(iter(loader))


START = "Added to a `DataLoader`'s first batch, with a million samples"
STARTS, MOST_ADDED = 5, 0.1

# With how many turns make up the work, how many pairs of processes run it, and its target. Short turns see the same
# state of the machine. Two epochs differ by about 4%, so it takes many to tell 2%.
JOBS = {
    "10,000 tiny Ray tasks": (ray_tasks, 10, 2, 1.02),
    "A `DataLoader`'s epoch of 50,000 small images": (epoch, 1, 6, 1.02),
    "10,000 tiny `ProcessPoolExecutor` tasks": (executor_tasks, 10, 2, None),
    "50,000 each of `pickle.dumps`, `cloudpickle.dumps` and `deepcopy`": (dumps, 10, 2, 1.02),
}


@contextlib.contextmanager
def started(job: str, how: str) -> Iterator[Callable[[], float]]:
    """Gives a function that times one turn."""
    with tempfile.TemporaryDirectory(prefix="ray", dir="/tmp") as home:  # The paths of Ray's sockets must be short.
        ray = {"RAY_TMPDIR": home, "RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
        sandbox = ["unshare", "--map-root-user", "--net", "--mount", sys.executable, str(SANDBOX), "1g"]
        command, env = [*sandbox, sys.executable, __file__, job, how], {**os.environ, **ray, "HOME": home}
        with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:

            def turn() -> float:
                assert process.stdin
                assert process.stdout
                process.stdin.write(b"\n")
                return float(process.stdout.readline())

            yield turn


def figures() -> Iterator[Figure]:
    for job, (_, turns, pairs, most) in JOBS.items():
        times: list[tuple[float, float]] = []
        for _pair in range(pairs):
            with started(job, "hooked") as hooked, started(job, "plain") as plain:
                for _turn in range(TURNS // 2):
                    times += [(hooked(), plain()), (plain(), hooked())[::-1]]
        without = turns * statistics.median(each[1] for each in times)
        ratio = statistics.median(ours / theirs for ours, theirs in times)
        yield Figure(job, ratio * without, "no hooks", without, most)
    added = []
    for _pair in range(STARTS):
        with started(START, "hooked") as hooked:
            ours = hooked()
        with started(START, "plain") as plain:
            added.append(ours - plain())
    yield Figure(START, max(statistics.median(added), 0), "allowed", MOST_ADDED, 1)


if __name__ == "__main__":
    results, sys.stdout = sys.stdout, sys.stderr  # Ray passes on what its workers print.
    if sys.argv[2] == "hooked":
        shipscan.install()
        warnings.filterwarnings("ignore", r"(?s).*\[copy-on-read\]", shipscan.ShipscanWarning)  # True of `Samples`.
    run = loader_start() if sys.argv[1] == START else JOBS[sys.argv[1]][0]()
    while os.read(0, 1):
        start = time.perf_counter()
        run()
        print(time.perf_counter() - start, file=results, flush=True)
