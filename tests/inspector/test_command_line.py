"""Help, usage errors, output, and the commands that read no file. These also run on what pip installs."""

import json
import os
import pickle
import pty
import re
import resource
import shutil
import subprocess
import sys

import pytest
from command import ROOT, SHIPSCAN, as_json, brief, complaint, finding, report, save, shipscan

COMMANDS = ["check", "lint", "run", "size", "diff", "doctor", "explain"]


def test_the_version_is_the_projects():
    [version] = re.findall(r"project\(shipscan VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())
    assert shipscan("--version").stdout == f"shipscan {version}\n"
    assert subprocess.getoutput(f"'{sys.executable}' -c 'import shipscan; print(shipscan.__version__)'") == version


@pytest.mark.parametrize("words", [[], ["--version"], ["check", "--help"], ["explain", "lock"], ["size", "missing.pt"]])
def test_python_dash_m_is_the_same_command(words):
    module = subprocess.run([sys.executable, "-m", "shipscan", *words], capture_output=True, text=True, check=False)
    command = shipscan(*words, status=module.returncode)
    assert (module.stdout, module.stderr) == (command.stdout, command.stderr)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_that_fits_a_terminal(command):
    assert f"\n  {command} " in shipscan("--help").stdout
    text = shipscan(command, "--help").stdout
    assert text.startswith(f"usage: shipscan {command} ")
    assert text == shipscan("help", command).stdout
    assert max(map(len, text.splitlines())) <= 100


def test_the_help_warns_that_a_script_runs():
    assert "top-level code runs" in shipscan("check", "-h").stdout.lower()


def test_no_command_is_a_usage_error():
    assert shipscan(status=2).stderr.startswith("usage: ")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("sise x", "'sise' is not a command"),
        ("size", "needs one file"),
        ("size a b", "needs one file"),
        ("diff a", "needs two"),
        ("run", "needs a script"),
        ("check", "needs a program"),
        ("size x --bogus", "has no option --bogus"),
        ("size x --type T", "has no option --type"),
        ("size x --top", "--top needs a value"),
        ("size x --top -1", "not a whole number"),
        ("size x --format xml", "'xml' is not one of"),
        ("size x --max-bytes 1,5GB", "not a size"),
        ("size x --max-bytes -1", "not a size"),
        ("size x --max-bytes 10%", "not a size"),
        ("size x --silence tls-contxt", "neither a code"),
        ("diff a b --max-growth 0.1", "neither a share"),
        ("lint --start-method thread", "'thread' is not one of"),
        ("lint --max-bytes 1GB", "has no option --max-bytes"),
        ("check --start-method spawn /bin/sh", "--start-method is for Python"),
        ("run --mode loud x.py", "'loud' is not one of"),
        ("doctor --format html", "only text and json"),
        ("explain tls", "did you mean tls-context?"),
        ("size missing.pt", "missing.pt: no such file"),
        ("check missing.py --epochs 3", "missing.py: No such file"),
        ("check ./missing", "./missing: No such file"),
        ("check .", "is a folder"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(words, cause, tmp_path):
    assert cause in complaint(*words.split(), cwd=tmp_path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (b"!<arch>\n", "static library"),
        (b"#!/bin/sh\n# not python\n", "neither an ELF program nor a Python script"),
    ],
)
def test_check_says_what_a_file_is_instead(content, cause, tmp_path):
    (tmp_path / "trainer").write_bytes(content)
    assert cause in complaint("check", tmp_path / "trainer")


@pytest.mark.parametrize(
    ("limit", "size"), [("1500", 1500), ("2.3MB", 2_300_000), ("1 kb", 1000), ("2GiB", 2**31), ("1e3", 1000)]
)
def test_a_budget_holds_to_the_byte(limit, size, tmp_path):
    shipscan("size", save(tmp_path / "fits", report({"a": size})), "--max-bytes", limit)
    over = as_json("size", save(tmp_path / "over", report({"a": size + 1})), "--max-bytes", limit, status=1)
    assert brief(over["findings"]) == ["payload-too-large task"]


def test_findings_are_silenced_by_code_or_path_and_still_listed(tmp_path):
    source = {"file": "a.py", "line": 1, "source": "secret = 1"}
    found = [finding("socket", "m.v2.shards[3].link", location=source), finding("lock", "m.v2.guard")]
    saved = save(tmp_path / "r", report({"a": 1}, found, root="m.v2"))
    partly = as_json("size", saved, "--silence", "shards[*]", status=1)
    assert (brief(partly["findings"]), brief(partly["silenced"])) == (brief(found[1:]), brief(found[:1]))
    assert as_json("size", saved, "--silence", "shards", "--silence", "lock")["ok"]
    assert "secret" in shipscan("size", saved, status=1).stdout
    assert "secret" not in shipscan("size", saved, "--no-source", "-f", "json", status=1).stdout


def test_the_output_file_gives_the_format_and_errors_still_reach_the_log(tmp_path):
    saved = save(tmp_path / "r.json", report({"a": 1}, [finding("socket", "task.a")]))
    result = shipscan("size", saved, "-o", tmp_path / "out.sarif", status=1)
    assert json.loads((tmp_path / "out.sarif").read_text())["version"] == "2.1.0"
    assert (result.stdout, result.stderr.splitlines()[2]) == ("", "error[socket]: it cannot leave")
    assert "would overwrite" in complaint("size", saved, "-o", "r.json", cwd=tmp_path)
    assert "No space left" in complaint("size", saved, "-o", "/dev/full")
    assert "No such file" in complaint("size", saved, "-o", tmp_path / "missing" / "out")


def test_quiet_prints_only_errors_and_top_limits_the_rows(tmp_path):
    saved = save(tmp_path / "r", report({f"part{i}": 1000 + i for i in range(30)}))
    assert shipscan("size", saved, "--quiet").stdout == ""
    assert "error[" in shipscan("size", saved, "--quiet", "--max-bytes=1", status=1).stdout
    assert re.findall(r"task\.(\w+)", shipscan("size", saved, "--top=2").stdout) == ["part29", "part28"]


def on_a_terminal(*arguments, **variables):
    reader, writer = pty.openpty()
    environment = {"TERM": "xterm", **variables}
    with subprocess.Popen([SHIPSCAN, *map(str, arguments)], stdout=writer, stderr=writer, env=environment):
        os.close(writer)
        shown = b""
        try:
            while block := os.read(reader, 4096):
                shown += block
        except OSError:  # The other end is closed.
            pass
    os.close(reader)
    return shown.decode()


def test_only_a_terminal_gets_progress_and_colour(tmp_path):
    payload = tmp_path / "numbers.pkl"
    payload.write_bytes(pickle.dumps({"numbers": list(range(500_000))}))
    progress, _, result = on_a_terminal("size", payload).rpartition("\r\x1b[K")
    percents = [int(number) for number in re.findall(r"reading: (\d+)%", progress)]
    assert len(percents) > 2
    assert percents == sorted(set(percents))
    assert result.startswith("\x1b[1mnumbers")
    assert "\x1b[1m" not in on_a_terminal("size", payload, NO_COLOR="1")
    assert "\x1b" not in on_a_terminal("size", payload, TERM="dumb")
    piped = shipscan("size", payload)
    assert ("\x1b" in piped.stdout, piped.stderr) == (False, "")


def test_explain_knows_the_codes_that_the_manual_lists():
    rows = re.findall(r"^\| \[`([a-z-]+)`\S+ \| (error|warning) \|", (ROOT / "docs/codes.md").read_text(), re.MULTILINE)
    codes = as_json("explain")
    assert len(rows) > 20
    assert set(rows) == {(each["code"], each["severity"]) for each in codes}
    for spelling in ("tls-context", "TLS_CONTEXT", "error[tls-context]"):
        assert codes[0]["help"] in shipscan("explain", spelling).stdout


def test_doctor_gives_this_machines_own_figures():
    facts = as_json("doctor", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 512)))
    assert facts["shm"]["bytes"] == shutil.disk_usage("/dev/shm").total
    assert facts["memory"]["bytes"] == os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    assert (facts["descriptors"]["limit"], facts["descriptors"]["hard_limit"]) == (256, 512)
    assert "Too many open files" in facts["descriptors"]["warning"]
    assert facts["mpi"]["launcher"] == (shutil.which("mpirun") or shutil.which("mpiexec"))
    assert "no mpirun" in shipscan("doctor", env={"PATH": "/nowhere"}).stdout
