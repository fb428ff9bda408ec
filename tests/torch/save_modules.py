"""Saves the modules that torchscript_test.cpp loads. They use the parts of TorchScript that only Python can define."""

import enum
import sys
import warnings
from pathlib import Path
from typing import NamedTuple

import torch
from torch import nn

warnings.filterwarnings("ignore", message=".*torch.jit.*deprecated")


class Pooling(enum.Enum):
    MEAN = 1
    MAX = 2


class Range(NamedTuple):
    low: float
    high: float


@torch.jit.script
class Counter:
    def __init__(self) -> None:
        self.calls = 0

    def next(self) -> int:
        self.calls += 1
        return self.calls


@torch.jit.interface
class Head(nn.Module):
    def forward(self, input: torch.Tensor) -> torch.Tensor:
        pass


def clamp(x: torch.Tensor, to: Range) -> torch.Tensor:
    warnings.warn("the tagger clamps its scores", stacklevel=2)
    return x.clamp(to.low, to.high)


def double_input(module: nn.Module, inputs: tuple[torch.Tensor]) -> tuple[torch.Tensor]:
    return (inputs[0] * 2,)


class Tagger(nn.Module):
    range: Range

    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(nn.Linear(4, 300), nn.BatchNorm1d(300), nn.ReLU(), nn.Dropout(), nn.Linear(300, 4))
        self.body[0].register_forward_pre_hook(double_input)
        self.recurrent = nn.LSTM(4, 4)  # It holds its parameters in a list too.
        self.pooling = Pooling.MAX
        self.range = Range(-0.25, 0.3)
        self.counter = Counter()
        self.weights = {"noun": 0.1, "verb": 0.7}

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = clamp(self.recurrent(self.body(x))[0], self.range)
        pooled = x.amax(0) if self.pooling == Pooling.MAX else x.mean(0)
        return pooled * self.weights["verb"] * self.counter.next()


class Pluggable(nn.Module):
    head: Head

    def __init__(self) -> None:
        super().__init__()
        self.head = nn.Linear(4, 4)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.head.forward(x)


folder = Path(sys.argv[1])
folder.mkdir(exist_ok=True)
torch.manual_seed(0)
torch.jit.script(Tagger()).save(folder / "tagger.pt")
torch.jit.script(Pluggable()).save(folder / "pluggable.pt")
layers = nn.Sequential(nn.Linear(4, 1000), nn.GELU(), nn.Linear(1000, 4))
torch.jit.trace(layers, torch.rand(3, 4)).save(folder / "traced.pt")
