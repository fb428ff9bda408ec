"""Objects that dump and then fail to load: the known kinds while walking, any other with verify=True."""

import ctypes
import dataclasses
import logging
import os
import pickle
import subprocess
import sys
import time

import pytest
from oracle import dumps, findings, run_script, scan, summary


class QuotaError(Exception):
    def __init__(self, account, limit):
        super().__init__(f"{account} is over {limit}")


class HonestError(Exception):
    def __init__(self, account, limit=0):
        super().__init__(account, limit)


class Proxy:
    def __init__(self):
        self.target = []

    def __getattr__(self, name):
        return getattr(self.target, name)


class GuardedProxy(Proxy):
    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.target, name)


class LoggingProxy(Proxy):
    def __getattr__(self, name):
        logging.debug(name)
        try:
            return super().__getattribute__(name)
        except AttributeError:
            return getattr(self.target, name)


class Attributes(dict):
    def __init__(self):
        self["a"] = self.b = 1

    def __getattr__(self, name):
        if name in self:
            return self[name]
        raise AttributeError(name)


class Forgiving(Attributes):
    def __getattr__(self, name):
        if name in ("__getstate__", "__getnewargs_ex__", "__getnewargs__"):
            raise AttributeError(name)
        return self.get(name)


class Bounded(dict):
    def __init__(self):
        self.limit = 5
        self["a"] = 1

    def __setitem__(self, key, value):
        if self.limit:
            super().__setitem__(key, value)


@dataclasses.dataclass(frozen=True)
class Frozen:
    __slots__ = ("a",)
    a: int


class Sized:
    def __new__(cls, size):
        return super().__new__(cls)


class Station:
    def __init__(self, code):
        self.code = code
        self.neighbours = {self}

    def __hash__(self):
        return hash(self.code)


class Anonymous(Station):
    def __hash__(self):
        return id(self)


class Rebuilt(Station):
    def __reduce__(self):
        return Rebuilt, (self.code,), vars(self)


class Restoring:
    def __init__(self, action):
        self.action = action

    def __setstate__(self, state):
        if state["action"] == "raise":
            raise OSError("no such licence")
        if state["action"] == "hang":
            time.sleep(600)
        if state["action"] == "crash":
            os.kill(os.getpid(), 9)


class Matching(Proxy):
    def __setstate__(self, state):
        match state:
            case {"target": target}:
                self.target = target
            case _:
                raise ValueError


def refuse(key):
    raise TypeError("cannot set " + key)


class Locked(dict):
    def __setitem__(self, key, value):
        refuse(key)


class Unassignable(dict):
    __setitem__ = None


class Slotted:
    __slots__ = ("size",)

    def __init__(self, size):
        self.size = size


class SlottedWithState(Slotted):
    __slots__ = ()

    def __getstate__(self):
        return {"size": self.size} if self.size else {}


class SlottedAndRestored(SlottedWithState):
    __slots__ = ()

    def __setstate__(self, state):
        self.size = state["size"]


class SlottedWithDict(SlottedWithState):
    pass


def really_loads(obj):
    try:
        pickle.loads(pickle.dumps(obj))
    except Exception:
        return False
    return True


@pytest.mark.parametrize(
    "obj",
    [
        QuotaError("a", 1),
        HonestError("a"),
        Proxy(),
        GuardedProxy(),
        Sized(1),
        Station("N"),
        Anonymous("N"),
        Rebuilt("N"),
        LoggingProxy(),
        Matching(),
        Locked(a=1),
        Unassignable(a=1),
        Attributes(),
        Forgiving(),
        Bounded(),
        Frozen(1),
        Slotted(1),
        SlottedWithState(1),
        SlottedWithState(0),
        SlottedAndRestored(1),
        SlottedWithDict(1),
    ],
    ids=lambda obj: type(obj).__name__,
)
def test_the_known_kinds_agree_with_a_real_load(obj):
    found = findings({"part": obj}, "pickle")
    assert len(found) == (0 if really_loads(obj) else 1)
    assert all(each.startswith("load-fails object['part']") for each in found)


@pytest.mark.parametrize("serializer", ["pickle", "cloudpickle", "forking", "dill"])
def test_verify_narrows_a_failure_down_to_its_path(serializer):
    job = {"stages": [Restoring("pass"), Restoring("raise"), Restoring("pass")], "size": 3}
    assert findings(job, serializer) == []
    report = scan(job, serializer, verify=True)
    assert summary(report) == ["load-fails object['stages'][1]"]
    assert report.findings[0].detail.startswith("OSError at test_loading.py:")
    assert findings(job["stages"][0], serializer, verify=True) == []


@pytest.mark.parametrize(("action", "message"), [("hang", "did not finish in 5 s"), ("crash", "crashed")])
def test_verify_survives_a_load_that_hangs_or_crashes(action, message):
    report = scan([1, Restoring(action)], verify=True, timeout=5)
    assert summary(report) == ["load-fails object[1]"]
    assert message in report.findings[0].message


def test_verify_does_not_let_dill_empty_an_open_file(tmp_path):
    with open(tmp_path / "log", "w") as log:
        print("kept", file=log, flush=True)
        assert findings(log, "dill", verify=True) == []
    assert (tmp_path / "log").read_text() == "kept\n"


def test_names_in_main_and_that_verify_never_runs_the_script_again(tmp_path):
    output = run_script(
        tmp_path,
        """
        import functools, multiprocessing, socket, threading
        print("started", file=open("runs", "a"))
        guard = threading.Lock()
        class Top:
            def run(self):
                return guard
        @functools.cache
        def cached():
            pass
        if __name__ == "__main__":
            class Guarded:
                pass
            print(findings([Top(), Guarded()], "forking"))
            print(findings([Guarded()], "forking", spawning=False, verify=True))
            job = [Top(), multiprocessing.get_context("spawn").Queue(), socket.socket(socket.AF_UNIX)]
            print(findings(job, "forking", verify=True))
            print(findings([cached, Guarded()]))
        """,
    )
    assert output.splitlines() == ["['not-importable object[1]']", "[]", "[]", "['not-importable object[0]']"]
    assert (tmp_path / "runs").read_text() == "started\n"


def test_trying_a_getattr_has_no_effect():
    class Counting:
        missed = ()

        def __init__(self):
            self.a = 1

        def __getattr__(self, name):
            if name == "__setstate__":
                __class__.missed += (name,)
            raise AttributeError(name)

    assert findings(Counting()) == []
    assert Counting.missed == ()


def test_the_scripts_other_globals_neither_fail_nor_suffer_under_verify(tmp_path):
    output = run_script(
        tmp_path,
        """
        import functools, os, typing
        class Scratch:
            def __del__(self):
                if os.getpid() != self.owner:
                    os.mkdir("finalised")
        scratch = Scratch()
        scratch.owner = os.getpid()
        Id = typing.NewType("Id", int)
        @functools.lru_cache
        def helper(x: Id):
            return x
        def task():
            return scratch, helper(1)
        print(findings(task, "forking", verify=True))
        scratch.__class__ = type("Harmless", (), {})
        """,
    )
    assert output == "[]"
    assert not (tmp_path / "finalised").exists()


class ReadOnlyError(TypeError):
    pass


class FrozenDict(dict):
    def __setitem__(self, key, value):
        raise ReadOnlyError(f"{type(self).__name__} is read-only")


class TypedDict(dict):
    def __setitem__(self, key, value):
        if type(key) is not bytes or not isinstance(value, float):
            raise TypeError("wrong type")
        super().__setitem__(key, value)


class FrozenList(list):
    def _refuse(self, value):
        raise TypeError("read-only")

    append = extend = _refuse


class Point:
    __slots__ = ("x",)

    def __init__(self):
        object.__setattr__(self, "x", 1)

    def __setattr__(self, name, value):
        raise AttributeError("immutable")


class RestorablePoint(Point):
    __slots__ = ()

    def __setstate__(self, state):
        object.__setattr__(self, "x", state[1]["x"])


def freezing(name, slots):
    def __setattr__(self, name, value):
        if getattr(self, "frozen", False):
            raise AttributeError("frozen")
        object.__setattr__(self, name, value)

    cls = globals()[name] = type(name, (), {"__slots__": slots, "__setattr__": __setattr__})
    obj = cls()
    obj.x, obj.frozen = 1, True
    return obj


@pytest.mark.parametrize(
    "obj",
    [
        *(FrozenDict(a=1), FrozenDict(), TypedDict({b"a": 0.5}), FrozenList([1]), FrozenList(), Point()),
        *(RestorablePoint(), freezing("Early", ("frozen", "x")), freezing("Late", ("x", "frozen"))),
    ],
    ids=lambda obj: type(obj).__name__,
)
def test_read_only_classes_agree_with_a_real_load(obj):
    assert findings([obj], "pickle") == ["load-fails object[0]"] * (not really_loads(obj))


@pytest.mark.parametrize("serializer", ["cloudpickle", "dill"])
@pytest.mark.filterwarnings("ignore")
def test_types_written_in_c_agree_with_a_real_load(serializer):
    unnamed = [sys.float_info, sys.flags, (ctypes.c_int * 4)(), ctypes.CDLL(None), type(iter([])), type({}.keys())]
    named = [time.gmtime(0), os.stat("."), ctypes.c_int(1), type(None), type(len), type(lambda: 0), type(...)]
    for obj in unnamed + named:
        try:
            payload = dumps(obj, serializer)
            load = [sys.executable, "-c", "import pickle, sys; pickle.load(sys.stdin.buffer)"]
            arrives = subprocess.run(load, input=payload, capture_output=True, check=False).returncode == 0
        except pickle.PicklingError:
            arrives = False
        assert scan(obj, serializer).ok == arrives, obj
