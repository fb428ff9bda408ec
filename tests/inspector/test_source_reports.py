"""Reports on source in every form, and how `lint` starts Python and takes its answer."""

import json
import os
import sys

import pytest
from command import as_json, complaint, in_source, save, shipscan, source_report

# A package that stands in for the real one, and answers as its environment says.
STAND_IN = """
import ast, json, linecache, os, random, sys
print(json.dumps(sys.argv[1:2] + sys.argv[3:]), file=sys.stderr)
if "REPORT" in os.environ:
    with open(sys.argv[2].removeprefix("report="), "w") as file:
        file.write(os.environ["REPORT"])
sys.exit(int(os.environ["STATUS"]))
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


@pytest.fixture
def answer(tmp_path, monkeypatch):
    package = tmp_path / "site/shipscan"
    package.mkdir(parents=True)
    (package / "__init__.py").touch()
    (package / "_cli.py").write_text(STAND_IN)
    monkeypatch.setenv("PYTHONPATH", str(package.parent))

    def answer(status, report=None):
        monkeypatch.setenv("STATUS", str(status))
        if report:
            monkeypatch.setenv("REPORT", json.dumps(report))

    return answer


def test_the_verdict_counts_and_claims_nothing(project):
    assert shipscan("size", save(project / "r.json", source_report())).stdout == (
        "nothing found in 412 files, 1 ship point\n"
    )
    save(project / "r.json", source_report(in_source("a.py", 7), in_source("b.py", 3, severity="warning")))
    text = shipscan("size", "r.json", status=1).stdout
    assert text.startswith("1 error, 1 warning in 412 files, 1 ship point\n\nerror[connection]")
    assert ("--> b.py:3" in text, "train.py:10" in text) == (True, False)
    assert shipscan("size", "r.json", "--silence=dataset.db").stdout.splitlines()[:3] == [
        "nothing found, 2 silenced in 412 files, 1 ship point",
        "",
        "silenced[connection]: loader.dataset.db at a.py:7",
    ]
    assert as_json("size", "r.json", status=1)["subject"] == "source"


def test_sarif_tells_equal_paths_apart_and_does_not_mind_moved_lines(project):
    def results(shift):
        found = [in_source(file, line + shift) for file, line in [("a.py", 7), ("b.py", 7), ("b.py", 20)]]
        text = shipscan("size", save(project / "r.json", source_report(*found)), "-f", "sarif", status=1).stdout
        return json.loads(text)["runs"][0]["results"]

    prints, moved = ([str(each["partialFingerprints"]) for each in results(shift)] for shift in (0, 5))
    assert (len(set(prints)), prints) == (3, moved)
    assert results(0)[1]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "b.py"},
        "region": {"startLine": 7, "startColumn": 14},
    }


def test_a_diff_finds_a_known_path_in_a_new_place(project):
    old = source_report(in_source("a.py", 7), in_source("edited.py", 1), in_source("gone.py", 7), root="lo")
    new = source_report(
        in_source("a.py", 2, "self.db = another()"),
        in_source(str(project / "a.py"), 30),
        in_source("edited.py", 1, "self.db = connect(timeout=1)"),
        in_source("b.py", 7),
    )
    diff = as_json("diff", save(project / "old.json", old), save(project / "new.json", new), status=1)
    places = [[(f["location"]["file"], f["location"]["line"]) for f in diff[key]] for key in ("findings", "fixed")]
    assert places == [[("a.py", 2), ("b.py", 7)], [("gone.py", 7)]]


def test_python_gets_the_paths_and_the_start_method(answer):
    answer(0, source_report())
    assert json.loads(shipscan("lint").stderr) == ["lint", "--", "."]
    given = shipscan("lint", "a.py", "--start-method=fork", "-q", "--", "-b")
    assert (given.stdout, json.loads(given.stderr)) == ("", ["lint", "start_method=fork", "--", "a.py", "-b"])


@pytest.mark.parametrize(
    ("pythons", "options", "status"),
    [(1, [], 1), (1, ["--silence=connection"], 0), (2, [], 1), (2, ["--silence=connection"], 2)],
)
def test_errors_outrank_a_file_that_was_not_read_and_the_report_is_delivered(answer, pythons, options, status):
    answer(pythons, source_report(in_source("a.py", 7)))
    assert "in 412 files" in shipscan("lint", *options, status=status).stdout


@pytest.mark.parametrize(
    ("pythons", "more"), [(2, []), (1, ["Python ended with status 1 before anything was checked"])]
)
def test_with_no_report_nothing_was_checked(answer, pythons, more):
    answer(pythons)
    result = shipscan("lint", status=2)
    assert (result.stdout, result.stderr.splitlines()[1:]) == ("", [f"shipscan: {each}" for each in more])


@pytest.mark.parametrize("before", ["", os.pathsep], ids=["plain", "an empty entry in PYTHONPATH"])
def test_nothing_is_imported_from_the_project(answer, project, monkeypatch, before):
    answer(0, source_report())
    monkeypatch.setenv("PYTHONPATH", before + os.environ["PYTHONPATH"])
    for name in ("ast", "random", "shipscan", "json", "linecache"):
        (project / f"{name}.py").write_text("open('imported', 'w').close()")
    shipscan("lint", "--python", sys.executable)
    assert not (project / "imported").exists()


@pytest.mark.parametrize("name", ["train.py", "notes.ipynb", "pyproject.toml"])
def test_the_output_overwrites_no_file_that_a_folder_holds(project, name):
    (project / name).write_text("kept")
    (project / "link.json").symlink_to(name)
    for output in (name, "link.json"):
        assert "would overwrite" in complaint("lint", "-o", output)
    assert (project / name).read_text() == "kept"
