"""What the hooks cost a healthy job: its time with them and without, in processes that take turns."""

import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import shipscan
from figures import Figure

PROCESSES, ROUNDS = 5, 3
FORK = multiprocessing.get_context("fork")
SANDBOX = Path(__file__).parent.parent / "tests/python/libraries/sandbox.py"


def work(row: list[int], scale: float) -> float:
    return sum(row) * scale


def ray_tasks() -> Callable[[], object]:
    import ray

    ray.init(num_cpus=1, include_dashboard=False, object_store_memory=10**8, logging_level="ERROR")
    task = ray.remote(work)
    ray.get(task.remote([], 0))
    return lambda: ray.get([task.remote([i, i], scale=0.5) for i in range(10_000)])


def executor_tasks() -> Callable[[], object]:
    executor = ProcessPoolExecutor(1, FORK)
    return lambda: [each.result() for each in [executor.submit(work, [i, i], scale=0.5) for i in range(10_000)]]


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


JOBS = {
    "10,000 tiny Ray tasks": (ray_tasks, 1.02),
    "A `DataLoader`'s epoch of 50,000 small images": (epoch, 1.02),
    "10,000 tiny `ProcessPoolExecutor` tasks": (executor_tasks, None),
}


def measure(job: str, how: str) -> list[float]:
    with tempfile.TemporaryDirectory(prefix="ray", dir="/tmp") as home:  # The paths of Ray's sockets must be short.
        ray = {
            "HOME": home,
            "RAY_TMPDIR": home,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        }
        sandbox = ["unshare", "--map-root-user", "--net", "--mount", sys.executable, str(SANDBOX), "1g"]
        output = subprocess.check_output([*sandbox, sys.executable, __file__, job, how], env={**os.environ, **ray})
    return [float(line) for line in output.split()]


def figures() -> Iterator[Figure]:
    for job, (_, most) in JOBS.items():
        times: dict[str, list[float]] = {"hooked": [], "plain": []}
        for turn in range(PROCESSES):
            for how in sorted(times, reverse=turn % 2 == 1):
                times[how] += measure(job, how)
        yield Figure(job, statistics.median(times["hooked"]), "no hooks", statistics.median(times["plain"]), most)


if __name__ == "__main__":
    if sys.argv[2] == "hooked":
        shipscan.install()
    run = JOBS[sys.argv[1]][0]()
    for _ in range(ROUNDS):
        start = time.perf_counter()
        run()
        print(time.perf_counter() - start)
