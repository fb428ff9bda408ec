"""Whatever an object does, the inspection ends in a report and keeps no reference."""

import gc
import itertools
import signal
import sys
import threading
import weakref

import pytest
from oracle import findings, scan


class Reducing:
    def __init__(self, reduce):
        self.reduce = reduce

    def __reduce__(self):
        return self.reduce()


def explode(*args):
    raise RuntimeError("no")


def endless():
    return Reducing, (Reducing(endless), Reducing(endless))


class Touchy:
    __repr__ = __str__ = __len__ = __eq__ = __bool__ = __iter__ = explode
    __hash__ = object.__hash__


class TouchyMeta(type):
    __repr__ = __len__ = __bool__ = explode


class OfTouchyMeta(metaclass=TouchyMeta):
    pass


class Secretive:
    __getattribute__ = explode


class Link:
    def __init__(self, following):
        self.following = following


@pytest.mark.parametrize(
    "reduce",
    [
        explode,
        lambda: sys.exit(1),
        lambda: 5,
        lambda: (),
        lambda: (5, ()),
        lambda: (list, 5),
        lambda: (list, (), None, [1]),
        lambda: (dict, (), None, None, iter([1])),
        lambda: (list, (), None, map(explode, [1])),
        lambda: (list, (), None, itertools.count()),
    ],
)
def test_a_reducer_that_raises_or_returns_nonsense(reduce):
    assert findings({"bad": Reducing(reduce), "guard": threading.Lock()}) == [
        "reducer-raised object['bad']",
        "lock object['guard']",
    ]


def test_a_reducer_that_never_bottoms_out():
    found = findings({"bad": Reducing(lambda: (max, (Reducing(endless),))), "guard": threading.Lock()}, "pickle")
    assert {"too-deep object['bad']", "lock object['guard']"} <= set(found)


@pytest.mark.parametrize("container", [[], {}, set()])
def test_a_reducer_that_keeps_adding_to_its_container(container):
    def add():
        item = Reducing(add)
        container.update({item: 0}) if isinstance(container, (dict, set)) else container.append(item)
        return int, ()

    add()
    assert findings(container) == ["reducer-raised object"]


def test_a_reducer_that_empties_its_list():
    items = []
    items += [Reducing(lambda: (items.clear(), (int, ()))[1]), [1], [2]]
    assert findings(items) == []


@pytest.mark.parametrize("serializer", ["pickle", "cloudpickle"])
def test_special_methods_that_raise_are_not_called(serializer):
    assert findings([Touchy(), Touchy(), {Touchy(): Touchy()}, OfTouchyMeta()], serializer) == []
    assert findings([Secretive()], serializer) == ["unpicklable object[0]"]


@pytest.mark.parametrize(
    ("wrap", "path"), [(lambda x: [x], "object['deep']"), (Link, "object['deep']"), (lambda x: (x,), "object['deep']")]
)
def test_nesting_a_million_deep(wrap, path):
    levels = [None]
    for _ in range(1_000_000):
        levels.append(wrap(levels[-1]))
    assert findings({"deep": levels[-1], "guard": threading.Lock()}) == [f"too-deep {path}", "lock object['guard']"]
    assert findings(levels[50]) == []
    while levels:  # From the outside in, so that freeing does not recurse.
        levels.pop()


def test_no_reference_is_kept():
    class Local:
        pass

    text, failing = "".join(["a", "b"]), threading.Lock()
    link = Link({text: [Local(), failing, Reducing(explode), lambda: text]})
    scan(link)
    gc.collect()
    counts = [sys.getrefcount(each) for each in (link, text, failing, Local)]
    objects = len(gc.get_objects())
    for _ in range(100):
        scan(link)
    gc.collect()
    assert [sys.getrefcount(each) for each in (link, text, failing, Local)] == counts
    assert len(gc.get_objects()) < objects + 50

    gc.disable()
    try:
        alive = weakref.ref(link)
        scan(link)
        del link
        assert alive() is None  # A large object must not have to wait for the collector.
    finally:
        gc.enable()


def test_ctrl_c_interrupts_a_walk_that_runs_no_python_code():
    reached = []
    data = [[[0.5] * 1000 for _ in range(20_000)], Reducing(lambda: reached.append(True))]
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    scan([[0.5]])
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.02)
        with pytest.raises(KeyboardInterrupt):
            scan(data)
    finally:
        signal.signal(signal.SIGALRM, before)
    assert not reached
