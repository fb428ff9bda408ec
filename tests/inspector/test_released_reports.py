"""Reports that released versions wrote, in a folder for each. They are never edited, and must always open whole."""

import json
import re
from pathlib import Path

import pytest
from command import as_json, shipscan

pytestmark = pytest.mark.parametrize(
    "file", sorted(Path(__file__).parent.glob("released/*/*.json")), ids=lambda file: f"{file.parent.name}/{file.stem}"
)


def opened(file, form):
    """The report as it was saved, and what the command makes of it."""
    saved = json.loads(file.read_text())
    return saved, shipscan("size", file, f"--format={form}", status=int(not saved["ok"])).stdout


def test_json_gives_it_back_unchanged(file):
    saved, text = opened(file, "json")
    assert json.loads(text) == saved


def test_text_has_every_finding_and_the_largest_row(file):
    saved, text = opened(file, "text")
    wanted = [f"silenced[{each['code']}]: {each['path']}" for each in saved["silenced"]]
    wanted += [f"  {row['path']}  (" for row in saved["largest"][:1] if row["bytes"]]
    for each in saved["findings"]:
        wanted += [f"{each['severity']}[{each['code']}]: {each['message']}\n  path: {each['path']} ", each["help"]]
        wanted += each["notes"]
    assert [each for each in wanted if each not in text] == []


def test_html_holds_all_of_it(file):
    saved, page = opened(file, "html")
    assert json.loads(re.search(r'id="report"[^>]*>(.*?)</script>', page, re.DOTALL)[1]) == saved


def test_sarif_has_every_finding_and_the_total(file):
    saved, text = opened(file, "sarif")
    [run] = json.loads(text)["runs"]
    places = [(r["ruleId"], r["locations"][0]["logicalLocations"][0]["fullyQualifiedName"]) for r in run["results"]]
    assert places == [(each["code"], each["path"]) for each in saved["findings"] + saved["silenced"]]
    assert run["properties"]["total_bytes"] == saved["total_bytes"]


def test_it_does_not_differ_from_itself_and_differs_from_nothing_by_all_that_it_holds(file, tmp_path):
    saved = json.loads(file.read_text())
    same = as_json("diff", file, file)
    assert (same["ok"], same["changes"], same["findings"], same["fixed"]) == (True, [], [], [])

    (tmp_path / "empty").write_text('{"schema": 1, "findings": [], "tree": {"bytes": 0}}')
    gone = as_json("diff", file, tmp_path / "empty")
    assert (gone["fixed"], gone["old_bytes"]) == (saved["findings"], saved["total_bytes"])
