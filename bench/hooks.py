"""What the hooks cost a healthy job: its time with them, as a ratio to its time without, in alternating rounds."""

import multiprocessing
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

import joblib
import shipscan
import torch

ROUNDS = 5
FORK = multiprocessing.get_context("fork")


def work(row: list[int], scale: float) -> float:
    return sum(row) * scale


def executor_tasks() -> None:
    with ProcessPoolExecutor(1, FORK) as executor:
        for future in [executor.submit(work, [i, i], scale=0.5) for i in range(2_000)]:
            future.result()


def joblib_tasks() -> None:
    joblib.Parallel(2, batch_size=1)(joblib.delayed(work)([i, i], 0.5) for i in range(1_000))


class Images:
    def __init__(self) -> None:
        self.paths = [f"train/{i}.jpg" for i in range(1_000_000)]

    def __len__(self) -> int:
        return 6_400

    def __getitem__(self, index: int) -> torch.Tensor:
        return torch.full((3, 32, 32), float(len(self.paths[index])))


def epoch(images: Images) -> None:
    for _ in torch.utils.data.DataLoader(images, batch_size=32, num_workers=2, multiprocessing_context=FORK):
        pass


def seconds(job: Callable[[], None], hooked: bool) -> float:
    """The parent's CPU time, which is where the hooks work, and which other jobs on the machine disturb least."""
    if hooked:
        shipscan.install()
    start = time.process_time()
    job()
    elapsed = time.process_time() - start
    shipscan.uninstall()
    return elapsed


if __name__ == "__main__":
    images = Images()
    jobs: dict[str, Callable[[], None]] = {
        "2,000 empty executor tasks": executor_tasks,
        "1,000 empty joblib tasks": joblib_tasks,
        "an epoch of 200 small batches": lambda: epoch(images),
    }
    for name, job in jobs.items():
        pairs = [(seconds(job, False), seconds(job, True)) for _ in range(ROUNDS)]
        plain, hooked = (statistics.median(times) for times in zip(*pairs, strict=True))
        print(f"{name:32} {plain * 1000:6.0f} ms of CPU in the parent, with the hooks {hooked / plain:.2f}x")
