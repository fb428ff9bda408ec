"""A DataLoader whose batches do not fit in a container's 64 MiB of /dev/shm.

Try it with --workers 0, with a larger /dev/shm, and with --ray to run it in a Ray Train worker.
"""

import argparse
import tempfile

import torch
from torch.utils.data import DataLoader


class Frames:
    def __len__(self) -> int:
        return 150

    def __getitem__(self, index: int) -> torch.Tensor:
        return torch.full((3, 604, 960), float(index))


def train(config: dict[str, int]) -> None:
    loader = DataLoader(Frames(), batch_size=5, num_workers=config["workers"])
    for batch in loader:
        assert batch.shape == (5, 3, 604, 960)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=10)
    parser.add_argument("--ray", action="store_true")
    options = parser.parse_args()
    config = {"workers": options.workers}
    if options.ray:
        from ray.train import RunConfig, ScalingConfig
        from ray.train.torch import TorchTrainer

        with tempfile.TemporaryDirectory() as results:
            scaling, run = ScalingConfig(num_workers=1), RunConfig(storage_path=results)
            TorchTrainer(train, train_loop_config=config, scaling_config=scaling, run_config=run).fit()
    else:
        train(config)
    print("trained")
