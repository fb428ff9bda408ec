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
import unicodedata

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
    assert findings({"a": 1, "ann@example.org": threading.Lock()}) == ["lock object[#1]"]


@pytest.mark.parametrize("key", [10, 0, -1, 99_999, None, True, False])
@pytest.mark.parametrize("mapping", [dict, collections.OrderedDict])
def test_a_small_key_is_shown_as_the_subscript_that_it_is(mapping, key):
    table = mapping({"a": 1, 5: 2, key: threading.Lock()})
    assert eval(scan(table, name="table").findings[0].path) is table[key]
    table[key] = bytes(90_000)
    assert eval(scan({**table, 6: 3, 7: 4}, name="table").largest(1)[0].path) is table[key]


@pytest.mark.parametrize("key", [100_000, -100_000, 2**70, 0.5, (1, 2), b"a", "", "10"])
def test_any_other_key_is_plainly_a_position(key):
    table = {1: 0, key: threading.Lock()}
    assert findings(table) == ["lock object[#1]"]
    assert scan(table, silence_paths=["[1]"]).ok
    assert scan(table, silence_paths=["[#1]"]).ok


@pytest.mark.parametrize("protocol", [2, 5])
def test_what_has_no_subscripts_has_positions(protocol):
    guard = threading.Lock()
    for holder in ({guard}, frozenset([guard]), {guard: 1}, {1: guard}.values()):
        assert findings(Box(held=holder), protocol=protocol) == ["lock Box.held[#0]"]
    assert findings({(1, guard)}, protocol=protocol) == ["lock object[#0][1]"]
    assert findings(collections.deque([guard]), protocol=protocol) == ["lock object[0]"]


@pytest.mark.parametrize("key", ["données", "скорость", "学习率", "वज़न", "𠮷田", "couche1.unité"])
def test_a_key_in_any_script_is_shown_and_left_as_it_is(key):
    key = key.encode().decode()  # A string that nothing has asked for its UTF-8.
    size = sys.getsizeof(key)
    large = dict.fromkeys(map(str, range(100)))
    job = {"small": {key: {"été": threading.Lock()}}, "large": {**large, key: {**large, "où": threading.Lock()}}}
    found = findings(job)
    assert sys.getsizeof(key) == size
    assert found == [f"lock object['small']['{key}']['été']", f"lock object['large']['{key}']['où']"]
    assert scan(job, silence_paths=[f"[*]['{key}']"]).ok


@pytest.mark.parametrize("key", ["a\u202eb", "a\x9bb", "a\ud800", "deux\xa0mots", "客户１２３４５６", "é" * 25])
def test_a_key_that_is_no_name_stays_out_in_any_script(key):
    assert findings({"a": 1, key: threading.Lock()}) == ["lock object[#1]"]


def test_the_characters_of_a_key_are_those_that_unicode_calls_letters_marks_and_digits():
    invisible = {0x34F, 0x115F, 0x1160, 0x17B4, 0x17B5, *range(0x180B, 0x1810), 0x3164, *range(0xFE00, 0xFE10), 0xFFA0}
    old, new = unicodedata.ucd_3_2_0.category, unicodedata.category
    settled = [c for c in map(chr, range(0x80, 0x20000)) if old(c) == new(c) != "Cn"]
    for start in range(0, len(settled), 60):
        batch = settled[start : start + 60]
        rows = json.loads(scan({f"a{c}": 0 for c in batch}, "pickle").to_json())["tree"]["children"]
        shown = {row["name"][3] for row in rows if row["name"].startswith("['")}
        wanted = {c for c in batch if (c.isalpha() or new(c) in ("Mn", "Mc", "Nd")) and ord(c) not in invisible}
        assert shown == wanted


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


def test_the_only_element_of_a_list_is_split_too():
    report = scan({"states": [{"state": bytes(90_000), "groups": []}]})
    assert report.largest(1)[0].path == "object['states'][0]['state']"


def test_rows_below_an_outlier_have_the_types_met_in_it():
    rows = [{"xs": [*range(20)]}, {"xs": [f"{i:200}" for i in range(50)]}, {"xs": [0.5] * 20}]
    assert scan(rows).largest(1)[0][:2] == ("object[1]['xs'][*]", "str")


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
