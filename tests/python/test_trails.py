"""The extension hands out the objects on the way to each finding, and lets findings be amended afterwards."""

import gc
import json
import queue
import sqlite3
import threading
import weakref

import pytest
from shipscan import Receiver, _walker
from shipscan._hooks.shipment import call_of
from shipscan._model.ownership import ownership_of
from shipscan._model.serializer import choose
from shipscan._pickling.guide import Guide

OPTIONS = _walker.Options("task", None, 10_000, [], ["quiet"], True)


class Box:
    def __init__(self, **attributes):
        vars(self).update(attributes)


def walk(root):
    guide, trails = Guide(choose("cloudpickle", None, True), Receiver(), ownership_of()), []
    result = _walker.walk(root, guide.kind_of(type(root)).label, guide, OPTIONS, "cloudpickle", "", None, trails)
    assert len(trails) == len(result.findings(False))
    return result, trails


def paths(result):
    return [finding[2] for finding in result.findings(False)]


def test_a_trail_leads_from_the_root_to_the_first_value():
    job = Box(shards={7: [0, threading.Lock(), threading.Lock()]})

    def task():
        return job

    result, trails = walk(task)
    assert paths(result) == ["task.job.shards[7][*]"]
    steps = [("task", task), ("job", job), ("shards", job.shards), ("[7]", job.shards[7]), ("[1]", job.shards[7][1])]
    assert trails == [([(*step, True) for step in steps], 5)]


def test_it_goes_on_inside_a_librarys_object():
    job = Box(results=queue.Queue())
    _, [(steps, covered)] = walk(job)
    assert steps[:covered] == [("task", job, True), ("results", job.results, True)]
    assert steps[covered:] == [("mutex", job.results.mutex, False)]


def test_an_object_between_two_names_is_a_step_that_is_not_shown():
    guard = threading.Lock()
    call = call_of(lambda: guard)
    assert walk(call)[1] == [([("task", call, True), ("", call.function, False), ("guard", guard, True)], 3)]


def test_a_key_that_fails_is_the_value_at_fault():
    key, value = threading.Lock(), (x for x in ())
    assert [steps[-1] for steps, _ in walk({key: value})[1]] == [("[#0]", key, True), ("[#0]", value, True)]


def test_in_a_recursive_structure_it_follows_the_path_that_is_shown():
    head = None
    for _ in range(5):
        head = Box(next=head, guard=threading.Lock())
    result, [(steps, _)] = walk(head)
    assert (paths(result), steps[-1][1]) == (["task.guard"], head.guard)


def test_trails_are_in_the_order_of_the_findings_and_only_for_single_objects():
    locks = {f"lock_{i}": threading.Lock() for i in range(120)}
    job = Box(table=bytes(20_000), quiet=threading.Lock(), **locks, rows=(x for x in ()))
    result, trails = walk(job)
    assert paths(result)[-3:] == ["task.rows", "task.*", "task.table"]
    assert [trail and trail[0][-1][1] for trail in trails] == [*list(locks.values())[:100], job.rows, None, None]


def test_the_result_keeps_no_object_alive():
    job = Box(guard=threading.Lock())
    alive = weakref.ref(job)
    result, trails = walk(job)
    del job, trails
    gc.collect()
    assert (alive(), paths(result)) == (None, ["task.guard"])


def test_recorded_problems_have_trails_too():
    label, edge, trails = _walker.Label("Thing", "", False, ""), _walker.Edge("rows"), []
    hops = [(edge, label, "a"), ((3, ""), label, "b"), ((4, 10), label, "c"), ((5, ...), label), ((6, "é"), label)]
    problems = [([], _walker.Problem("fork-shared-handle")), (hops, _walker.Problem("lock"))]
    result = _walker.record(label, problems, OPTIONS, "fork", trails, "root")
    assert paths(result) == ["task.rows[3][10][#5]['é']", "task"]
    assert [[step[1] for step in steps] for steps, _ in trails] == [["root", "a", "b", "c", None, None], ["root"]]


@pytest.fixture
def result():
    db, guard = sqlite3.connect(":memory:"), threading.Lock()
    yield walk(lambda: (db, guard))[0]
    db.close()


def test_an_amended_finding_keeps_its_earlier_location_as_a_note(result):
    before = result.to_json()
    where = ("job.py", 7, 1, "db = connect()", "db", "is assigned")
    amended = result.amended(0, where, "do this:\nconnect()", ["never read"]).amended(0, where, notes=["never read"])
    [first, second] = amended.findings(False)
    assert first[6:8] == ("do this:\nconnect()", ("job.py", 7, "db = connect()"))
    captured, added = first[9]
    assert captured.startswith("`db` is captured at ")
    assert captured.endswith(f"test_trails.py:{result.findings(False)[0][7][1]}")
    assert (added, second, result.to_json()) == ("never read", result.findings(False)[1], before)
    with pytest.raises(IndexError):
        result.amended(2)


def test_only_keeps_the_chosen_findings_and_all_sizes(result):
    assert paths(result.only([1])) == ["task.guard"]
    assert json.loads(result.only([1]).to_json())["tree"] == json.loads(result.to_json())["tree"]
    assert result.only([]).verdict() == (True, *result.verdict()[1:])
