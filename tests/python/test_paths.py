"""Each cause is reported once, at the user's own name for it."""

import asyncio
import collections
import functools
import json
import multiprocessing
import pickle
import sqlite3
import subprocess
import sys
import threading

import pytest
import shipscan
from oracle import checked, findings, run_script, scan, summary

Pair = collections.namedtuple("Pair", "name guard")


class Box:
    def __init__(self, **attributes):
        vars(self).update(attributes)

    def method(self):
        pass


class Slots:
    __slots__ = ("guard",)


class Packed(Box):
    def __reduce__(self):
        return Box, (), (None, {"inner": self.inner})


class Worker(threading.Thread):
    pass


def store(rows, connection, guard=None):
    pass


def test_every_cause_is_found_in_one_pass():
    job = Box(guard=threading.Lock(), rows=(x for x in ()), options={"db": sqlite3.connect(":memory:"), "lr": 1})
    assert findings(job) == ["lock Box.guard", "generator Box.rows", "connection Box.options['db']"]


def test_cells_defaults_and_attributes_of_functions():
    guard, other = threading.Lock(), threading.Lock()

    def task(extra=other):
        return guard, extra

    task.cache = threading.Lock()
    assert sorted(findings(task)) == ["lock task.cache", "lock task.extra", "lock task.guard"]


def test_methods_partials_slots_and_named_tuples():
    slots = Slots()
    slots.guard = threading.Lock()
    assert findings(Box(guard=threading.Lock()).method) == ["lock method.self.guard"]
    assert findings(functools.partial(store, [], threading.Lock(), guard=slots)) == [
        "lock object.connection",
        "lock object.guard.guard",
    ]
    assert findings(Pair("a", threading.Lock())) == ["lock Pair.guard"]
    assert findings(Packed(inner=threading.Lock())) == ["lock Packed.inner"]


def test_elements_fold_and_private_keys_stay_out():
    assert findings([Box(guard=threading.Lock()) for _ in range(500)]) == ["lock object[*].guard x500"]
    assert findings({"a": 1, "ann@example.org": threading.Lock()}) == ["lock object[1]"]


def test_numbered_keys_fail_as_one_and_other_keys_apart():
    assert findings({f"shard{i}": threading.Lock() for i in range(9)}) == ["lock object[*] x9"]
    assert findings({"s3": threading.Lock(), "h5": threading.Lock()}) == ["lock object['s3']", "lock object['h5']"]


def test_an_attribute_is_blamed_before_the_class_and_keeps_its_name_when_copied():
    guard = threading.Lock()

    class Job:
        def __init__(self):
            self.guards = [guard]

        def __getstate__(self):
            return 1, list(self.guards), 2

        def __setstate__(self, state):
            pass

    assert findings(Job()) == ["lock Job.guards[0]"]


def test_nested_objects_of_one_class_fail_apart():
    config = Box(train=Box(guard=threading.Lock()), test=Box(guard=threading.Lock()))
    assert findings(config) == ["lock Box.train.guard", "lock Box.test.guard"]


def test_one_object_under_two_names_is_one_finding():
    guard = threading.Lock()
    report = scan(Box(first=guard, second=guard))
    assert summary(report) == ["lock Box.first"]
    assert report.findings[0].notes == ("also held by Box.second",)


def test_a_librarys_internals_are_one_finding_even_in_a_subclass():
    assert findings(Box(worker=Worker()), "pickle") in (["lock Box.worker"], ["file-handle Box.worker"])


def test_plain_holders_inside_a_library_object_are_its_internals():
    loop = asyncio.new_event_loop()
    assert findings(Box(loop=loop)) == ["socket Box.loop"]
    loop.close()


def test_a_lambda_gets_help_for_its_serializer():
    assert "cloudpickle" in scan(Box(hook=lambda: 0), "pickle").findings[0].help
    assert "cloudpickle" not in scan(Box(hook=lambda: 0), "forking").findings[0].help
    assert findings(Box(hook=lambda: 0), "forking") == ["local-object Box.hook"]


def test_a_queue_travels_only_to_a_process_that_is_being_spawned():
    job = Box(results=multiprocessing.get_context("spawn").Queue())
    assert findings(job, "forking") == []
    assert findings(job, "forking", spawning=False) == ["lock Box.results"]


def test_a_global_is_shown_at_the_line_that_uses_it(tmp_path):
    text = run_script(
        tmp_path,
        """
        import threading
        guard = threading.Lock()
        def train():
            return [guard for _ in "a"]
        print(scan(train))
        """,
    )
    assert "path: train.guard  (_thread.lock)\n   --> script.py:5\n" in text
    assert '| return [guard for _ in "a"]\n    |         ^^^^^ `guard` is captured here' in text


def test_sizes_are_split_by_name():
    report = scan(Box(table=bytes(20_000_000), names=[str(i) for i in range(9000)]), max_bytes=1e6)
    assert [row.path for row in report.largest(2)] == ["Box.table", "Box.names[*]"]
    assert summary(report) == ["payload-too-large Box", "large-capture Box.table"]
    assert json.loads(report.to_json())["largest"][0]["bytes"] == report.largest(1)[0].bytes


def test_require_raises_an_error_that_can_itself_be_shipped():
    assert checked(shipscan.require([1])).ok
    assert checked(shipscan.require(threading.Lock(), silence_codes=["lock"])).silenced
    with pytest.raises(pickle.PicklingError, match="not shippable with pickle: 1 error") as caught:
        checked(shipscan.require(threading.Lock(), "pickle"))
    assert summary(checked(pickle.loads(pickle.dumps(caught.value)).report)) == ["lock object"]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"serializer": "json"}, "serializer must be one of"),
        ({"protocol": 9}, "protocol must be"),
        ({"max_bytes": -1}, "max_bytes must be"),
        ({"silence_codes": ["locks"]}, "not a code"),
        ({"silence_paths": "a.b"}, "takes a list"),
    ],
)
def test_bad_arguments_are_named(options, complaint):
    with pytest.raises((ValueError, TypeError), match=complaint):
        scan(1, **options)


def test_importing_the_package_imports_no_serializer_or_library():
    modules = subprocess.check_output([sys.executable, "-c", "import sys, shipscan; print(*sys.modules)"], text=True)
    assert not {"cloudpickle", "dill", "ray", "numpy", "torch", "pandas", "pyarrow", "multiprocessing"} & {
        *modules.split()
    }
