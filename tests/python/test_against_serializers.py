"""Verdicts and sizes agree with the real serializers."""

import argparse
import array
import collections
import concurrent.futures
import contextvars
import ctypes
import dataclasses
import datetime
import decimal
import enum
import fractions
import functools
import gc
import io
import itertools
import logging
import operator
import os
import pathlib
import pickle
import queue
import random
import re
import socket
import sqlite3
import ssl
import sys
import threading
import types
import typing
import uuid
import weakref

import pytest
from oracle import disagreement, scan

SERIALIZERS = ["pickle", "cloudpickle", "forking", "dill"]
Point = collections.namedtuple("Point", "x y")


class Plain:
    def method(self):
        return self


class Slotted:
    __slots__ = ("__hidden", "shown")

    def __init__(self, value):
        self.__hidden = self.shown = value


class Reduced:
    def __init__(self, value):
        self.value = value

    def __reduce__(self):
        return Reduced, (self.value,)


class Listed(list):
    pass


class Colour(enum.Enum):
    RED = 1


@dataclasses.dataclass(frozen=True)
class Config:
    rate: float
    extra: object


def local_class(value):
    class Local:
        shared = value

        def get(self):
            return super().__repr__(), value

    return Local()


def generate(rng, depth, made):
    if depth == 0 or rng.random() < 0.15:
        if made and rng.random() < 0.25:
            return rng.choice(made)  # Sharing, and cycles through containers that are still being filled.
        if rng.random() < 0.01:
            return rng.choice([threading.Lock(), (x for x in ()), sys, {}.keys()])
        size = rng.choice([0, 3, 30, 300, 70_000 if rng.random() < 0.05 else 1])
        return rng.choice(
            [
                *(None, True, rng.random(), rng.getrandbits(rng.choice([4, 12, 30, 70])) - 8, Colour.RED, Plain, len),
                *(rng.choice("aé\n€😀") * size, rng.randbytes(size), bytearray(rng.randbytes(size))),
                *(set(range(size % 2000)), frozenset(map(str, range(size % 9)))),
            ]
        )

    def part():
        return generate(rng, depth - 1, made)

    def parts():
        return [part() for _ in range(rng.randrange(6))]

    choice = rng.randrange(14)
    if choice < 5:
        container = [[], Listed(), {}, collections.OrderedDict(), Plain()][choice]
        made.append(container)
        if choice < 2:
            container.extend(parts())
        else:
            (vars(container) if choice == 4 else container).update({f"key{i}": each for i, each in enumerate(parts())})
        return container
    value = part()
    if choice == 13 and rng.random() < 0.2:
        return rng.choice([lambda: value, local_class(value)])
    makers = [Slotted, Reduced, lambda v: Point(v, 1), lambda v: Config(0.1, v), lambda v: functools.partial(max, v)]
    makers += [lambda v: (v, *parts()), lambda v: collections.deque([v, *parts()]), lambda v: {7: v}, lambda v: [v] * 9]
    return makers[choice - 5](value)


@pytest.mark.parametrize("serializer", SERIALIZERS)
@pytest.mark.parametrize("protocol", range(6))
def test_generated_graphs(serializer, protocol):
    verdicts = set()
    for seed in range(60):
        graph = generate(random.Random(seed), 5, [])
        assert not disagreement(graph, serializer, protocol), f"seed {seed}"
        verdicts.add(scan(graph, serializer, protocol=protocol).ok)
    assert True in verdicts


def standard_objects(folder):
    (folder / "text").write_text("line\n" * 2000)
    np = pytest.importorskip("numpy")
    big = np.arange(60_000, dtype=np.float32).reshape(300, 200)
    np.save(folder / "big.npy", big)
    return [
        *(argparse.Namespace(lr=0.1), types.SimpleNamespace(a=[1]), collections.Counter("abca"), range(9), slice(1)),
        *(collections.ChainMap({1: 2}), collections.defaultdict(list, a=[1]), collections.UserDict(a=1)),
        *(array.array("d", range(5000)), bytearray(range(256)) * 99, memoryview(bytes(range(256)) * 99)),
        *(datetime.datetime.now(datetime.timezone.utc), decimal.Decimal("1.5"), fractions.Fraction(1, 3), 1j, 10**900),
        *(pathlib.Path("a/b"), uuid.UUID(int=5), re.compile("a+"), re.match("a", "a"), random.Random(1), os.stat(".")),
        *(
            random.SystemRandom(),
            operator.itemgetter(1),
            itertools.count(),
            iter([1, 2]),
            map(str, [1]),
            zip("a", "b", strict=True),
        ),
        *(io.BytesIO(bytes(999)), io.StringIO("text"), logging.getLogger("a.b"), logging.StreamHandler(), os.environ),
        *(threading.Lock(), threading.RLock(), threading.Event(), threading.local(), threading.Thread(), queue.Queue()),
        *(concurrent.futures.Future(), contextvars.ContextVar("v"), weakref.ref(Plain), weakref.WeakSet([Plain])),
        *(
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            sqlite3.connect(":memory:"),
            ctypes.c_int(1),
            ctypes.pointer(ctypes.c_int()),
        ),
        *(os, os.path.join, dict.get, [].append, Plain().method, type(None), ..., NotImplemented, types.FunctionType),
        *(typing.Optional[int], list[int], typing.TypeVar("T"), property(len), types.MappingProxyType({1: 2})),  # noqa: UP045
        *(
            {1: 2}.items(),
            KeyError("k"),
            OSError(2, "gone"),
            generate.__code__,
            sys._getframe(),
            pickle.PickleBuffer(b"ab"),
        ),
        *(enum.Enum("Made", "A B").A, dataclasses.make_dataclass("Made", ["a"])(1), local_class([1] * 500)),
        *(
            big,
            big.T,
            big[::2],
            big[:40],
            big.astype("datetime64[s]"),
            np.broadcast_to(big[0], (50, 200)),
            np.float32(1),
        ),
        *(np.load(folder / "big.npy", mmap_mode="r"), np.ma.masked_less(big, 9), np.array([{}, "a"] * 999), np.add),
        *(np.zeros(999, "i4,f8"), np.array(["word"] * 999), np.random.default_rng(1), np.random.RandomState(1)),
        *(open(folder / "text"), open(folder / "text", "rb"), open(folder / "out", "w")),
    ]


@pytest.mark.parametrize("serializer", SERIALIZERS)
@pytest.mark.parametrize("protocol", [None, 3])
@pytest.mark.filterwarnings("ignore")
def test_real_objects(serializer, protocol, tmp_path):
    wrong = {
        f"{i} {type(obj)}": disagreement(obj, serializer, protocol) for i, obj in enumerate(standard_objects(tmp_path))
    }
    assert not {name: how for name, how in wrong.items() if how}


@pytest.mark.skipif(sys.platform != "linux", reason="it counts descriptors in /proc")
@pytest.mark.parametrize("serializer", SERIALIZERS)
def test_looking_changes_nothing(serializer, tmp_path):
    class Lazy:
        @property
        def client(self):
            raise AssertionError

    (tmp_path / "in").write_text("one\ntwo\n")
    numbers, generator, lazy = iter([1, 2]), (x for x in "ab"), Lazy()
    with open(tmp_path / "in") as source, open(tmp_path / "out", "w+") as sink, socket.socket(socket.AF_UNIX) as sock:
        source.readline()
        sink.write("not flushed")
        gc.collect()  # Or other tests' files could close meanwhile.
        before = os.listdir("/proc/self/fd"), threading.active_count()
        for spawning in (True, False):
            scan([numbers, generator, lazy, source, sink, sock], serializer, spawning=spawning)
        assert (os.listdir("/proc/self/fd"), threading.active_count()) == before
        assert (next(numbers), next(generator), source.read(), (tmp_path / "out").read_text()) == (1, "a", "two\n", "")
