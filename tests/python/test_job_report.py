"""`run --report`, `--silence` and `--verify`, which reach every process of a job."""

import json
import signal
from pathlib import Path

import jsonschema
import pytest
from jobs import python, write

SCHEMA = json.loads((Path(__file__).parents[2] / "docs/report.schema.json").read_text())
RANKS = """
    import multiprocessing, os, sqlite3, subprocess, sys, threading
    FORK = multiprocessing.get_context("fork")
    def read(database): pass
    def fork_with(*held):
        (process := FORK.Process(target=read, args=held)).start()
        process.join()
    def rank():
        fork_with(sqlite3.connect(":memory:"))
        if os.environ["RANK"] == "2":
            with FORK.Pool(1) as pool:
                pool.apply(read, ({"guard": threading.Lock()},))
    if "RANK" in os.environ:
        rank()
    else:
        ranks = [subprocess.Popen([sys.executable, __file__], env={**os.environ, "RANK": each}) for each in "012"]
        sys.exit(max(each.wait() for each in ranks))
"""


def run(folder, *arguments):
    return python("-m", "shipscan", "run", *arguments, cwd=folder)


def saved(file):
    report = json.loads(file.read_text())
    jsonschema.validate(report, SCHEMA)
    assert report["total_bytes"] == sum(each["bytes"] for each in report["tree"]["children"])
    return report


def witnesses(findings):
    return [(each["code"], each["path"], *each["seen_by"].values()) for each in findings]


def test_each_finding_is_there_once_with_who_saw_it(tmp_path):
    assert run(tmp_path, "--report", "job.json", write(tmp_path, RANKS)).returncode == 1
    report = saved(tmp_path / "job.json")
    assert not report["ok"]
    assert witnesses(report["findings"]) == [
        ("lock", "read.database['guard']", ["rank 2"]),
        ("fork-shared-handle", "read.database", ["rank 0", "rank 1", "rank 2"]),
    ]
    assert sorted(each.name for each in tmp_path.iterdir()) == ["job.json", "job.py"]


def test_a_page_is_gathered_too_and_silence_reaches_every_rank(tmp_path):
    result = run(tmp_path, "--report", "job.html", "--silence", "fork-shared-handle", write(tmp_path, RANKS))
    page = (tmp_path / "job.html").read_text()
    assert "fork-shared-handle" not in result.stderr
    assert "error[lock]" in page
    assert "warning[fork-shared-handle]" not in page
    assert "seen by rank 2, " in page


def test_the_options_outlast_the_jobs_own_install(tmp_path):
    source = """
        import multiprocessing, sqlite3, shipscan
        def read(database, cache): pass
        def work():
            shipscan.install()
            assert shipscan._hooks.state.settings.verify
            held = [sqlite3.connect(":memory:") for _ in range(2)]
            multiprocessing.get_context("fork").Process(target=read, args=held).start()
        if __name__ == "__main__":
            multiprocessing.get_context("spawn").Process(target=work, name="loader").start()
    """
    run(tmp_path, "--verify", "--silence", "read.cache", "--report", "job.json", write(tmp_path, source))
    report = saved(tmp_path / "job.json")
    assert witnesses(report["findings"]) == [("fork-shared-handle", "read.database", ["loader"])]
    assert witnesses(report["silenced"]) == [("fork-shared-handle", "read.cache", ["loader"])]


def test_a_healthy_job_replaces_an_old_report(tmp_path):
    (tmp_path / "job.json").write_text("old")
    result = run(tmp_path, "--report", "job.json", write(tmp_path, "print('trained')"))
    assert (result.returncode, result.stdout, result.stderr) == (0, "trained\n", "")
    report = saved(tmp_path / "job.json")
    assert (report["ok"], report["findings"]) == (True, [])


def test_the_report_survives_a_change_of_folder_and_a_kill(tmp_path):
    source = """
        import multiprocessing, os, sqlite3
        os.remove("job.json")
        os.chdir("/")
        multiprocessing.get_context("fork").Process(target=id, args=[sqlite3.connect(":memory:")]).start()
        os.kill(os.getpid(), 9)
    """
    assert run(tmp_path, "--report", "job.json", write(tmp_path, source)).returncode == -signal.SIGKILL
    assert witnesses(saved(tmp_path / "job.json")["findings"]) == [
        ("fork-shared-handle", "id[0]", ["the main process"])
    ]


@pytest.mark.parametrize(
    ("option", "complaint"),
    [
        ("--report=job.txt", "must end in .html or .json"),
        ("--report=gone/job.json", "cannot write gone/job.json"),
        ("--silence=large-captures", "neither a code"),
    ],
)
def test_a_bad_option_ends_the_command_before_the_job_starts(tmp_path, option, complaint):
    result = run(tmp_path, option, write(tmp_path, "print('started')"))
    assert (result.returncode, result.stdout) == (2, "")
    assert complaint in result.stderr
