"""Values that arrive and mean something else. Each fault is also shown by a real dump and load, and has look-alikes."""

import collections
import ctypes
import dataclasses
import datetime
import enum
import fractions
import functools
import logging
import mmap
import os
import pathlib
import pickle
import random
import threading
import time
import uuid

import cloudpickle
import pytest
from jobs import passes
from oracle import disagreement, findings, scan
from shipscan import Receiver

FORKED = {"serializer": "forking", "spawning": False, "receiver": Receiver(start_method="fork")}


def copy_of(obj):
    return pickle.loads(pickle.dumps(obj))


class Box:
    def __init__(self, **attributes):
        vars(self).update(attributes)


# Markers


class Marker:
    def __init__(self, name):
        self.name = name


class Start(enum.Enum):
    NONE = 0


class ByName:
    def __reduce__(self):
        return "BY_NAME"


NO_START, UNSET, LABEL, BY_NAME = object(), Marker("unset"), object(), ByName()


class Joiner:
    EMPTY = object()

    def __init__(self, initial):
        self.initial = initial
        self.is_labelled = initial is LABEL

    def has_none(self):
        return (
            self.initial is NO_START
            or UNSET is self.initial
            or self.initial is self.EMPTY
            or self.initial is dataclasses.MISSING
            or self.initial is Start.NONE
            or self.initial is BY_NAME
            or self.initial is ...
        )


class Restoring(Joiner):
    def __setstate__(self, state):
        vars(self).update(state, initial=NO_START)


@pytest.mark.parametrize(
    ("marker", "name"),
    [
        (NO_START, "NO_START"),
        (UNSET, "UNSET"),
        (Joiner.EMPTY, "Joiner.EMPTY"),
        (dataclasses.MISSING, "dataclasses.MISSING"),
    ],
)
@pytest.mark.parametrize("serializer", ["pickle", "cloudpickle", "deepcopy"])
def test_a_marker_that_arrives_as_a_copy_is_named(marker, name, serializer):
    assert Joiner(marker).has_none()
    assert not copy_of(Joiner(marker)).has_none()
    (finding,) = scan(Joiner(marker), serializer).findings
    assert (finding.code, finding.path) == ("identity-lost", "Joiner.initial")
    assert name in finding.message
    assert "Joiner.has_none" in finding.detail


@pytest.mark.parametrize("joiner", [Joiner(Start.NONE), Joiner(...), Joiner(BY_NAME), Restoring(NO_START)])
def test_a_marker_that_arrives_as_itself_is_fine(joiner):
    assert copy_of(joiner).has_none()
    assert findings(joiner) == []


def test_an_object_that_the_worker_never_compares_is_fine():
    assert findings([Joiner(LABEL), Joiner(object()), Joiner(Marker("other"))]) == []


def is_unset(value):
    return value is NO_START


def task(options):
    return is_unset(options["start"])


def test_a_marker_is_found_through_a_helper_and_late_in_a_list():
    assert findings(functools.partial(task, {"start": NO_START})) == ["identity-lost object.options['start']"]
    assert findings([*map(Joiner, range(500)), Joiner(NO_START)]) == ["identity-lost object[500].initial"]


def test_a_function_that_travels_whole_takes_its_marker_along():
    box = Box(start=NO_START)

    def check():
        return box.start is NO_START

    assert pickle.loads(cloudpickle.dumps(check))()
    assert findings(check) == []


# Hashes


class Named:
    __slots__ = ()

    def __eq__(self, other):
        return self.name == other.name

    def __hash__(self):
        return hash(self.name)


class Key(Named):
    def __init__(self, name, size=1):
        self.name, self.size = name, size
        self.digest = hash((name, size))

    def __hash__(self):
        return self.digest


class Folded(Named):
    __slots__ = ("_hash", "name")

    def __init__(self, name):
        self.name = name
        self._hash = hash(name.lower())

    def __hash__(self):
        return self._hash


@dataclasses.dataclass(frozen=True)
class Lazy:
    name: str

    @functools.cached_property
    def code(self):
        return hash(self.name)

    def __hash__(self):
        return self.code


class Rebuilt(Key):
    def __reduce__(self):
        return Rebuilt, (self.name, self.size)


class Rehashed(Key):
    def __setstate__(self, state):
        self.__init__(state["name"], state["size"])


class Unique:
    __init__, __hash__ = Key.__init__, Key.__hash__


class Numbered(Named):
    def __init__(self, name):
        self.name, self.seed, self.number = name, hash(name), uuid.uuid4().int >> 65

    def __hash__(self):
        return self.number


@pytest.fixture(autouse=True)
def _salted(monkeypatch):
    monkeypatch.delenv("PYTHONHASHSEED", raising=False)


@pytest.mark.parametrize(("cls", "name"), [(Key, "digest"), (Folded, "_hash"), (Lazy, "code")])
def test_a_stored_hash_of_text_is_named(cls, name):
    hash(key := cls("Raw"))
    assert findings(Box(key=key)) == [f"stored-hash Box.key.{name}"]
    assert findings(Box(key=key), **FORKED) == []
    assert disagreement({cls(f"Key{i}") for i in range(500)}, "pickle") is None


@pytest.mark.parametrize(
    "key", [Key(3, 4), Rebuilt("raw"), Rehashed("raw"), Numbered("raw"), Unique("raw"), Lazy("unused")], ids=type
)
def test_other_stored_numbers_are_no_stale_hashes(key):
    assert findings(key) == []


# Addresses


@pytest.fixture
def address():
    libc = ctypes.CDLL(None)
    libc.calloc.restype, libc.free.argtypes = ctypes.c_void_p, [ctypes.c_void_p]
    yield (found := libc.calloc(8, 8))  # Zeroed, or it may hold the remains of a Python object.
    libc.free(found)


class Reopened(Box):
    def __setstate__(self, state):
        self.handle = None


def test_an_address_in_an_int_is_named_and_not_shown(address):
    report = scan(Box(handle=address, more=Box(handles=[address])))
    assert sorted((f.code, f.path, f.type) for f in report.findings) == [
        ("stored-address", "Box.handle", "int"),
        ("stored-address", "Box.more.handles", "list"),
    ]
    assert str(address) not in report.to_json()
    assert f"{address:x}" not in report.to_json()


def test_a_native_object_that_points_to_a_python_object_is_not_taken_for_one(address):
    callback = Box()
    (ctypes.c_size_t * 2).from_address(address)[:] = 1, id(callback)
    assert findings(Box(handle=address)) == ["stored-address Box.handle"]
    with_a_metaclass = collections.UserDict()
    assert findings(Box(handle=id(callback), ptr=id(with_a_metaclass), addr=id(collections.UserDict))) == []


def test_an_address_is_fine_where_it_is_valid_or_replaced(address):
    assert findings(Box(handle=address), **FORKED) == findings(Box(handle=address), "deepcopy") == []
    assert findings(Reopened(handle=address)) == []


def test_ordinary_numbers_are_no_addresses():
    generator, now = random.Random(0), time.time()
    numbers = [int(now * scale) // 8 * 8 for scale in (1, 1e3, 1e6, 1e9)] + [id(generator), id(Box), os.getpid(), 2**46]
    numbers += [generator.getrandbits(bits) // 8 * 8 for bits in (32, 48, 64) for _ in range(20)]
    assert [each for each in numbers if findings(Box(seed=each, bytes_handled=each))] == []


# What verify compares


class Recorded:
    """As gymnasium's EzPickle does it."""

    def __getstate__(self):
        return {"arguments": self.arguments}

    def __setstate__(self, state):
        vars(self).update(vars(type(self)(*state["arguments"])))


class Slider(Recorded):
    def __init__(self, length, friction=0.0):
        self.arguments = (length,)
        self.length, self.friction, self.limits = length, friction, Box(top=1)
        self.seen, self.pid, self._made = {}, os.getpid(), time.time()


class Swapped:
    def __init__(self, low, high):
        self.low, self.high = low, high

    def __reduce__(self):
        return Swapped, (self.high, self.low)


class Failed(Exception):
    def __init__(self, step):
        super().__init__(f"failed at {step}")


class Tidy:
    TRANSIENT = ("calls",)

    def __init__(self, log=None):
        self.log, self.lock, self.calls, self.rows, self.kept = log, threading.Lock(), 0, [], Box(size=1)

    def __getstate__(self):
        return {"kept": self.kept, "log": None, **dict.fromkeys(self.TRANSIENT, 0)}

    def __setstate__(self, state):
        vars(self).update(state, lock=threading.RLock())


class Dice(random.Random):
    """Its base class saves only the generator's state."""

    def __init__(self, sides=6):
        super().__init__(0)
        self.sides = sides


def changed_things():
    slider = Slider(4, friction=0.8125)
    slider.limits.top = 2
    return Box(envs=[slider], span=Swapped(1, 2), error=Failed(3), dice=Dice(20))


def healthy_things():
    tidy, slider = Tidy(log=[1]), Slider(4)
    (logger := logging.getLogger("changed_values")).setLevel(logging.DEBUG)
    tidy.calls, tidy.rows, slider.seen = 7, [1], {1: 2}
    plain = [
        pathlib.Path("a/b"),
        fractions.Fraction(1, 3),
        datetime.datetime.now(),
        Start.NONE,
        Lazy("a"),
        float("nan"),
        logger,
        Dice(),
    ]
    collected = [{"a", "b", "c"}, collections.Counter("abc"), collections.deque([1]), random.Random(1), uuid.uuid4()]
    return Box(tidy=tidy, slider=slider, plain=plain, collected=collected, keys={Rebuilt("a"): 1}, error=KeyError(1))


@pytest.mark.parametrize("options", [{}, FORKED, {"serializer": "deepcopy"}], ids=["fresh", "forked", "copied"])
def test_verify_names_each_path_that_differs_and_no_other(options):
    things = Box(changed=changed_things(), healthy=healthy_things())
    assert findings(things, **options) == []
    report = scan(things, verify=True, **options)
    paths = ["dice.sides", "envs[0].friction", "envs[0].limits", "error.args", "span.high", "span.low"]
    assert sorted((f.code, f.path) for f in report.findings) == [("value-changed", f"Box.changed.{p}") for p in paths]
    assert "8125" not in report.to_json()
    assert report.total_bytes == scan(things, **options).total_bytes


def test_verify_compares_what_a_closure_holds():
    env = Slider(4, friction=0.5)
    assert findings(lambda: env.friction, verify=True) == ["value-changed lambda.env.friction"]


class Deferred:
    nbytes = 8

    def __init__(self, file):
        self.file = file

    def __array__(self):
        self.file.touch()


class Mapped:
    def __init__(self):
        self.data = mmap.mmap(-1, 1 << 36, mmap.MAP_PRIVATE, mmap.PROT_READ)

    def __getstate__(self):
        return {"data": None}


def test_verify_computes_no_lazy_array_and_copies_no_huge_mapping(tmp_path):
    assert findings([Deferred(tmp_path / "computed"), Mapped()], "deepcopy", verify=True, timeout=20) == []
    assert not (tmp_path / "computed").exists()


def test_the_trial_leaves_a_manager_and_shared_memory_alone(tmp_path):
    passes(
        tmp_path,
        """
        import multiprocessing, time
        from multiprocessing.shared_memory import SharedMemory

        with multiprocessing.get_context("fork").Manager() as manager:
            memory = SharedMemory(create=True, size=8)
            report = scan([manager.list(), memory], "forking", spawning=False, verify=True)
            time.sleep(0.3)  # A resource tracker of the trial's would remove the memory as it ends.
            memory.unlink()
            assert (len(report.findings), manager._number_of_objects()) == (0, 0), report
        """,
    )


def test_hooks_warn_of_small_payloads_and_never_refuse_what_only_the_trial_finds(tmp_path):
    passes(
        tmp_path,
        """
        import multiprocessing
        from concurrent.futures import ProcessPoolExecutor

        NO_START = object()
        def is_unset(start):
            return start is NO_START
        class Env:
            def __init__(self, friction=0):
                self.friction = friction
            def __reduce__(self):
                return Env, ()
        def friction_of(env):
            return env.friction
        def load_in_a_worker():
            assert multiprocessing.parent_process()
            return Env()
        class Picky:
            def __reduce__(self):
                return load_in_a_worker, ()

        listen()
        shipscan.install("error", verify=True)
        with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("fork")) as pool:
            assert pool.submit(is_unset, NO_START).result() is False
            assert heard() == ["identity-lost is_unset.start"]
            assert pool.submit(friction_of, Env(1)).result() == 0
            assert heard() == ["value-changed friction_of.env.friction"]
            assert pool.submit(friction_of, Picky()).result() == 0
            assert heard() == ["load-fails friction_of.env"]
            assert pool.submit(friction_of, Env()).result() == 0
            assert heard() == []
        """,
    )


class Chatty:
    def __init__(self):
        self.log = logging.getLogger("chatty")

    def __reduce__(self):
        return Chatty, ()


def test_verify_takes_a_logger_by_its_name():
    logging.getLogger("only.in.this.process")
    assert findings(Chatty(), verify=True) == []
