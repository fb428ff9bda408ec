import pickle

import pytest
from command import as_json, brief, finding, report, save, shipscan

OLD = {"model": {"encoder": 6000, "head": 3000}, "notes": 1000}
NEW = {"model": {"encoder": 6000, "head": 3500}, "optimizer": {"m": 1000, "v": 1000}}


@pytest.fixture
def pair(tmp_path):
    def pair(old_findings=(), new_findings=()):
        old = save(tmp_path / "old", report(OLD, old_findings, root="v1"))
        return old, save(tmp_path / "new", report(NEW, new_findings, root="v2"))

    return pair


def test_it_lists_what_changed_and_which_findings_came_and_went(pair):
    old = [finding("socket", "v1.link"), finding("lock", "v1.guard")]
    new = [finding("socket", "v2.link"), finding("large-capture", "v2.optimizer", "warning")]
    assert shipscan("diff", *pair(old, new), "--top=2").stdout == (
        "grew by 1.5 kB (15.0%), from 10.0 kB to 11.5 kB: no new error, 1 new warning, 1 fixed\n"
        "\n"
        "warning[large-capture]: it cannot leave\n"
        "  path: v2.optimizer  (Client)\n"
        "  help: leave it\n"
        "\n"
        "fixed[lock]: v1.guard\n"
        "\n"
        "    +2.0 kB  v2.optimizer  (dict, added)\n"
        "    -1.0 kB  v2.notes  (bytes, removed)\n"
        "     +500 B  [1 smaller change]\n"
    )


def test_only_a_new_error_fails(pair):
    files = pair([finding("socket", "v1.link")], [finding("socket", "v2.link"), finding("socket", "v2.other")])
    assert brief(as_json("diff", *files, status=1)["findings"]) == ["socket v2.other"]
    assert as_json("diff", *files, "--silence", "other")["ok"]
    [result] = as_json("diff", *files, "--format=sarif", status=1)["runs"][0]["results"]
    assert result["message"]["text"].startswith("v2.other ")


@pytest.mark.parametrize(
    ("option", "enough", "too_little"),
    [("--max-growth", "15%", "14.9%"), ("--max-growth", "1.5kB", "1499"), ("--max-bytes", "11500", "11499")],
)
def test_a_limit_fails_the_job_only_once_it_is_exceeded(pair, option, enough, too_little):
    shipscan("diff", *pair(), option, enough)
    assert brief(as_json("diff", *pair(), option, too_little, status=1)["findings"]) == ["payload-too-large v2"]


def test_shrinking_is_no_growth_but_can_still_be_over_budget(pair):
    old, new = pair()
    assert shipscan("diff", new, old, "--max-growth=0").stdout.startswith("shrank by 1.5 kB (13.0%)")
    shipscan("diff", new, old, "--max-bytes=9kB", status=1)
    assert shipscan("diff", old, old).stdout == "the same size, 10.0 kB: no new error\n"


def test_a_file_against_a_saved_baseline_adds_up_to_their_difference(tmp_path):
    old, new = tmp_path / "epoch1.pkl", tmp_path / "epoch2.pkl"
    old.write_bytes(pickle.dumps({"weights": bytes(50_000), "history": [0.5] * 10}))
    new.write_bytes(pickle.dumps({"weights": bytes(50_000), "history": [0.5] * 9000, "cache": bytes(700)}))
    shipscan("size", old, "-o", tmp_path / "baseline.json")
    changes = as_json("diff", tmp_path / "baseline.json", new)["changes"]
    assert changes == as_json("diff", old, new)["changes"]
    assert sum(each["new_bytes"] - each["old_bytes"] for each in changes) == new.stat().st_size - old.stat().st_size
    assert changes[0]["path"].startswith("epoch2['history']")
    assert changes[1]["path"] == "epoch2['cache']"


@pytest.mark.parametrize("names", [("[*]", "[0]"), ("[0]", "[*]")])
def test_an_only_element_is_the_same_row_whether_it_is_folded_or_not(names, tmp_path):
    old = save(tmp_path / "old", report({"states": {names[0]: {"m": 5000, "v": 5000}}}))
    new = save(tmp_path / "new", report({"states": {names[1]: {"m": 5000, "v": 6000}}}))
    assert [change["path"] for change in as_json("diff", old, new)["changes"]] == [f"task.states{names[1]}.v"]


def test_a_position_or_a_numbered_child_is_the_same_however_it_is_spelled(tmp_path):
    def saved(name, child, entry, path):
        return save(tmp_path / name, report({child: 10, entry: 20}, [finding("lock", path)]))

    changes = as_json("diff", saved("old", "0", "[3]", "task.0[3]"), saved("new", "[0]", "[#3]", "task[0][#3]"))
    assert (changes["changes"], changes["findings"], changes["fixed"]) == ([], [], [])
