"""Once the walker has learnt how a class reduces, it gives the report that the Guide gives for each instance."""

import collections
import copyreg
import dataclasses
import datetime
import decimal
import enum
import fractions
import gc
import itertools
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
from shipscan._model.table import table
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


class Sharing(Pair):
    def __getstate__(self):
        return vars(self)


class Flattening(Pair):
    """Two attributes named `first` come to lie in one row."""

    def __reduce__(self):
        return Flattening, (Pair(self.first, 0), Slotted(self.second, 0))


class Record(dict):
    def __init__(self, first=None, second=None):
        super().__init__(second=second)
        self.first = first


class Batch(list):
    def __init__(self, first=None, second=None):
        super().__init__([second] if second is not None else [])
        self.first = first


class Split(enum.Enum):
    TRAIN = 1
    TEST = 2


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
HOLDERS |= {"Sharing": Sharing, "Flattening": Flattening, "Registered": Registered, "Record": Record, "Batch": Batch}
HOLDERS |= {"Model": lambda first, second: Model(first=first, second=second)}

VALUES = {
    "datetime": lambda i: datetime.datetime(2020, 1, 1 + i % 28, tzinfo=datetime.timezone.utc if i % 3 else None),
    "zoned": lambda i: datetime.time(1, tzinfo=datetime.timezone(datetime.timedelta(minutes=i))),
    "enum": lambda i: Split(1 + i % 2),
    "path": lambda i: pathlib.PurePosixPath("/data", *["train"] * (i % 3), f"{i}.jpg"),
    "uuid": lambda i: uuid.UUID(int=i << 70),
    "decimal": lambda i: decimal.Decimal(i) / 100,
    "fraction": lambda i: fractions.Fraction(i, 7),
    "complex": complex,
    "defaultdict": lambda i: collections.defaultdict((int, None)[i % 2], dict.fromkeys("ab"[: i % 3], str(i))),
    "deque": lambda i: collections.deque(map(str, range(i % 3)), (9, None)[i % 2]),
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
    shared = [[1, 2], "a shared text", {"a": 0.5}, (3, "x"), Row, Slotted, Slotted(1, [2]), (), {7}, frozenset()]
    holders, values = rng.sample(list(HOLDERS.values()), 3), rng.sample(list(VALUES.values()), 2)

    def key():
        return rng.choice([str, float, VALUES["zoned"], lambda i: Row(i, str(i)), lambda i: (i, b"")])(rng.randrange(9))

    containers = [
        lambda *both: both,
        lambda a, b: {"a": a, "b": b},
        lambda a, b: {key(): a, key(): b},
        lambda a, b: [a, rng.choice([set, frozenset])([key(), key()])],
        lambda a, b: collections.OrderedDict(a=a, b=b),
    ]

    def value(depth):
        if rng.random() < 0.02:
            return rng.choice([threading.Lock(), bytes(5000), np.zeros(2000), [str(i) * 9 for i in range(20)]])
        if depth == 0 or rng.random() < 0.2:
            fresh = [None, rng.random(), str(rng.random()), [rng.random()], rng.choice(values)(rng.randrange(99))]
            return rng.choice(rng.choice([fresh, fresh, shared]))
        first = value(depth - 1)
        second = first if rng.random() < 0.1 else value(depth - 1)
        return rng.choice([*holders, *holders, *rng.sample(containers, 2)])(first, second)

    rows = [value(2) for _ in range(80)]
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


def around(make, odd, count):
    rows = list(map(make, range(count)))
    rows[count // 2] = odd
    return rows


def numbered(holder):
    return lambda count, odd: around(lambda i: holder(i, None), holder(0, odd), count)


HIDING_PLACES = {
    "named tuples": (numbered(Row), "[{}].second"),
    "slots": (numbered(Slotted), "[{}].second"),
    "reducers": (numbered(Reducing), "[{}].second"),
    "items": (
        lambda count, odd: around(lambda i: collections.defaultdict(int, n=i), Record(0, odd), count),
        "[{}]['second']",
    ),
    "scalars": (lambda count, odd: around(np.float64, np.array([odd]), count), "[{}][0]"),
    "enum": (lambda count, odd: [*Split] * (count // 4) + [odd] + [*Split] * (count // 4), "[{}]"),
    "ordered dict": (lambda count, odd: collections.OrderedDict(enumerate(around(int, odd, count))), "["),
    "set": (lambda count, odd: {*map(str, range(count)), odd}, "[#"),
}


@pytest.mark.parametrize("count", [100, pytest.param(1_000_000, marks=pytest.mark.no_asan)])
@pytest.mark.parametrize("name", HIDING_PLACES)
def test_a_lock_in_the_middle(name, count):
    make, path = HIDING_PLACES[name]
    rows = make(count, threading.Lock())
    report = same_both_ways(rows) if count < 1000 else scan(rows, warn_bytes=1e9)
    (finding,) = report.findings
    assert finding.code == "lock"
    assert finding.path.startswith("object" + path.format(count // 2))


def moved(rows, key):
    rows.move_to_end(key)
    return rows


@pytest.mark.parametrize("make_key", [int, str, float, lambda i: (i, 0)])
@pytest.mark.parametrize("position", [0, 20, 39, 40])
def test_an_ordered_dict_is_walked_in_its_own_order(make_key, position, monkeypatch):
    keys = list(map(make_key, range(41)))
    rows = moved(collections.OrderedDict(zip(keys, keys, strict=True)), keys[position])
    rows[keys[39]], rows[keys[40]] = threading.Lock(), threading.RLock()
    report = scan(rows)
    monkeypatch.setattr(table(), "_shortcuts", {})
    assert report.to_json() == without_sweeps(rows, "cloudpickle", 5).to_json()


def test_an_ordered_dict_that_cannot_be_iterated_is_an_error():
    keys = [Key(i) for i in range(41)]
    by_instance, by_number = collections.OrderedDict.fromkeys(keys), collections.OrderedDict.fromkeys(range(41))
    keys[20].name = 50
    dict.__delitem__(by_number, 40)
    for rows in (by_instance, by_number):
        assert not scan(rows).ok
        assert not disagreement(rows, "cloudpickle")


class Meddling:
    """Its reducer calls `action`, once."""

    def __init__(self, action=None):
        self.action = action

    def __reduce__(self):
        action, self.action = self.action, None
        if action:
            action()
        return Meddling, ()


@pytest.mark.parametrize("is_nested", [False, True])
@pytest.mark.parametrize("empties", [False, True])
@pytest.mark.parametrize("cls", [dict, collections.OrderedDict, set])
def test_a_container_that_a_learnt_reducer_changes_is_found(cls, empties, is_nested):
    members = [Meddling() for _ in range(60)]
    rows = set(members) if cls is set else cls(enumerate(members))
    victim = next(itertools.islice(rows if cls is set else rows.values(), 20, None))
    victim.action = rows.clear if empties else lambda: rows.update({"new": 0})
    del members, victim
    before = [{0: Meddling(), 1: {Meddling()}} for _ in range(20)]
    report = scan([*before, [rows] * 20, *before] if is_nested else rows)
    assert [each.code for each in report.findings] == ["reducer-raised"]


@pytest.mark.parametrize("is_nested", [False, True])
def test_a_list_may_be_emptied_by_a_learnt_reducer(is_nested):
    rows = [[Meddling(), f"text {i}"] for i in range(60)]
    rows[20][0].action = (rows[20] if is_nested else rows).clear
    assert scan(rows).ok


def test_a_learnt_reducer_finds_the_garbage_collector_as_the_job_left_it():
    seen = []
    rows = [Meddling(lambda: seen.append(gc.isenabled())) for _ in range(60)]
    rows[20].action = gc.disable
    try:
        scan(rows)
        assert (seen, gc.isenabled()) == ([True] * 20 + [False] * 39, False)
    finally:
        gc.enable()


def test_no_reducer_runs_twice_in_an_element_that_a_sweep_gives_up(monkeypatch):
    failing = Scripted(ValueError("no"))
    rows = [[Scripted(), Scripted(), {10: threading.Lock(), 20: failing, 30: failing}.get(i)] for i in range(60)]
    monkeypatch.setattr(Scripted, "calls", 0)
    assert not scan(rows).ok
    assert Scripted.calls == 2 * len(rows) + 1


def test_reducers_in_a_cycle_through_their_arguments_run_as_often_as_in_a_dump(monkeypatch):
    rows = [Scripted() for _ in range(60)]
    for row in rows:
        row.reduction = (Scripted, ([row],))
    monkeypatch.setattr(Scripted, "calls", 0)
    assert scan(rows, "pickle").ok
    assert Scripted.calls == 2 * len(rows)
    same_both_ways(rows)


class Child:
    def __init__(self, parent):
        self.parent = weakref.ref(parent)

    def __getstate__(self):
        return {"parent": self.parent()}


def test_a_holder_that_a_reducer_reaches_through_a_weak_reference_is_counted_once():
    rows = [Pair(None, f"{i:>99}") for i in range(60)]
    for i in range(len(rows)):
        rows[i].first = Child(rows[i])
    same_both_ways(rows)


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


class ReadOnly(dict):
    def __setitem__(self, key, value):
        raise TypeError("it is read-only")


def test_items_that_cannot_be_loaded_are_found_among_instances_that_have_none():
    assert findings([ReadOnly(n=0) if i == 20 else ReadOnly() for i in range(41)]) == ["load-fails object[20]"]


def test_the_items_of_a_reduction_of_another_form_are_not_lost():
    odd = (copyreg.__newobj__, (Scripted,), {}, iter([threading.Lock()]))
    assert "lock object[20][0]" in findings([Scripted(odd if i == 20 else None) for i in range(41)])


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


def interrupted_after_a_change():
    """The walk gives the dict up before it reaches the instance that a sweep has already reduced."""
    rows = [{0: Meddling(), 1: Meddling()} for _ in range(60)]
    rows[20][1].action = lambda: (rows[20].clear(), signal.raise_signal(signal.SIGUSR1))
    return rows


@pytest.mark.parametrize("make", [lambda: [Interrupted(i, None) for i in range(41)], interrupted_after_a_change])
def test_a_signal_handlers_exception_in_a_reducer_is_passed_on(make):
    def handler(number, frame):
        raise TimeoutError

    before = signal.signal(signal.SIGUSR1, handler)
    try:
        with pytest.raises(TimeoutError):
            scan(make())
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
