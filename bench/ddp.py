"""Trains one model on the runtime and with PyTorch's DistributedDataParallel on Gloo, which take turns."""

import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from figures import Figure

PROGRAM = Path(__file__).parent.parent / "build/gcc/bench/bench_ddp"
RANKS, BATCH, WIDTH = 2, 64, 3360
TURNS, STEPS = 20, 5  # The first turn warms up.


def make_model(size: str) -> Any:
    """As in ddp.cpp."""
    from torch import nn

    layers = []
    if size == "small":
        for inputs, outputs in ((1, 16), (16, 32)):
            layers += [nn.Conv2d(inputs, outputs, 5), nn.BatchNorm2d(outputs), nn.ReLU(), nn.MaxPool2d(2)]
        return nn.Sequential(*layers, nn.Flatten(), nn.Linear(512, 128), nn.ReLU(), nn.Linear(128, 10))
    for inputs in (28 * 28, WIDTH, WIDTH):
        layers += [nn.Linear(inputs, WIDTH), nn.BatchNorm1d(WIDTH), nn.ReLU()]
    return nn.Sequential(nn.Flatten(), *layers, nn.Linear(WIDTH, 10))


def train_with_ddp(size: str, folder: Path, rank: int, turns: Connection) -> None:
    """Answers each turn with its seconds, and the last with how far the runtime's state is from its own."""
    os.environ.update(GLOO_SOCKET_IFNAME="lo", OMP_NUM_THREADS="1")
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Gloo greets there.
    import torch

    torch.distributed.init_process_group("gloo", f"file://{folder}/store", rank=rank, world_size=RANKS)
    torch.manual_seed(rank)
    model = make_model(size)
    ddp = torch.nn.parallel.DistributedDataParallel(
        model, broadcast_buffers=False, gradient_as_bucket_view=True, static_graph=True
    )
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
    while steps := turns.recv():
        images, labels = torch.randn(steps, BATCH, 1, 28, 28), torch.randint(10, (steps, BATCH))
        torch.distributed.barrier()
        start = time.perf_counter()
        for step in range(steps):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(ddp(images[step]), labels[step]).backward()
            optimizer.step()
        turns.send(time.perf_counter() - start)
    own = torch.cat([each.detach().float().flatten() for each in (*model.parameters(), *model.buffers())])
    turns.send((own - torch.from_file(str(folder / "state"), size=len(own))).abs().max().item())
    torch.distributed.destroy_process_group()


def compare(size: str, folder: Path) -> tuple[list[tuple[float, float]], float]:
    """The seconds of a step on each side for each turn, and the largest difference in rank 0's state at the end."""
    context = multiprocessing.get_context("spawn")
    peers = []
    for rank in range(RANKS):
        os.mkfifo(folder / f"turns{rank}")
        near, far = context.Pipe()
        context.Process(target=train_with_ddp, args=(size, folder, rank, far), daemon=True).start()
        far.close()
        peers.append(near)

    def ask_ddp(steps: int) -> float:
        for peer in peers:
            peer.send(steps)
        answers: list[float] = [peer.recv() for peer in peers]
        return answers[0]

    seconds = []
    with subprocess.Popen([PROGRAM, size, folder], stdout=subprocess.PIPE, text=True) as runtime:
        assert runtime.stdout is not None
        with (folder / "turns0").open("w") as first, (folder / "turns1").open("w") as second:
            for _ in range(TURNS):
                theirs = ask_ddp(STEPS)
                for fifo in (first, second):
                    print(STEPS, file=fifo, flush=True)
                seconds.append((float(runtime.stdout.readline()) / STEPS, theirs / STEPS))
    return seconds[1:], ask_ddp(0)


def figures() -> Iterator[Figure]:
    for size, name in (("small", "80,000 parameters"), ("large", "25 million parameters")):
        with tempfile.TemporaryDirectory() as folder:
            seconds, difference = compare(size, Path(folder))
        low, _, high = statistics.quantiles(ours / theirs for ours, theirs in seconds)
        print(f"{name}: half of the turns' ratios lie between {low:.2f} and {high:.2f}", file=sys.stderr)
        ours, theirs = map(statistics.median, zip(*seconds, strict=True))
        yield Figure(f"A training step with 2 workers, {name}", ours, "DDP", theirs, 0.9)
        yield Figure(f"… largest difference from DDP after {TURNS * STEPS} steps", difference, "allowed", 1e-5, 1, "")
