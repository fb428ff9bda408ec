"""The quick way through plain data gives the report that the full walk gives."""

import copyreg
import functools
import pickle
import random
import threading
import types

import cloudpickle
import pytest
from oracle import checked, disagreement, scan
from shipscan import Receiver, _examine
from shipscan._model.options import options_of
from shipscan._model.ownership import ownership_of
from shipscan._model.serializer import choose
from shipscan._pickling.guide import Guide
from test_against_serializers import Plain, generate


def without_sweeps(obj, serializer, protocol):
    guide = Guide(choose(serializer, protocol, True), Receiver(), ownership_of())
    return checked(_examine._walk_in_full(obj, guide, options_of("object", None, 10**7, (), (), True))[0])


def records(rng):
    """Rows that are mostly alike and mostly plain, and that share some of their parts."""
    shared = [[1, 2], "a shared text", {"a": 0.5}, (3, "x")]

    def value(depth):
        if rng.random() < 0.02:
            return rng.choice([threading.Lock(), bytes(5000), {1, 2}, generate(rng, 2, [])])
        if depth == 0 or rng.random() < 0.3:
            return rng.choice([None, rng.random(), rng.getrandbits(40), str(rng.random()), b"ab", *shared])
        parts = {
            name: value(depth - 1) for name in rng.sample(["path", "étiquette", "box", "not a name"], rng.randrange(4))
        }
        instance = Plain()
        vars(instance).update(parts)
        return rng.choice([parts, instance, list(parts.values()), tuple(parts.values())])

    rows = [value(3) for _ in range(150)]
    return rng.choice([rows, tuple(rows), dict(enumerate(rows)), {"rows": rows, "again": rows[::7]}])


@pytest.mark.parametrize("serializer", ["pickle", "cloudpickle", "dill"])
@pytest.mark.parametrize("protocol", [0, 2, 5])
def test_generated_records(serializer, protocol):
    for seed in range(25):
        rows = records(random.Random(seed))
        scan(rows, serializer, protocol=protocol)  # copyreg leaves a note on each class at its first use.
        swept = scan(rows, serializer, protocol=protocol)
        assert swept.to_json() == without_sweeps(rows, serializer, protocol).to_json(), f"seed {seed}"


def test_a_value_with_one_holder_that_is_reached_again_through_a_view_is_counted_once():
    table = {number: f"{number:>900}" for number in range(100)}
    assert not disagreement([table, table.values()], "cloudpickle")


def test_a_report_can_be_pickled():
    report = scan({"guard": threading.Lock(), "data": bytes(9999)})
    copy = pickle.loads(pickle.dumps(report))
    assert (str(copy), copy.to_json(), copy.findings) == (str(report), report.to_json(), report.findings)
    assert copy.largest(1) == report.largest(1)


class Generating:
    def __init__(self, items):
        self.items = items

    def __reduce__(self):
        return list, (), None, self.items


def test_items_that_reducers_generate_do_not_start_the_walk_again():
    rows = [Generating([i, f"row{i}"] for i in range(100)) for _ in range(3)]
    assert not scan([Generating(iter([[threading.Lock()]])), *rows]).ok


def test_a_wrapper_of_the_serializers_own_function_is_looked_at_each_time():
    wrapper = functools.wraps(cloudpickle.dumps)(lambda obj: obj)
    assert scan(wrapper).ok
    wrapper.guard = threading.Lock()
    assert not scan(wrapper).ok


def test_a_reducer_need_not_be_hashable(monkeypatch):
    class Reducer(list):
        def __call__(self, method):
            return getattr, (method.__self__, method.__name__)

    monkeypatch.setitem(copyreg.dispatch_table, types.MethodType, Reducer([1]))
    assert not disagreement(Plain().method, "pickle")
