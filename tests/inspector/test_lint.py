"""`shipscan lint` in a repository."""

import json
import os
import re
import subprocess

import pytest
from command import ROOT, as_json, brief, complaint, shipscan

JOB = """\
import multiprocessing, threading
class Job:
    def __init__(self):
        self.guard = threading.Lock()
if __name__ == "__main__":
    multiprocessing.Process(target=print, args=(Job(),)).start()
"""
FOUND = ["lock task.args[0].guard"]


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "job.py").write_text(JOB)
    return tmp_path


def test_the_manuals_example_prints_what_the_manual_shows_and_its_advice_works(project):
    manual = (ROOT / "docs/lint.md").read_text()
    faulty, fixed = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)[:2]
    (project / "job.py").unlink()
    (project / "train.py").write_text(faulty)
    assert f"```text\n{shipscan('lint', status=1).stdout}```" in manual
    (project / "train.py").write_text(faulty[: faulty.index("class ")] + fixed + faulty[faulty.index("\n\nif ") :])
    assert shipscan("lint").stdout == "nothing found in 1 file, 1 ship point\n"


def test_a_process_is_one_ship_point_wherever_it_is_started(project):
    apart = JOB.replace("multiprocessing.P", "each = multiprocessing.P").replace(".start()", "\n    each.start()")
    (project / "job.py").write_text(apart)
    assert shipscan("lint", status=1).stdout.startswith("1 error in 1 file, 1 ship point\n")


def test_nothing_of_the_project_is_imported_or_run(project):
    for name in ("ast", "json", "threading", "shipscan", "helper"):
        (project / f"{name}.py").write_text("open('ran', 'w')")
    (project / "job.py").write_text(f"import helper, not_installed\nhelper.start()\n{JOB}")
    assert brief(as_json("lint", status=1)["findings"]) == FOUND
    assert not (project / "ran").exists()


def test_sarif_points_at_the_line_and_html_is_a_page(project):
    shipscan("lint", "-o", "found.sarif", status=1)
    [result] = json.loads((project / "found.sarif").read_text())["runs"][0]["results"]
    place = result["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]) == ("job.py", {"startLine": 4, "startColumn": 14})
    assert "job.py:6" in result["message"]["text"]
    assert "task.args[0].guard" in shipscan("lint", "-f", "html", status=1).stdout


def test_a_file_that_does_not_parse_is_named_and_the_others_are_checked(project):
    (project / "old.py").write_text("x = 1\nprint 'hello'\n")
    (project / "binary.py").write_bytes(b"\xff\0")
    (project / "broken.ipynb").write_text("{")
    done = shipscan("lint", status=1)
    assert "3 files not read" in done.stdout
    assert [line.split(": ")[1] for line in done.stderr.splitlines()] == ["binary.py", "broken.ipynb", "old.py:2"]
    (project / "job.py").unlink()
    shipscan("lint", status=2)


def test_code_that_is_too_deep_to_follow_is_named(project):
    (project / "job.py").write_text("total = " + " + ".join(["x"] * 2700) + f"\n{JOB}")
    assert shipscan("lint", status=2).stderr.startswith("shipscan: job.py")


def test_bad_bytes_in_a_files_name_lose_nothing(project):
    (project / "job.py").rename(project / os.fsdecode(b"\xff.py"))
    assert brief(as_json("lint", status=1)["findings"]) == FOUND


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8-sig", "shift_jis"])
def test_a_file_is_read_in_its_own_encoding_and_line_ends(project, encoding):
    word = "é" if encoding != "shift_jis" else "表"
    text = f"# coding: {encoding.removesuffix('-sig')}\n" + JOB.replace("self.guard", f"'{word}'; self.guard")
    (project / "job.py").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    [finding] = as_json("lint", status=1)["findings"]
    assert (finding["location"]["line"], finding["location"]["column"]) == (5, 19)
    assert word in finding["location"]["source"]


@pytest.mark.parametrize(
    ("line", "comment", "is_silenced"),
    [(4, "ignore[lock]", True), (4, "ignore", True), (6, "ignore[socket, lock]", True), (4, "ignore [socket]", False)],
)
def test_a_comment_silences_a_line_or_a_ship_point(project, line, comment, is_silenced):
    lines = JOB.splitlines()
    lines[line - 1] += f"  # shipscan: {comment}"
    (project / "job.py").write_text("\n".join(lines))
    report = as_json("lint", status=int(not is_silenced))
    assert brief(report["silenced" if is_silenced else "findings"]) == FOUND


@pytest.mark.parametrize("setting", ['silence = ["lock"]', 'start-method = "fork"', 'exclude = ["j*.py"]'])
def test_settings_hold_below_their_folder(project, setting):
    (project / "inner").mkdir()
    (project / "job.py").rename(project / "inner/job.py")
    (project / "inner/other.py").write_text("")
    (project / "pyproject.toml").write_text(f"[tool.shipscan]\n{setting}\n")
    assert as_json("lint", cwd="inner")["findings"] == []
    if "start-method" in setting:
        shipscan("lint", "--start-method", "spawn", status=1)


@pytest.mark.parametrize(
    ("setting", "said"),
    [('silence = ["lok"]', "lok"), ('exclude = "a"', "list"), ("ignore = []", "no key ignore"), ("=", "line 2")],
)
def test_a_bad_setting_is_named(project, setting, said):
    (project / "pyproject.toml").write_text(f"[tool.shipscan]\n{setting}\n")
    assert re.search(f"pyproject.toml: .*{said}", complaint("lint"))


def test_a_path_with_no_source_is_an_error(project):
    (project / "empty").mkdir()
    assert "no file or folder missing" in complaint("lint", "missing")
    assert "no Python file" in complaint("lint", "empty")


def test_gits_ignored_files_and_environments_are_left_out_unless_they_are_named(project):
    subprocess.run(["git", "init", "-q"], check=True)
    for folder in ("build", "env"):
        (project / folder).mkdir()
        (project / folder / "job.py").write_text(JOB)
    (project / "env/pyvenv.cfg").touch()
    (project / ".gitignore").write_text("build/\n")
    assert [each["location"]["file"] for each in as_json("lint", status=1)["findings"]] == ["job.py"]
    assert [each["location"]["file"] for each in as_json("lint", "build", status=1)["findings"]] == ["build/job.py"]


def test_a_notebooks_finding_is_at_its_line_of_the_file(project):
    cells = [
        ("markdown", "Pool().map(lambda"),
        ("code", "%matplotlib inline\n!pip install x \\\n  y\nimport threading, joblib\nn = (5\n% 2)"),
        ("code", "%%bash\nif then"),
        ("code", "%%time\nguard = threading.Lock()\njoblib.Parallel(2)(joblib.delayed(lambda: guard)() for _ in 'ab')"),
    ]
    notebook = {"cells": [{"cell_type": kind, "source": text.splitlines(True)} for kind, text in cells]}
    (project / "job.ipynb").write_text(text := json.dumps(notebook, indent=1))
    [finding] = as_json("lint", "job.ipynb", status=1)["findings"]
    assert "guard = threading.Lock()" in text.splitlines()[finding["location"]["line"] - 1]


def test_a_plug_in_teaches_it(project, tmp_path_factory):
    installed = tmp_path_factory.mktemp("installed")
    (installed / "acme-1.dist-info").mkdir()
    (installed / "acme-1.dist-info/entry_points.txt").write_text("[shipscan.plugins]\nacme = rules")
    (installed / "rules.py").write_text(
        "import shipscan; shipscan.register_type('acme.api.Client', 'connection', 'dial')"
    )
    (project / "job.py").write_text("import acme\n" + JOB.replace("threading.Lock", "acme.Client"))
    assert as_json("lint")["findings"] == []
    environment = {**os.environ, "PYTHONPATH": f"{installed}:{os.environ.get('PYTHONPATH', '')}"}
    [finding] = as_json("lint", status=1, env=environment)["findings"]
    assert (finding["code"], finding["help"][:4]) == ("connection", "dial")


def test_the_pre_commit_hook_is_quiet_until_there_is_an_error(project):
    _, *words = re.search(r"entry: (.*)", (ROOT / ".pre-commit-hooks.yaml").read_text())[1].split()
    assert "error[lock]" in shipscan(*words, status=1).stdout
    (project / "job.py").write_text(JOB.replace("threading.Lock", "multiprocessing.Lock"))
    assert shipscan(*words).stdout == ""
