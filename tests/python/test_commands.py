"""`python -m shipscan run` and `check`, on scripts that need only the standard library."""

import json
import os
import signal
import subprocess
import sys

import pytest
from jobs import python, write

POOL = """
    import concurrent.futures, multiprocessing, pathlib, sys, threading
    guard = threading.Lock()
    def touch(*held):
        pathlib.Path("started").touch()
    def train():
        return guard
    def main():
        config = {"guard": guard if "bad" in sys.argv else None}
        print("setting up")
        try:
            LAUNCH
        except BaseException:
            touch()
        finally:
            touch()
    if __name__ == "__main__":
        main()
"""
LAUNCHES = [
    "multiprocessing.get_context('fork').Pool(2, touch).apply(touch, (config,))",
    "concurrent.futures.ProcessPoolExecutor(initializer=touch).submit(touch, config)",
    "multiprocessing.get_context('spawn').Process(target=touch, args=(config,)).start()",
]


def command(folder, *arguments, **options):
    return python("-m", "shipscan", *arguments, cwd=folder, **options)


def paths(result):
    return [finding["path"] for finding in json.loads(result.stdout)["findings"]]


def test_run_gives_the_script_what_python_would(tmp_path):
    (tmp_path / "src").mkdir()
    source = "import sys; print(__name__, __file__, __spec__, sys.argv, sys.path, sys.flags); sys.exit(7)"
    job = (write(tmp_path, source, "src/job.py"), "-m", "--help", "--", "--mode")
    plain, hooked = python(*job, cwd=tmp_path), command(tmp_path, "run", *job)
    assert (hooked.returncode, hooked.stdout, hooked.stderr) == (7, plain.stdout, "")


def test_run_passes_on_a_signal_and_takes_a_module_or_a_command(tmp_path):
    write(tmp_path, "import os, signal, sys; print(sys.argv[1:], flush=True); os.kill(os.getpid(), signal.SIGTERM)")
    result = command(tmp_path, "run", "-m", "job", "-x")
    assert (result.returncode, result.stdout) == (-signal.SIGTERM, "['-x']\n")
    assert command(tmp_path, "run", "sh", "-c", "exit 3").returncode == 3


def test_run_reaches_subprocesses_and_keeps_the_users_sitecustomize(tmp_path):
    (tmp_path / "site").mkdir()
    write(tmp_path, "print('customized')", "site/sitecustomize.py")
    write(tmp_path, POOL.replace("LAUNCH", "pass") + "        " + LAUNCHES[2].replace("config", "guard"))
    write(tmp_path, "import subprocess, sys; subprocess.run([sys.executable, 'job.py'])", "launcher.py")
    path = os.pathsep.join(filter(None, [str(tmp_path / "site"), os.environ.get("PYTHONPATH")]))
    result = command(
        tmp_path, "run", "--mode", "error", "launcher.py", env={"PYTHONPATH": path, "PYTHONUNBUFFERED": "1"}
    )
    assert result.stdout.count("customized") == 4  # The two halves of the command, the launcher and the job.
    assert "NotShippable: shipscan checked what goes to a new process" in result.stderr


@pytest.mark.parametrize("launch", LAUNCHES)
@pytest.mark.parametrize(("argument", "status", "found"), [("bad", 1, ["touch[0]['guard']"]), ("--good", 0, [])])
def test_check_stops_at_the_first_ship_point(tmp_path, launch, argument, status, found):
    result = command(tmp_path, "check", "--format", "json", write(tmp_path, POOL.replace("LAUNCH", launch)), argument)
    assert (result.returncode, paths(result), result.stderr) == (status, found, "setting up\n")
    assert not (tmp_path / "started").exists()


def test_check_inspects_a_name_with_the_rules_of_main(tmp_path):
    write(tmp_path, POOL.replace("LAUNCH", LAUNCHES[0]))
    write(tmp_path, POOL.replace("LAUNCH", "pass"), "ends.py")

    def check(*arguments):
        result = command(tmp_path, "check", "--format=json", *arguments)
        return result.returncode, json.loads(result.stdout)["serializer"], paths(result)

    assert check("job.py:config", "bad") == (1, "forking", ["config['guard']"])
    assert check("job.py:train") == (0, "forking", [])
    assert check("--serializer", "cloudpickle", "job.py:train") == (1, "cloudpickle", ["train.guard"])
    assert check("ends.py:train") == (1, "cloudpickle", ["train.guard"])
    assert check("ends:train") == (0, "cloudpickle", [])  # Imported, it travels by name.
    assert check("ends:guard") == (1, "cloudpickle", ["guard"])


def test_check_prints_text_or_writes_a_file_and_heeds_the_scripts_own_settings(tmp_path):
    write(tmp_path, POOL.replace("LAUNCH", LAUNCHES[2]))
    verdict, checked, *_ = command(tmp_path, "check", "job.py", "bad").stdout.splitlines()
    assert verdict.startswith("not shippable with forking: 1 error")
    assert checked == "checked: touch, for a new process at job.py:12, with start method spawn"
    write(tmp_path, POOL.replace("LAUNCH", f"import shipscan; shipscan.install(silence_codes=['lock']); {LAUNCHES[2]}"))
    result = command(tmp_path, "check", "--report-to", "out.json", "job.py", "bad")
    assert (result.returncode, result.stdout) == (0, "")
    assert len(json.loads((tmp_path / "out.json").read_text())["silenced"]) == 1


@pytest.mark.parametrize(
    ("source", "arguments", "complaint"),
    [
        ("", ["check"], "needs a program, a script"),
        ("", ["run"], "needs a script"),
        ("", ["run", "gone.py"], "no such script"),
        ("", ["check", "gone.py"], "No such file"),
        ("", ["check", "gone:train"], "no file or module named gone"),
        ("", ["check", "."], "is a folder"),
        ("pass", ["check", "job.py"], "without reaching a ship point"),
        ("pass", ["check", "job.py:train"], "has no train"),
        ("pass", ["check", "job.py:"], "a name must follow"),
        ("pass", ["check", "job.py:1"], "must end in a name"),
        ("pass", ["check", "--serializer=json", "job.py"], "is not one of"),
        ("pass", ["run", "--silence=large_capture", "job.py"], "spelt large-capture"),
        ("x = 1", ["check", "job.py:x.y"], "cannot find x.y"),
        ("x = 1", ["check", "--report-to", "gone/out.json", "job.py:x"], "cannot write"),
        ("\0", ["check", "job.py"], "not a Python script"),
        ("def", ["check", "job.py"], "failed before its first ship point"),
        ("raise SystemExit(3)", ["check", "job.py"], "sys.exit(3)"),
    ],
)
def test_what_cannot_be_checked_is_status_2_and_names_the_cause(tmp_path, source, arguments, complaint):
    write(tmp_path, source)
    result = command(tmp_path, *arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert complaint in result.stderr.splitlines()[-1]


@pytest.mark.parametrize("flags", [["-O", "-Xutf8", "-Werror"], ["-uO", "-X", "utf8", "-W", "error"]])
def test_the_script_gets_the_interpreter_and_its_flags(tmp_path, flags):
    write(tmp_path, "import sys; print(sys.executable, sys.flags, sys.warnoptions); train = 1")
    plain = python(*flags, "job.py", cwd=tmp_path).stdout
    assert python(*flags, "-m", "shipscan", "run", "job.py", cwd=tmp_path).stdout == plain
    assert python(*flags, "-m", "shipscan", "check", "job.py:train", cwd=tmp_path).stderr == plain


def test_options_may_follow_dash_m_and_a_module_may_have_arguments(tmp_path):
    write(tmp_path, "import sys; print(sys.argv[1:]); train = 1")
    assert command(tmp_path, "run", "-m", "--mode", "error", "job", "-x").stdout == "['-x']\n"
    assert command(tmp_path, "check", "job:train", "-x", "-o", "runs").stderr == "['-x', '-o', 'runs']\n"


def test_a_script_needs_no_extension(tmp_path):
    (tmp_path / "job").write_text("import sys; print(sys.argv[1:]); train = 1")
    result = command(tmp_path, "check", "./job:train", "-x")
    assert (result.returncode, result.stderr) == (0, "['-x']\n")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no /dev/stdin")
def test_a_script_may_come_through_a_pipe():
    words = [sys.executable, "-m", "shipscan", "check", "/dev/stdin:train", "-x"]
    source = "import sys; print(sys.argv[1:]); train = 1"
    result = subprocess.run(words, input=source, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr) == (0, "['-x']\n")
