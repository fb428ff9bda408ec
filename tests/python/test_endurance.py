"""Inspections that go on for long, beside other threads, and in forked children."""

import os
import threading
import time
import warnings

import pytest
from oracle import findings, run_script, scan


class Sample:
    def __init__(self, number):
        self.path, self.box = f"{number}.jpg", [0.5, number]


def task_with_a_lock():
    guard, samples = threading.Lock(), [Sample(i) for i in range(50)]
    return lambda: (guard, samples)


@pytest.mark.no_asan  # It replaces both of the heaps that are counted.
def test_a_hundred_thousand_inspections_leak_nothing(tmp_path):
    """Both heaps are counted to the block, so a leak of one block in every 50 inspections would show."""
    grown = run_script(
        tmp_path,
        """
        import ctypes, gc, threading

        class Heap(ctypes.Structure):
            _fields_ = [("before", ctypes.c_size_t * 7), ("in_use", ctypes.c_size_t), ("after", ctypes.c_size_t * 2)]

        heap = ctypes.CDLL(None).mallinfo2
        heap.restype = Heap

        class Client:
            def __getstate__(self):
                raise TypeError("no")

        def inspect(times):
            for i in range(times):
                rows = {"names": [str(i), (i, 0.5)] * 20, "other": [None, threading.Lock(), Client()][i % 3]}
                obj, serializer = ((lambda: rows), "cloudpickle") if i % 4 == 0 else (rows, "pickle")
                report = shipscan.inspect(obj, serializer)  # A sample is checked.
                assert report.ok == (i % 3 == 0)
                if i % 100 == 0:
                    str(checked(report)), report.largest()
            gc.collect()
            return sys.getallocatedblocks(), heap().in_use

        before, after = inspect(2000), inspect(100_000)
        print(after[0] - before[0], after[1] - before[1])
        """,
    )
    blocks, native_bytes = map(int, grown.split())
    assert blocks < 2000
    assert native_bytes < 2000 * 32


class Background:
    """Threads that each call a function over and over."""

    def __init__(self, *functions):
        self.stop, self.errors = threading.Event(), []
        self.threads = [threading.Thread(target=self.repeat, args=[each]) for each in functions]

    def repeat(self, function):
        try:
            while not self.stop.is_set():
                function()
        except BaseException as error:
            self.errors.append(error)

    def __enter__(self):
        for thread in self.threads:
            thread.start()

    def __exit__(self, *exception):
        self.stop.set()
        for thread in self.threads:
            thread.join()
        assert self.errors == []


def test_threads_that_inspect_at_once_get_the_same_report():
    task = task_with_a_lock()
    scan(task)  # copyreg leaves a note on a class that it has seen, which then travels with it.
    expected = scan(task).to_json()

    def inspect():
        assert scan(task).to_json() == expected

    with Background(inspect, inspect, inspect):
        for _ in range(200):
            inspect()


def test_a_thread_that_changes_the_object_meanwhile_is_unharmed():
    class Slow:
        def __reduce__(self):
            time.sleep(0.0005)  # The other thread runs.
            return int, ()

    rows, table = [], {}

    def churn():
        rows[:] = [Slow(), *map(Sample, range(40)), Slow(), [1, 2]]
        table.clear()
        table.update(first=Slow(), rows=rows, **{f"key{i}": str(i) for i in range(len(table), 30)})
        time.sleep(0)

    with Background(churn):
        for _ in range(100):
            found = findings({"table": table, "guard": threading.Lock()})
            assert "lock object['guard']" in found
            assert {each.split()[0] for each in found} <= {"lock", "reducer-raised"}


@pytest.mark.parametrize("serializer", ["cloudpickle", "forking"])
def test_a_child_forked_while_another_thread_inspects_can_inspect(serializer):
    state = {"guard": threading.Lock(), "samples": [Sample(i) for i in range(50)]}
    expected = findings(state, serializer)
    with Background(lambda: scan(state, serializer)), warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # Of forking beside a thread.
        for _ in range(20):
            if (child := os.fork()) == 0:
                try:
                    os._exit(findings(state, serializer) != expected)
                finally:
                    os._exit(2)
            assert os.waitpid(child, 0)[1] == 0
