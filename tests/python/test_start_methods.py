"""`check --start-method`, against the same scripts really run where spawn is the default."""

import json
import os
import sys

import pytest
from jobs import python, write

HEAD = """\
import concurrent.futures, multiprocessing as mp, os, sys, threading
def work(*held):
    return 1
def process(context=mp, held=None):
    child = context.Process(target=work, args=(held,))
    child.start()
    child.join()
    assert child.exitcode == 0
def executor():
    with concurrent.futures.ProcessPoolExecutor(1) as pool:
        pool.submit(work).result()
"""
GUARD = "if __name__ == '__main__':\n    "
LOCK = "held=threading.Lock()"
FIRST_LINE = HEAD.count("\n") + 1

# What multiprocessing does on macOS as it is imported.
AS_ON_A_MAC = """
    import multiprocessing.context as context
    context._default_context._default_context = context._concrete_contexts[{!r}]
"""

# Each script with the codes that it earns under spawn.
SCRIPTS = {
    "process()": ["no-main-guard"],
    "executor()": ["no-main-guard"],
    "mp.Manager().dict()": ["no-main-guard"],
    "if __name__ in ('__main__', '__mp_main__'):\n    process()": ["no-main-guard"],
    "if mp.parent_process() is None:\n    process()": ["no-main-guard"],
    GUARD + "pass\nprocess()": ["no-main-guard"],
    f"process({LOCK})": ["no-main-guard", "lock"],
    GUARD + f"process({LOCK})": ["lock"],
    GUARD + "process()": [],
    GUARD + "with mp.Manager() as manager:\n        process(held=manager.dict())": [],
    "if __name__ != '__main__':\n    pass\nelse:\n    executor()": [],
    "__name__ == '__main__' and process()": [],
    "match __name__:\n    case '__main__':\n        process()": [],
    "is_main = __name__ == '__main__'\nif is_main:\n    process()": [],
    "def main():\n    if __name__ != '__main__':\n        return\n    process()\nmain()": [],
    "if mp.current_process().name == 'MainProcess':\n    process()": [],
    "pool = concurrent.futures.ProcessPoolExecutor(1)\n" + GUARD + "pool.submit(work).result()": [],
    f"mp.set_start_method('fork')\nprocess({LOCK})": [],
    f"process(mp.get_context('fork'), {LOCK})": [],
    GUARD + "assert mp.get_start_method(allow_none=True) is None\n    mp.set_start_method('spawn')\n    process()": [],
}


def check(folder, *options):
    result = python("-m", "shipscan", "check", "--format=json", *options, "job.py", cwd=folder)
    assert result.stderr == ""
    report = json.loads(result.stdout)
    assert result.returncode == (not report["ok"])
    return report


def errors(report):
    return [each["code"] for each in report["findings"] if each["severity"] == "error"]


def really_run(folder, method):
    (folder / "site").mkdir()
    write(folder, AS_ON_A_MAC.format(method), "site/sitecustomize.py")
    path = os.pathsep.join(filter(None, [str(folder / "site"), os.environ.get("PYTHONPATH")]))
    return python("job.py", cwd=folder, env={"PYTHONPATH": path})


@pytest.mark.parametrize(
    ("method", "script"),
    [*(("spawn", each) for each in SCRIPTS), ("forkserver", "process()"), ("forkserver", GUARD + "process()")],
)
def test_it_finds_an_error_just_where_the_real_run_fails(tmp_path, method, script):
    write(tmp_path, HEAD + script)
    codes, real = errors(check(tmp_path, f"--start-method={method}")), really_run(tmp_path, method)
    assert (codes, bool(codes)) == (SCRIPTS[script], real.returncode != 0), real.stderr
    if codes == ["no-main-guard"]:
        assert "bootstrapping phase" in real.stderr


@pytest.mark.parametrize("task", ["pool.apply(work)", "pass"])
def test_a_pool_starts_its_workers_as_it_is_made(tmp_path, task):
    write(tmp_path, HEAD + "pool = mp.Pool(1)\n" + GUARD + task)
    [found] = check(tmp_path, "--start-method=spawn")["findings"]
    assert (found["code"], found["location"]["line"]) == ("no-main-guard", FIRST_LINE)

    # A real pool replaces its failed workers for ever, so the run ends with the first.
    write(tmp_path, HEAD + "pool = mp.Pool(1)\n" + GUARD + "mp.connection.wait([pool._pool[0].sentinel], 60)")
    assert "bootstrapping phase" in really_run(tmp_path, "spawn").stderr


def test_the_finding_is_at_the_scripts_line_when_an_import_starts_the_workers(tmp_path):
    write(tmp_path, HEAD + "process(mp.get_context('spawn'))", "helper.py")
    write(tmp_path, "import os\nimport helper")
    [found] = check(tmp_path)["findings"]
    assert (found["code"], found["location"]["source"]) == ("no-main-guard", "import helper")


@pytest.mark.skipif(sys.version_info >= (3, 14), reason="fork is not the default")
@pytest.mark.parametrize(
    ("script", "is_default"),
    [
        ("process()", True),
        ("mp.Pool(1).apply(work)", True),
        ("executor()", True),
        ("mp.set_start_method('fork')\nprocess()", False),
        ("mp.get_context('fork').Pool(1).apply(work)", False),
    ],
)
def test_only_a_fork_by_default_points_to_the_option(tmp_path, script, is_default):
    result = python("-m", "shipscan", "check", write(tmp_path, HEAD + script), cwd=tmp_path)
    assert (result.returncode, result.stdout.splitlines()[1].endswith("with start method fork")) == (0, True)
    assert ("`--start-method spawn` checks it for macOS and Windows" in result.stdout) == is_default
