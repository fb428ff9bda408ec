"""Once the walker has learnt how a class reduces, it gives the report that the Guide gives for each instance."""

import collections
import copyreg
import dataclasses
import datetime
import decimal
import fractions
import gc
import pathlib
import random
import signal
import threading
import uuid
import weakref

import numpy as np
import pydantic
import pytest
from oracle import disagreement, findings, scan
from shipscan._pickling.guide import Guide
from test_sweeps import without_sweeps

Row = collections.namedtuple("Row", "first second")


class AnnotatedRow(Row):
    def __new__(cls, first, second):
        row = super().__new__(cls, first, second)
        row.again = second
        return row


@dataclasses.dataclass(slots=True)
class Slotted:
    first: object
    second: object


@dataclasses.dataclass(slots=True, frozen=True)
class Frozen:
    first: object
    second: object


class Pair:
    def __init__(self, first, second):
        self.first, self.second = first, second


class Mixed(Pair):
    __slots__ = ("empty", "first")


class Stateful(Pair):
    def __getstate__(self):
        return {"first": self.first, "made": [f"{id(type(self)):x}", b"x" * 3, {"a": (0.5,)}]}


class Nesting(Pair):
    def __getstate__(self):
        return {"parts": {"one": self.first, "rest": [self.second]}, "not a name": 1}


class Reducing(Pair):
    def __reduce__(self):
        return Reducing, (self.first, list(self.second) if type(self.second) in (list, tuple, set) else self.second)


class Registered(Pair):
    pass


class Model(pydantic.BaseModel):
    first: object
    second: object


class Scripted:
    """Its reducer returns `reduction`, or raises it."""

    calls = 0

    def __init__(self, reduction=None):
        self.reduction = reduction

    def __reduce_ex__(self, protocol):
        Scripted.calls += 1
        if isinstance(self.reduction, Exception):
            raise self.reduction
        return self.reduction or (copyreg.__newobj__, (Scripted,), {"reduction": None})


HOLDERS = {each.__name__: each for each in (Row, AnnotatedRow, Slotted, Frozen, Mixed, Stateful, Nesting, Reducing)}
HOLDERS |= {"Registered": Registered, "Model": lambda first, second: Model(first=first, second=second)}

VALUES = {
    "datetime": lambda i: datetime.datetime(2020, 1, 1 + i % 28, tzinfo=datetime.timezone.utc if i % 3 else None),
    "path": lambda i: pathlib.PurePosixPath("/data", *["train"] * (i % 3), f"{i}.jpg"),
    "uuid": lambda i: uuid.UUID(int=i << 70),
    "decimal": lambda i: decimal.Decimal(i) / 100,
    "fraction": lambda i: fractions.Fraction(i, 7),
    "complex": complex,
    "scalar": lambda i: (np.float64, np.int32)[i % 2](i),
    "array": lambda i: np.zeros((2, 2 + i % 2), ("f4", "i4")[i % 3 == 0])[:, :: 1 + (i % 5 == 0)],
}


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(copyreg.dispatch_table, Registered, lambda each: (Registered, (each.first, each.second)))


@pytest.fixture
def asked(monkeypatch):
    """How often the Guide has been asked about each class."""
    counts, expand = collections.Counter(), Guide.expand

    def counting(guide, obj, *outcome):
        counts[type(obj)] += 1
        return expand(guide, obj, *outcome)

    monkeypatch.setattr(Guide, "expand", counting)
    return counts


def same_both_ways(obj, serializer="cloudpickle", protocol=5):
    scan(obj, serializer, protocol=protocol)  # copyreg leaves a note on each class at its first use.
    report = scan(obj, serializer, protocol=protocol)
    assert report.to_json() == without_sweeps(obj, serializer, protocol).to_json()
    return report


def generated(rng):
    shared = [[1, 2], "a shared text", {"a": 0.5}, (3, "x"), Row, Slotted, Slotted(1, [2]), (), {7}]
    holders, values = rng.sample(list(HOLDERS.values()), 3), rng.sample(list(VALUES.values()), 2)

    def value(depth):
        if rng.random() < 0.03:
            return rng.choice([threading.Lock(), bytes(5000), np.zeros(2000), [str(i) * 9 for i in range(20)]])
        if depth == 0 or rng.random() < 0.2:
            fresh = [None, rng.random(), str(rng.random()), [rng.random()], rng.choice(values)(rng.randrange(99))]
            return rng.choice(rng.choice([fresh, fresh, shared]))
        first = value(depth - 1)
        second = first if rng.random() < 0.1 else value(depth - 1)
        return rng.choice([*holders, *holders, lambda *both: both, lambda a, b: {"a": a, "b": b}])(first, second)

    rows = [value(2) for _ in range(60)]
    shared[0].append(rows[-1])  # A cycle, if that row holds the list.
    return rows


@pytest.mark.parametrize(("serializer", "protocol"), [("cloudpickle", 5), ("pickle", 2), ("pickle", 4)])
def test_generated_records(serializer, protocol):
    for seed in range(12):
        same_both_ways(generated(random.Random(f"{seed} {protocol}")), serializer, protocol)


@pytest.mark.parametrize("name", HOLDERS)
def test_a_lock_in_one_instance_of_many_is_found_without_asking_about_the_others(name, asked):
    rows = [HOLDERS[name](f"text {i}", [i]) for i in range(101)]
    assert not disagreement(rows, "cloudpickle")
    rows[50] = HOLDERS[name](threading.Lock(), [0])
    asked.clear()
    assert findings(rows) == ["lock object[50].first"]
    assert asked[type(rows[0])] == 3
    same_both_ways(rows)


@pytest.mark.parametrize("name", VALUES)
def test_values_of_libraries_are_measured_without_asking_about_each(name, asked):
    rows = [VALUES[name](i) for i in range(200)]
    assert not disagreement(rows, "cloudpickle")
    assert asked[type(rows[0])] < 20
    same_both_ways(rows)


@pytest.mark.no_asan
@pytest.mark.parametrize("holder", [Row, Slotted, Reducing])
def test_a_lock_in_the_middle_of_a_million(holder):
    rows = [holder(i, None) for i in range(1_000_000)]
    rows[500_000] = holder(0, threading.Lock())
    assert findings(rows) == ["lock object[500000].second"]


def needs_two(one, two):
    pass


ODD_REDUCTIONS = {
    "raises": ValueError("no"),
    "no tuple": 5,
    "a name": "missing",
    "too short": (copyreg.__newobj__,),
    "too long": (copyreg.__newobj__, (Scripted,), {}, None, None, None, None),
    "a list of arguments": (copyreg.__newobj__, [Scripted], {}),
    "no class": (copyreg.__newobj__, (), {}),
    "another class": (copyreg.__newobj__, (Pair,), {}),
    "another function": (needs_two, (Scripted,), {}),
    "a state that cannot be set": (copyreg.__newobj__, (Scripted,), [1]),
    "items": (copyreg.__newobj__, (Scripted,), {}, [1]),
    "pairs": (copyreg.__newobj__, (Scripted,), {}, None, [1]),
    "a setter that is no function": (copyreg.__newobj__, (Scripted,), {}, None, None, 1),
}


@pytest.mark.parametrize("name", ODD_REDUCTIONS)
def test_one_odd_reduction_is_an_error_and_no_reducer_runs_twice(name, monkeypatch):
    rows = [Scripted(ODD_REDUCTIONS[name] if i == 20 else None) for i in range(41)]
    monkeypatch.setattr(Scripted, "calls", 0)
    assert [(each.severity, each.path) for each in scan(rows).findings] == [("error", "object[20]")]
    assert Scripted.calls == len(rows)
    same_both_ways(rows)


@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        ((needs_two, (1, 2)), (needs_two, (1,))),
        ((copyreg.__newobj__, (Scripted,), (None, {"a": 1})), (copyreg.__newobj__, (Scripted,), (None, [1]))),
    ],
)
def test_one_reduction_that_cannot_be_loaded_is_found(usual, odd):
    assert findings([Scripted(odd if i == 20 else usual) for i in range(41)]) == ["load-fails object[20]"]


class Freezing:
    __slots__ = ("is_frozen", "value")

    def __init__(self, is_frozen):
        self.value, self.is_frozen = 0, is_frozen

    def __setattr__(self, name, value):
        if getattr(self, "is_frozen", False):
            raise AttributeError("it is frozen")
        object.__setattr__(self, name, value)


def test_slots_whose_values_decide_whether_they_load_are_looked_at_each_time():
    assert findings([Freezing(i == 20) for i in range(41)]) == ["load-fails object[20]"]


class Posing(Stateful):
    __class__ = property(lambda self: self.second)


def test_an_instance_that_claims_another_class_is_looked_at():
    same_both_ways([Posing(i, Pair if i == 20 else Posing) for i in range(41)])


class Key:
    __slots__ = ("name", "peers")

    def __init__(self, name):
        self.name, self.peers = name, set()

    def __hash__(self):
        return hash(self.name)


def test_an_instance_that_is_hashed_before_it_has_its_slots_is_found():
    keys = [Key(i) for i in range(41)]
    keys[20].peers.add(keys[20])
    assert not same_both_ways(keys).ok


@pytest.mark.parametrize(
    "odd", [np.array([threading.Lock()] * 4), np.zeros(4, "i8"), np.zeros(9999), np.ma.zeros(4), np.zeros(8)[::2]]
)
def test_one_odd_array_among_small_ones(odd):
    report = same_both_ways([odd if i == 20 else np.zeros(4) for i in range(41)])
    assert report.ok != odd.dtype.hasobject


def test_a_chain_of_learnt_instances_is_too_deep():
    chain = None
    for _ in range(30_000):
        chain = Slotted(0, chain)
    assert [each.code for each in scan(chain).findings] == ["too-deep"]


class Generous(Pair):
    def __reduce__(self):
        return Generous, ([f"item {i}" for i in range(self.first)], f"text {self.first}")


def test_what_reducers_make_does_not_start_the_walk_again(asked):
    rows = [Generous(i % 40, None) for i in range(200)]
    assert not disagreement(rows, "cloudpickle")
    assert asked[Generous] == 3


class Interrupted(Pair):
    def __reduce__(self):
        if self.first == 20:
            signal.raise_signal(signal.SIGUSR1)
        return Interrupted, (0, 0)


def test_a_signal_handlers_exception_in_a_reducer_is_passed_on():
    def handler(number, frame):
        raise TimeoutError

    before = signal.signal(signal.SIGUSR1, handler)
    try:
        with pytest.raises(TimeoutError):
            scan([Interrupted(i, None) for i in range(41)])
    finally:
        signal.signal(signal.SIGUSR1, before)


class Refusing(Pair):
    def __getstate__(self):
        return {"first": 1 / self.first}


def test_no_instance_is_kept_after_a_reducer_has_raised():
    rows = [Refusing(i - 20, None) for i in range(41)]
    references = [weakref.ref(each) for each in rows]
    gc.disable()
    try:
        assert findings(rows) == ["reducer-raised object[20]"]
        del rows
        assert not any(each() for each in references)
    finally:
        gc.enable()
