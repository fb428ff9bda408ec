"""Subclasses of arrays, frames and tensors, and real libraries' objects, against real round trips."""

import ast
import copy
import functools
import pickle

import numpy as np
import pandas as pd
import pytest
import torch
from oracle import disagreement, dumps, findings, scan


class Bare(np.ndarray):
    scale = 1

    @functools.cached_property
    def total(self):
        return float(self.sum())


class Measured(np.ndarray):
    def __array_finalize__(self, source):
        self.unit = getattr(source, "unit", "m")


class Copying(np.ndarray):
    def __array_finalize__(self, source):
        self.unit = copy.copy(getattr(source, "unit", "m"))


class Returning(np.ndarray):
    def __array_finalize__(self, source):
        if source is not None:
            self.unit = getattr(source, "unit", "m")


class Slotted(np.ndarray):
    __slots__ = ("unit",)


class Masked(np.ma.MaskedArray):
    pass


class Saved(Measured):
    def __reduce__(self):
        function, arguments, state = super().__reduce__()
        return function, arguments, (state, self.unit)

    def __setstate__(self, state):
        super().__setstate__(state[0])
        self.unit = state[1]


class Table(pd.DataFrame):
    pass


class Column(pd.Series):
    pass


class Listed(pd.DataFrame):
    _metadata = ["unit"]  # noqa: RUF012


def made(cls, unit, size=3):
    obj = np.zeros(size).view(cls) if issubclass(cls, np.ndarray) else cls(np.zeros(size))
    obj.unit = unit
    return obj


@pytest.mark.parametrize("unit", ["m", "km"])
@pytest.mark.parametrize("cls", [Bare, Measured, Copying, Returning, Slotted, Masked, Saved, Table, Column, Listed])
def test_an_attribute_is_named_exactly_if_it_is_lost(cls, unit):
    for obj in (made(cls, unit), made(cls, unit, 5000)):
        is_lost = getattr(pickle.loads(pickle.dumps(obj)), "unit", None) != unit
        assert findings(obj, "pickle", name="route") == ["lost-attribute route.unit"] * is_lost
        assert disagreement(obj, "cloudpickle") is None


@pytest.mark.parametrize("serializer", ["dill", "deepcopy"])
def test_serializers_that_keep_the_attribute_get_no_finding(serializer):
    assert findings(made(Measured, "km"), serializer) == []


def test_caches_defaults_and_the_libraries_own_attributes_are_not_missed():
    bare, table = np.zeros(3).view(Bare), Table({"a": ["x"]})
    bare.scale = 1
    assert (bare.total, table["a"].str.len().sum(), table.plot is not None) == (0, 1, True)
    assert findings([bare, table, Column([1], name="a"), Masked([1, 2], [0, 1]), np.ma.masked_equal([1], 1)]) == []


class Tagged(torch.Tensor):
    pass


class Frozen(torch.nn.Parameter):
    pass


class Thawed(Frozen):
    def __reduce_ex__(self, protocol):
        return Thawed, (self.data,)


@pytest.mark.parametrize("serializer", ["pickle", "forking"])
@pytest.mark.parametrize("cls", [torch.Tensor, torch.nn.Parameter, Tagged])
def test_a_tensors_attribute_is_named_exactly_if_it_is_lost(cls, serializer):
    tensor = cls(torch.zeros(0))
    tensor.unit = "km"
    is_lost = not hasattr(pickle.loads(dumps(tensor, serializer)), "unit")
    assert is_lost == (serializer == "forking" and cls is not Tagged)
    assert findings(tensor, serializer, name="route") == ["lost-attribute route.unit"] * is_lost


@pytest.mark.parametrize("cls", [torch.nn.Parameter, Frozen, Thawed])
def test_a_parameter_is_named_exactly_if_it_loses_its_class(cls):
    model = torch.nn.BatchNorm1d(2)
    model.weight, model.steps = cls(torch.ones(2)), getattr(torch.nn, "Buffer", torch.clone)(torch.ones(1))
    is_lost = type(pickle.loads(pickle.dumps(model)).weight) is not cls
    assert findings(model, "forking", name="model") == ["lost-attribute model.weight"] * is_lost
    assert findings(model, "deepcopy") == []


class Rebuilt:
    def __init__(self, size):
        self.size, self.weights = size, np.zeros(size)

    def __reduce__(self):
        return Rebuilt, (self.size,)


class Clipping(torch.optim.SGD):
    def __init__(self, parameters, limit):
        super().__init__(parameters, lr=0.1)
        self.limit = limit


def test_verify_names_what_an_optimizers_subclass_adds():
    optimizer = Clipping(torch.nn.Linear(1, 1).parameters(), 5)
    torch.optim.lr_scheduler.StepLR(optimizer, 1)  # It sets attributes of its own on the optimizer.
    assert not hasattr(copy.deepcopy(optimizer), "limit")
    assert findings(optimizer, "deepcopy", verify=True) == ["value-changed Clipping.limit"]


def test_verify_compares_arrays_and_passes_the_libraries_objects(tmp_path):
    trained = Rebuilt(3)
    trained.weights += 1
    frame = pd.DataFrame({"a": ["x", "y"], "b": pd.Categorical([1, 2]), "c": pd.date_range("2020", periods=2)})
    healthy = [Rebuilt(3), frame, np.ma.masked_equal([1, 2], 1), np.random.default_rng(0), made(Saved, "km")]
    healthy.append(np.memmap(tmp_path / "rows", mode="w+", shape=4))
    report = scan({"model": trained, "route": made(Measured, "km"), "healthy": healthy}, verify=True)
    assert [(f.code, f.path) for f in report.findings] == [
        ("value-changed", "object['model'].weights"),
        ("lost-attribute", "object['route'].unit"),
    ]


def test_the_advice_for_a_series_keeps_its_name():
    [finding] = scan(made(Column, "km"), "pickle").findings
    advised = ast.literal_eval(finding.help.partition("_metadata = ")[2])
    assert advised == [*pd.Series._metadata, "unit"]
