"""Spawned ranks: the data set keeps an info object that cannot be pickled. Try it with --fixed.

It works in one process, whose DataLoader forks. A spawned rank spawns its DataLoader's workers too.
"""

import os
import sys

import torch
from torch.utils.data import DataLoader


class Recordings:
    def __init__(self, folder: str, fixed: bool) -> None:
        with os.scandir(folder) as entries:
            self.info: os.DirEntry[str] | None = next(entries)
        self.length = self.info.stat().st_size
        if fixed:
            self.info = None

    def __len__(self) -> int:
        return 4

    def __getitem__(self, index: int) -> torch.Tensor:
        return torch.full((8,), self.length + index)


def train(rank: int, fixed: bool) -> None:
    loader = DataLoader(Recordings(os.path.dirname(__file__), fixed), batch_size=2, num_workers=1)
    for batch in loader:
        assert batch.shape == (2, 8)


if __name__ == "__main__":
    torch.multiprocessing.spawn(train, args=("--fixed" in sys.argv,), nprocs=2)
    print("trained")
