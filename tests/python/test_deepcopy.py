"""The serializer "deepcopy" agrees with `copy.deepcopy`."""

import collections
import copy
import enum
import functools
import random
import re
import sys
import threading
import weakref

import pytest
import shipscan
from oracle import findings, scan, summary
from test_against_serializers import generate
from test_loading import Bounded, FrozenDict, FrozenList, Point, Proxy, QuotaError, Station


class Box:
    def __init__(self, **attributes):
        vars(self).update(attributes)

    def method(self):
        pass


class Sharing(Box):
    def __deepcopy__(self, memo):
        return Sharing(guard=self.guard, rest=copy.deepcopy(self.rest, memo))


class Settings(dict):
    __getattr__ = dict.__getitem__


class OnlyExtends(list):
    def append(self, item):
        raise TypeError("use extend")


def really_copies(obj):
    try:
        copy.deepcopy(obj)
    except Exception:
        return False
    return True


def test_real_objects():
    guard = threading.Lock()

    class Local:
        held = guard

    objects = [
        *(guard, lambda: guard, Local, Local(), weakref.ref(Box), sys, sys.stdout, (x for x in ()), {}.keys(), len),
        *(Box(guard=guard).method, Box().method, functools.partial(print, guard), functools.partial(lambda: guard)),
        *(re.compile("a"), re.match("a", "a"), enum.Enum("Colour", "red").red, range(9), slice(guard), ..., [].append),
        *(memoryview(b""), bytearray(9000), collections.defaultdict(lambda: guard), collections.deque([guard])),
        *(Sharing(guard=guard, rest=[1]), Sharing(guard=guard, rest=[guard]), Settings(a=1), OnlyExtends([1])),
        *(Bounded(), FrozenDict(a=1), FrozenList([1]), Point(), Proxy(), QuotaError(1, 2), Station("N"), {guard}),
        *(
            property(),
            staticmethod(len),
            functools.cache(lambda: 0),
            random.Random(),
            type(Box.__dict__)({}),
            iter([1]),
        ),
    ]
    assert [obj for obj in objects if scan([obj], "deepcopy").ok != really_copies([obj])] == []


def test_generated_graphs():
    for seed in range(300):
        obj = generate(random.Random(seed), 4, [])
        assert scan(obj, "deepcopy").ok == really_copies(obj), seed


def test_the_path_goes_through_a_deepcopy_of_the_users():
    guard = threading.Lock()
    assert findings(Sharing(guard=guard, rest=Box(inner=guard)), "deepcopy") == ["lock Sharing.rest.inner"]


class Forgetful(Box):
    def __setstate__(self, state):
        self.size = state["size"]


def test_a_copy_that_cannot_be_put_together_is_found_by_verify_and_afterwards():
    job = Box(cache=Forgetful(rows=1))
    assert findings(job, "deepcopy", verify=True) == ["load-fails Box.cache"]
    assert findings(Forgetful(size=1), "deepcopy", verify=True) == []
    with pytest.raises(KeyError) as caught:
        copy.deepcopy(job)
    assert summary(shipscan.why(caught.value)) == ["load-fails job.cache"]


def test_no_copy_releases_what_the_original_uses(tmp_path):
    class Workspace:
        def __del__(self):
            (tmp_path / "released").touch()

    job = Sharing(guard=None, rest=[Workspace()])
    assert findings(job, "deepcopy") == findings(job, "deepcopy", verify=True) == ["not-verified Sharing"]
    assert list(tmp_path.iterdir()) == []


def test_there_is_no_receiver():
    with pytest.raises(ValueError, match="has no receiver"):
        scan(1, "deepcopy", receiver=shipscan.Receiver(gpus=0))
