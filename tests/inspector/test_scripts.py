"""`check` and `run` on Python programs: what the command adds to the package. These also run on what pip installs."""

import json
import signal
import subprocess
import sys
import textwrap
import venv

import pytest
from command import SHIPSCAN, as_json, brief, complaint, shipscan

JOB = """
    import sys, threading
    from concurrent.futures import ProcessPoolExecutor

    class Dataset:
        def __init__(self):
            self.rows = bytes(5000)
            self.guard = threading.Lock() if "--lock" in sys.argv else None

    dataset = Dataset()
    if __name__ == "__main__":
        print("arguments:", sys.argv[1:])
        with ProcessPoolExecutor(1) as pool:
            pool.submit(id, dataset).result()
        open("finished", "w").close()
"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "scratch"))
    return lambda source: (tmp_path / "job.py").write_text(textwrap.dedent(source))


def test_a_script_keeps_its_arguments_and_its_prints_stay_out_of_the_report(write, tmp_path):
    write(JOB)
    result = shipscan("check", "-f", "json", "job.py", "--lock", "--format", "png", "-h", status=1)
    [found] = json.loads(result.stdout)["findings"]
    assert (found["code"], found["path"].rpartition(".")[2]) == ("lock", "guard")
    assert "arguments: ['--lock', '--format', 'png', '-h']" in result.stderr
    assert "note: --format goes to the script" in result.stderr
    assert not (tmp_path / "finished").exists()
    assert list((tmp_path / "scratch").glob("shipscan*")) == []


def test_the_options_hold_for_scripts_names_and_modules(write):
    write(JOB)
    assert shipscan("check", "job.py").stdout.startswith("shippable with forking")
    assert shipscan("check", "--quiet", "--silence=lock", "job.py", "--lock").stdout == ""
    assert brief(as_json("check", "--max-bytes=5kB", "job.py:dataset", status=1)["findings"]) == [
        "payload-too-large dataset"
    ]
    assert as_json("check", "job:dataset", "--serializer", "pickle")["serializer"] == "pickle"
    assert "are for C++" in complaint("check", "--type=Dataset", "job.py")


def test_it_says_what_it_checked_and_where_when_all_is_well(write, tmp_path):
    write(JOB)
    forked = shipscan("check", "--start-method=fork", "job.py").stdout
    assert forked.splitlines()[1] == "checked: id, for an executor's workers at job.py:14, with start method fork"
    assert "macOS" not in forked
    assert shipscan("check", "job:dataset").stdout.splitlines()[1] == "checked: dataset, at no ship point"

    shipscan("check", "--start-method=spawn", "-o", "saved.json", "job.py")
    saved = json.loads((tmp_path / "saved.json").read_text())
    assert saved["checked"] == {
        "destination": "an executor's workers",
        "file": str(tmp_path / "job.py"),
        "line": 14,
        "start_method": "spawn",
        "by_default": False,
    }
    assert as_json("size", "saved.json") == saved


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("raise ValueError('no data')", "ValueError: no data"),
        ("import os; os._exit(0)", "Python ended with status 0 before anything was checked"),
        ("import os; os.kill(os.getpid(), 9)", "Python was ended by signal 9"),
    ],
)
def test_a_script_that_dies_has_not_been_checked(write, source, cause):
    write(source)
    result = shipscan("check", "job.py", status=2)
    assert (result.stdout, cause in result.stderr) == ("", True)


def test_an_interpreter_without_the_package_is_named(write, tmp_path, monkeypatch):
    write(JOB)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    venv.create(tmp_path / "bare", symlinks=True)
    for command in ("check", "lint", "run"):
        assert "bare/bin/python cannot import shipscan" in complaint(command, "--python=bare/bin/python", "job.py")
    assert "there is no program" in complaint("run", "--python=python0", "job.py")


def test_stopping_the_command_stops_the_script(write, tmp_path):
    write("import os, signal; print(os.getpid(), flush=True); signal.pause()")
    with subprocess.Popen([SHIPSCAN, "check", "job.py"], stderr=subprocess.PIPE, text=True) as command:
        assert command.stderr.readline().strip().isdigit()
        command.terminate()
        command.stderr.read()  # It ends only when the script has let go of the pipe too.
    assert command.returncode == 128 + signal.SIGTERM
    assert list((tmp_path / "scratch").glob("shipscan*")) == []


def test_killing_the_command_kills_the_script(write):
    write("import time; print('started', flush=True); time.sleep(20); print('survived')")
    with subprocess.Popen([SHIPSCAN, "check", "job.py"], stderr=subprocess.PIPE, text=True) as command:
        assert command.stderr.readline() == "started\n"
        command.kill()
        assert command.stderr.read() == ""


def test_the_script_gets_the_signals_that_are_its_own(write):
    write(
        "import signal; signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1]); print('started', flush=True);"
        "number = signal.sigtimedwait([signal.SIGUSR1], 20).si_signo"
    )
    with subprocess.Popen([SHIPSCAN, "check", "-q", "job.py:number"], stderr=subprocess.PIPE, text=True) as command:
        assert command.stderr.readline() == "started\n"
        command.send_signal(signal.SIGUSR1)
    assert command.returncode == 0


def test_an_interpreter_that_cannot_start(write, tmp_path):
    write(JOB)
    (tmp_path / "broken").write_text("#!/missing/python\n")
    (tmp_path / "broken").chmod(0o755)
    assert "cannot start ./broken: No such file" in complaint("check", "--python=./broken", "job.py")


def test_check_needs_no_tmpdir(write, tmp_path, monkeypatch):
    write("train = 1")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "missing"))
    shipscan("check", "job.py:train")


def test_run_explains_a_failure_and_passes_on_the_status(write, tmp_path):
    write(JOB)
    assert "error[lock]" in shipscan("run", "job.py", "--lock", status=1).stderr
    assert "NotShippable" in shipscan("run", "--mode", "error", "-m", "job", "--lock", status=1).stderr
    healthy = shipscan("run", "job.py", "--help")
    assert (healthy.stdout, healthy.stderr) == ("arguments: ['--help']\n", "")
    assert (tmp_path / "finished").exists()
    write("import sys; print(sys.prefix); sys.exit(7)")
    assert shipscan("run", "job.py", status=7).stdout == f"{sys.prefix}\n"


def test_a_script_is_checked_with_stderr_closed(write):
    write(JOB)
    result = subprocess.run(["sh", "-c", '"$0" check -f json job.py 2>&-', SHIPSCAN], capture_output=True, check=True)
    assert json.loads(result.stdout)["ok"]
