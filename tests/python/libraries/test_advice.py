"""Each help line is followed on an object that fails, under each serializer, and a real worker uses the result."""

import copy
import ctypes
import dataclasses
import functools
import http.client
import importlib
import mmap
import multiprocessing
import pickle
import re
import socket
import sqlite3
import ssl
import sys
import threading
import types
import urllib.error
import weakref
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import dill
import pyarrow as pa
import pytest
import torch
from oracle import dumps, findings, scan
from test_loading import (
    Bounded,
    Frozen,
    FrozenDict,
    HonestError,
    Proxy,
    QuotaError,
    Rebuilt,
    Sized,
    Station,
)

SERIALIZERS = ("pickle", "forking", "cloudpickle", "ray", "dill", "deepcopy")


class Task:
    """It brings its value, or the call that makes it."""

    def __init__(self, held=None, make=None):
        self.held, self.make = held, make

    def __call__(self):
        return type(self.make() if self.make else self.held).__name__


def load_and_call(payload, serializer):
    return (dill if serializer == "dill" else pickle).loads(payload)()


@pytest.fixture(scope="module")
def run():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as worker:
        yield (
            lambda task, serializer: (
                copy.deepcopy(task)()
                if serializer == "deepcopy"
                else worker.submit(load_and_call, dumps(task, serializer), serializer).result()
            )
        )


def follow(run, words, broken, fixed, serializers=SERIALIZERS):
    shown = False
    for serializer in serializers:
        report = scan(broken, serializer, spawning=False)
        if not report.ok:
            with pytest.raises(Exception):  # noqa: B017, PT011
                run(broken, serializer)
            shown |= words in report.findings[0].help
        if report.findings:
            assert findings(fixed, serializer, spawning=False) == [], serializer
            assert run(fixed, serializer)
    assert shown


def rows():
    yield 1


def mapped_file(path):
    with open(path, "rb") as file:
        return mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)


def made_by(name, *arguments):
    module, _, function = name.rpartition(".")
    return getattr(importlib.import_module(module), function)(*arguments)


MADE_THERE = [
    ("ship the certificate paths", ssl.create_default_context),
    ("ship the database's URL or path", partial(sqlite3.connect, ":memory:")),
    ("ship the database's URL or path", partial(made_by, "sqlalchemy.create_engine", "sqlite://")),
    ("ship the address", socket.socket),
    ("ship the path and open it", partial(open, __file__, "rb")),
    ("ship the path", partial(open, "/dev/null", "w")),
    ("ship the path, and map", partial(mapped_file, __file__)),
    ("one of its own", threading.Event),
    ("create it where it is used", ThreadPoolExecutor),
    ("create it where it is used", partial(ctypes.c_void_p, 8)),
    ("the function that makes it", rows),
    ("ship its name, and import it", partial(importlib.import_module, "json")),
    ("ship the target", partial(made_by, "grpc.insecure_channel", "127.0.0.1:9")),
    ("ship what it is made from", partial(made_by, "hashlib.sha256", b"salt")),
]


@pytest.mark.parametrize(("words", "make"), MADE_THERE, ids=range(len(MADE_THERE)))
def test_what_is_to_be_made_on_the_worker(run, words, make):
    follow(run, words, Task(make()), Task(make=make))


def test_an_http_client_that_has_connected(run):
    with socket.create_server(("127.0.0.1", 0)) as server:
        make = partial(http.client.HTTPConnection, *server.getsockname())
        (client := make()).connect()
        follow(run, "ship the URL", Task(client), Task(make=make))
        client.close()


class Guarded(Proxy):
    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        return super().__getattr__(name)


class SizedAgain(Sized):
    def __getnewargs__(self):
        return (1,)


class BoundedAgain(Bounded):
    def __reduce__(self):
        return BoundedAgain, (), None, None, iter(self.items())


class FrozenAgain(FrozenDict):
    def __reduce__(self):
        return FrozenAgain, (dict(self),)


@dataclasses.dataclass(frozen=True, slots=True)
class WithSlots:
    a: int


class Packed:
    def __getstate__(self):
        return [1]


class Unpacked(Packed):
    def __setstate__(self, state):
        [self.a] = state


class Short:
    def __init__(self, a):
        self.a = a

    def __reduce__(self):
        return type(self), ()


class Complete(Short):
    def __reduce__(self):
        return type(self), (self.a,)


class StatusError(Exception):
    def __init__(self, *, status):
        self.status = status


class StatusErrorAgain(StatusError):
    def __reduce__(self):
        return partial(StatusErrorAgain, status=self.status), ()


class Refusing:
    def __getstate__(self):
        return {"a": self.a}


class Mended(Refusing):
    a = 1


def chain(length):
    return functools.reduce(lambda link, _: Task(link), range(length), None)


def decorate(function):
    @functools.wraps(function)
    def wrapper():
        return function()

    return wrapper


@decorate
def decorated():
    pass


def local():
    def inner():
        pass

    return inner


def renamed():
    pass


renamed.__qualname__ = "step"
KEPT, MATCH = Task(), re.match("(a)", "a")
BIG, WORDS = torch.zeros(100_000), pa.array(range(100_000))
LOSS = torch.ones(1, requires_grad=True) * 2

REPLACED = [
    ("ship list(generator)", rows(), list(rows())),
    ("store list(view)", {1: 2}.keys(), [1]),
    ("store match.groups()", MATCH, MATCH.groups()),
    ("store dict(mapping)", types.MappingProxyType({1: 2}), {1: 2}),
    ("store bytes(view)", memoryview(b"a"), bytes(memoryview(b"a"))),
    ("ship the object itself", weakref.ref(KEPT), KEPT),
    ("use a top-level function", lambda: 0, partial(rows)),
    ("move inner to the top level", local(), rows),
    ("ship the decorated object", decorated.__wrapped__, decorated),
    ("matches its __qualname__", renamed, rows),
    ("store the links in a list", chain(20_000), [Task() for _ in range(20_000)]),
    ("pass all of the constructor's arguments", QuotaError("a", 1), HonestError("a", 1)),
    ("define a __reduce__ that passes the keyword", StatusError(status=1), StatusErrorAgain(status=1)),
    ('if name.startswith("__")', Proxy(), Guarded()),
    ("return them from __getnewargs__", Sized(1), SizedAgain(1)),
    ("define a __reduce__ that calls the constructor", Bounded(), BoundedAgain()),
    ("passes them to the constructor", FrozenDict(a=1), FrozenAgain(a=1)),
    ("passes what __hash__ reads", Station("N"), Rebuilt("N")),
    ("slots=True", Frozen(1), WithSlots(1)),
    ("define __setstate__", Packed(), Unpacked()),
    ("return the arguments that it needs", Short(1), Complete(1)),
    ("fix its __reduce__ or __getstate__", Refusing(), Mended()),
    ("ship the tensor instead", BIG.untyped_storage(), BIG),
    ("tensor.detach()", LOSS, LOSS.detach()),
]


@pytest.mark.parametrize(("words", "broken", "fixed"), REPLACED, ids=[each[0] for each in REPLACED])
def test_what_is_to_be_replaced(run, words, broken, fixed):
    follow(run, words, Task(broken), Task(fixed))


def test_a_librarys_exception_cannot_be_given_a_method(run):
    error = urllib.error.ContentTooShortError("cut off", b"")
    follow(run, "raise one of your own", Task(error), Task(RuntimeError(str(error))))


def test_a_type_written_in_c_with_no_name(run):
    info = sys.thread_info
    follow(run, "ship a plain copy", Task(info), Task(tuple(info)))


def test_a_lock_of_multiprocessing(run):
    with multiprocessing.get_context("spawn").Manager() as manager:
        follow(run, "multiprocessing.Manager", Task(multiprocessing.Lock()), Task(manager.Lock()), SERIALIZERS[:-1])
    follow(run, "keep it out of what is copied", Task(multiprocessing.Lock()), Task(), ["deepcopy"])


@pytest.mark.parametrize(
    ("words", "wasteful", "lean"),
    [
        ("ship view.clone()", BIG[:9], BIG[:9].clone()),
        ("ship one copy", [BIG, BIG.view(2, -1)], BIG),
        ("pyarrow.concat_arrays([array])", WORDS[:9], pa.concat_arrays([WORDS[:9]])),
    ],
    ids=range(3),
)
@pytest.mark.parametrize("serializer", ["pickle", "cloudpickle", "ray"])
def test_waste_ends(words, wasteful, lean, serializer):
    assert words in scan(wasteful, serializer).findings[0].help
    assert findings(lean, serializer) == []
    assert len(dumps(lean, serializer)) < 0.51 * len(dumps(wasteful, serializer))


def test_what_is_large_can_be_shared():
    task = Task(bytearray(400_000))
    assert "keep it in a tensor" in scan(task, "forking", warn_bytes=10**5).findings[0].help
    assert findings(Task(BIG), "forking", warn_bytes=10**5) == []
    assert "copy.deepcopy(obj, {id(part): part})" in scan(task, "deepcopy", warn_bytes=10**5).findings[0].help
    assert copy.deepcopy(task, {id(task.held): task.held}).held is task.held
