"""Subclasses of arrays and frames, and real libraries' objects, against real round trips."""

import copy
import functools
import pickle

import numpy as np
import pandas as pd
import pytest
from oracle import disagreement, findings, scan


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


class Rebuilt:
    def __init__(self, size):
        self.size, self.weights = size, np.zeros(size)

    def __reduce__(self):
        return Rebuilt, (self.size,)


def test_verify_compares_arrays_and_passes_the_libraries_objects():
    trained = Rebuilt(3)
    trained.weights += 1
    frame = pd.DataFrame({"a": ["x", "y"], "b": pd.Categorical([1, 2]), "c": pd.date_range("2020", periods=2)})
    healthy = [Rebuilt(3), frame, np.ma.masked_equal([1, 2], 1), np.random.default_rng(0), made(Saved, "km")]
    report = scan({"model": trained, "route": made(Measured, "km"), "healthy": healthy}, verify=True)
    assert [(f.code, f.path) for f in report.findings] == [
        ("value-changed", "object['model'].weights"),
        ("lost-attribute", "object['route'].unit"),
    ]
