"""Each subcommand, with spawned workers."""

import json
import os
import pickle
import shutil
import subprocess
import sys
import textwrap
import time
import zlib
from pathlib import Path
from urllib.parse import quote

import pytest
import shipscan

SHIPSCAN = shutil.which("shipscan", path=os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]]))
SCRIPT = "tâche Ж 数.py"
JOB = """
    import multiprocessing, sys, threading

    class Dataset:
        def __init__(self, guard):
            self.verrou_é = threading.Lock()
            if not guard:
                self.verrou_é = None

    if __name__ == "__main__":
        dataset = Dataset("--lock" in sys.argv)
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            print(pool.apply(bool, (dataset,)))
"""


def command(*arguments, status=0, start=(SHIPSCAN,)):
    environment = {**os.environ, "PYTHONIOENCODING": "utf-8"}
    words = [*start, *map(str, arguments)]
    result = subprocess.run(words, capture_output=True, encoding="utf-8", env=environment, timeout=600, check=False)
    assert result.returncode == status, result.stdout + result.stderr
    return result


def write(source, name=SCRIPT):
    Path(name).write_text(textwrap.dedent(source), "utf-8")
    return name


def found(text):
    return [f"{each['code']} {each['path']}" for each in json.loads(text)["findings"]]


def test_both_ways_to_start_it_give_the_version():
    for start in ([SHIPSCAN], [sys.executable, "-m", "shipscan"]):
        assert command("--version", start=start).stdout == f"shipscan {shipscan.__version__}\n"


def test_run_explains_a_failing_pool_and_is_silent_on_a_healthy_one():
    said = command("run", write(JOB), "--lock", status=1).stderr
    assert "cannot pickle '_thread.lock'" in said
    assert "error[lock]" in said
    assert f"--> {SCRIPT}:6" in said
    assert "self.verrou_é = threading.Lock()" in said
    healthy = command("run", SCRIPT)
    assert (healthy.stdout, healthy.stderr) == ("True\n", "")


def test_run_passes_on_arguments_and_the_status():
    words = ["", "a b", 'say "so"', "ends\\", 'a\\"b', "é Ж 数", "*", "%PATH%", "--", "x=y"]
    write("import json, sys; print(json.dumps(sys.argv[1:])); sys.exit(7)")
    assert json.loads(command("run", SCRIPT, *words, status=7).stdout) == words


def test_killing_the_command_kills_the_job():
    write("import time; print('started', flush=True); time.sleep(300)")
    with subprocess.Popen([SHIPSCAN, "run", SCRIPT], stdout=subprocess.PIPE, text=True) as job:
        assert job.stdout.readline() == "started\n"
        job.kill()
        start = time.monotonic()
        job.stdout.read()  # It ends only when the job has let go of the pipe.
    assert time.monotonic() - start < 200


def test_run_gathers_a_report_from_the_parent_and_its_workers(folder):
    source = """
        import contextlib, multiprocessing, threading
        SPAWN = multiprocessing.get_context("spawn")
        def use(guard): pass
        def fail():
            with contextlib.suppress(TypeError):
                SPAWN.Process(target=use, args=[threading.Lock()]).start()
        if __name__ == "__main__":
            workers = [SPAWN.Process(target=fail, name=name) for name in "ab"]
            for each in workers:
                each.start()
            fail()
            for each in workers:
                each.join()
    """
    command("run", "--report", "résumé Ж.json", write(source))
    [finding] = json.loads((folder / "résumé Ж.json").read_text("utf-8"))["findings"]
    assert (finding["path"], *map(sorted, finding["seen_by"].values())) == ("use.guard", ["a", "b", "the main process"])
    assert {each.name for each in folder.iterdir()} == {"résumé Ж.json", SCRIPT}


def test_run_compares_spawned_workers_with_their_parent():
    source = """
        import multiprocessing
        RATE = 1
        def scale(x):
            return x * RATE
        if __name__ == "__main__":
            RATE = 2
            with multiprocessing.get_context("spawn").Pool(2) as pool:
                print(pool.map(scale, range(4)))
    """
    result = command("run", write(source))
    assert (result.stdout, result.stderr.count("warning[global-changed]")) == ("[0, 1, 2, 3]\n", 1)


def test_check_takes_a_script_and_a_name_by_their_whole_path(folder):
    script = folder / write(JOB)
    text = command("check", script, "--lock", status=1).stdout
    assert f"at {SCRIPT}:13, with start method spawn" in text
    assert found(command("check", "-f", "json", f"{script}:dataset", "--lock", status=1).stdout) == [
        "lock dataset.verrou_é"
    ]
    assert command("check", "--python", sys.executable, SCRIPT).stdout.startswith("shippable")
    assert "gone.py: No such file" in command("check", folder / "gone.py", status=2).stderr


def test_lint_reads_a_folder_and_names_its_files_in_sarif(folder):
    source = """
        import multiprocessing, threading
        def use(guard): pass
        if __name__ == "__main__":
            multiprocessing.Process(target=use, args=(threading.Lock(),)).start()
    """
    (folder / "src").mkdir()
    write(source, f"src/{SCRIPT}")

    def uri():
        [result] = json.loads(command("lint", "-f", "sarif", folder, status=1).stdout)["runs"][0]["results"]
        return result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]

    assert uri() == quote(f"src/{SCRIPT}")
    os.chdir(os.environ["TMPDIR"])
    assert uri() == (folder / "src" / SCRIPT).as_uri()


def test_size_and_diff_read_files_and_folders(folder):
    (folder / "modèle Ж").mkdir()
    old, new = folder / "modèle Ж/old 数.pkl", folder / "modèle Ж/new.pkl"
    old.write_bytes(pickle.dumps({"poids": b"\r\n\x1a" * 1000}))
    new.write_bytes(pickle.dumps({"poids": b"\r\n\x1a" * 9000}))
    os.link(new, new.with_name("again.pkl"))
    Path("packed.z").write_bytes(zlib.compress(new.read_bytes()))

    def size(path):
        return json.loads(command("size", "-f", "json", path).stdout)

    assert size(old)["total_bytes"] == old.stat().st_size
    assert size("packed.z")["tree"]["children"][0]["name"] == size(new)["tree"]["children"][0]["name"]
    assert size(old.parent)["total_bytes"] == old.stat().st_size + new.stat().st_size  # A file's two names count once.
    command("size", old, "-o", "base Ж.json")
    assert "poids" in command("diff", "base Ж.json", new, "--max-growth=10%", status=1).stdout
    assert "would overwrite" in command("size", old, "-o", old, status=2).stderr
    assert command("size", "gone/Ж.pt", status=2).stderr == "shipscan: gone/Ж.pt: no such file or folder\n"


@pytest.mark.parametrize("head", [b"MZ\x90\0", b"\xcf\xfa\xed\xfe"])
def test_a_program_for_windows_or_macos_is_refused_in_one_line(head):
    Path("trainer").write_bytes(head)
    [line] = command("check", "trainer", status=2).stderr.splitlines()
    assert line.endswith("checking C++ needs Linux")


@pytest.mark.skipif(sys.platform == "linux", reason="they work there")
def test_what_needs_linux_says_so_in_one_line():
    Path("trainer").write_bytes(b"\x7fELF")
    for words in (["doctor"], ["check", "trainer"]):
        [line] = command(*words, status=2).stderr.splitlines()
        assert "needs Linux" in line


@pytest.mark.skipif(hasattr(os, "fork"), reason="it works there")
def test_a_check_for_forked_workers_needs_fork():
    [line] = command("check", "--start-method=fork", write(JOB), status=2).stderr.splitlines()
    assert line.endswith("fork needs Linux or macOS")
