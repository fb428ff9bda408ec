"""Does what `training ddp` does, with PyTorch's DistributedDataParallel, and prints rank 0's parameters and buffers."""

import os
import sys
from contextlib import nullcontext

import torch
from torch import nn


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(1, 4, 3)
        self.norm = nn.BatchNorm2d(4)
        self.extra = nn.Linear(144, 600)
        self.head = nn.Linear(144, 10)
        self.unused = nn.Linear(2, 2)

    def forward(self, images, use_extra):
        features = self.norm(self.conv(images)).tanh().flatten(1)
        return self.head(features) + self.extra(features)[:, :10] if use_extra else self.head(features)


def train(rank, store):
    torch.set_num_threads(1)
    torch.distributed.init_process_group("gloo", f"file://{store}", rank=rank, world_size=2)
    torch.manual_seed(rank)
    model = Model()
    ddp = nn.parallel.DistributedDataParallel(model, find_unused_parameters=True)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9, weight_decay=0.01)
    for step in range(100):
        optimizer.zero_grad()
        for part in range(2):
            with ddp.no_sync() if part == 0 else nullcontext():
                guesses = ddp(torch.randn(8, 1, 8, 8), step % 5 == (2 * rank) + part)
                nn.functional.cross_entropy(guesses, torch.randint(10, (8,))).backward()
        optimizer.step()
    if rank == 0:
        print(*torch.cat([each.flatten() for each in (*model.parameters(), *model.buffers())]).tolist(), flush=True)
    torch.distributed.barrier()


if __name__ == "__main__":
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    optimizers_imports = torch.optim.SGD([torch.zeros(1)])  # They take seconds, so before the fork.
    torch.multiprocessing.start_processes(train, (sys.argv[1],), nprocs=2, start_method="fork")
