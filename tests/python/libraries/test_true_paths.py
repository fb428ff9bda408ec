"""A path is an expression: evaluated, it gives the very object at fault."""

import argparse
import collections
import dataclasses
import threading
import types

import datasets
import pytest
import torch
from oracle import findings, scan
from sklearn import pipeline, preprocessing
from torch import nn
from torch.utils import data

Pair = collections.namedtuple("Pair", "name guard")


class Box:
    def __init__(self, held):
        self.held = held


class Private:
    def __init__(self, held):
        self.__held = held


class Versioned(Box):
    def __getstate__(self):
        return {"version": 1, "state": dict(vars(self))}

    def __setstate__(self, state):
        vars(self).update(state["state"])


@dataclasses.dataclass(slots=True)
class Slotted:
    held: object


def layer(held):
    module = nn.ReLU()
    module.held = held
    return module


HOLDERS = [
    *(Box, Private, Versioned, Slotted, layer, lambda x: Pair("a", x), lambda x: [0, (1, x)]),
    lambda x: {10: 0, 0: x},
    lambda x: {None: x},
    lambda x: {"données": x},
    lambda x: collections.OrderedDict(a=1, b=x),
    lambda x: collections.defaultdict(list, {7: x}),
    lambda x: collections.deque([1, x]),
    lambda x: collections.UserDict(key=x),
    lambda x: types.SimpleNamespace(held=x),
    lambda x: argparse.Namespace(held=x),
    lambda x: nn.Sequential(nn.ReLU(), nn.ModuleList([layer(x)])),
    lambda x: nn.ModuleDict({"head": nn.ModuleDict({"3": layer(x)})}),
    lambda x: data.DataLoader(data.Subset(Box(x), [0])),
    lambda x: data.ChainDataset([Box(x)]),
    lambda x: pipeline.Pipeline([("log", preprocessing.FunctionTransformer(kw_args={"held": x}))]),
    lambda x: datasets.DatasetInfo(description=Box(x)),
]


@pytest.mark.parametrize("serializer", ["pickle", "cloudpickle", "deepcopy"])
def test_through_any_two_holders(serializer):
    for outer in HOLDERS:
        for inner in HOLDERS:
            guard = threading.Lock()
            root = outer(Box(inner(guard)))
            [finding] = scan(root, serializer, name="root").findings
            assert eval(finding.path) is guard, finding.path


def test_a_functions_names_are_those_of_its_own_scope():
    model = nn.Sequential(layer(threading.Lock()))
    name, _, expression = scan(lambda: model(torch.ones(1))).findings[0].path.partition(".")
    assert (name, eval(expression)) == ("lambda", model[0].held)


def test_the_spellings_of_earlier_releases_still_silence():
    assert findings(Box(nn.Sequential(layer(threading.Lock()))), silence_paths=["held.0.held"]) == []
    assert findings(data.ChainDataset([Box(threading.Lock())]), silence_paths=["held"]) == []
