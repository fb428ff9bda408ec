"""A report that has no room for all its findings keeps the right verdict under --silence and in a diff."""

import json
import threading
import types

import jsonschema
import pytest
from command import ROOT, as_json, brief, finding, report, save, shipscan
from oracle import scan


def locks(stop, start=0):
    return types.SimpleNamespace(**{f"lock_{i}": threading.Lock() for i in range(start, stop)})


def saved(path, **members):
    path.write_text(scan(types.SimpleNamespace(**members), name="task").to_json())
    return path


@pytest.fixture
def capped(tmp_path):
    return saved(tmp_path / "capped", first=locks(150), second=locks(30))


def test_json_and_sarif_say_what_is_left_out(capped):
    written = as_json("size", capped, status=1)
    jsonschema.validate(written, json.loads((ROOT / "docs/report.schema.json").read_text()))
    assert written == json.loads(capped.read_text())
    rest = [(each["path"], each["count"], each["left_out"]) for each in written["findings"][100:]]
    assert rest == [("task.first.*", 50, True), ("task.second.*", 30, True)]
    results = json.loads(shipscan("size", capped, "--format=sarif", status=1).stdout)["runs"][0]["results"]
    assert (len(results), sum(each["occurrenceCount"] for each in results)) == (102, 180)


@pytest.mark.parametrize(
    ("silenced", "ok"),
    [
        (["lock"], True),
        (["first", "second"], True),
        (["*.*"], True),
        (["first"], False),
        (["second", *(f"first.lock_{i}" for i in range(100))], False),
    ],
)
def test_silencing_afterwards_does_not_overlook_them(capped, silenced, ok):
    assert as_json("size", capped, *(f"--silence={each}" for each in silenced), status=int(not ok))["ok"] == ok


def test_a_diff_counts_them(tmp_path):
    old = saved(tmp_path / "old", held=locks(150))
    fewer = as_json("diff", old, saved(tmp_path / "fewer", held=locks(150, start=1)))
    assert (fewer["findings"], brief(fewer["fixed"])) == ([], ["lock task.held.lock_0"])
    more = shipscan("diff", old, saved(tmp_path / "more", held=locks(153)), status=1).stdout
    assert ": 3 new errors\n" in more


def test_a_diff_matches_them_with_a_report_that_lists_all(tmp_path):
    listed = save(tmp_path / "old", report({"a": 1}, [finding("lock", f"task.held.lock_{i}") for i in range(150)]))
    changes = as_json("diff", listed, saved(tmp_path / "new", held=locks(150)))
    assert (changes["findings"], changes["fixed"]) == ([], [])
