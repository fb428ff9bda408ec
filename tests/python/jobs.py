"""Whole programs, run as a user runs them."""

import os
import subprocess
import sys
import textwrap

# What each script may use. `said` collects the hooks' warnings.
PRELUDE = f"ORACLE = {os.path.join(os.path.dirname(__file__), 'oracle.py')!r}"
PRELUDE += """
import os, sys, threading, warnings
import shipscan

said = []
def listen():
    warnings.simplefilter("always", shipscan.ShipscanWarning)
    shown = warnings.showwarning
    warnings.showwarning = lambda warning, category, file, line, *rest: (
        said.append((warning, line)) if category is shipscan.ShipscanWarning else shown(warning, category, file, line)
    )
def brief(report):
    return [f"{f.code} {f.path}" for f in report.findings]
def heard():
    found = [each for warning, _ in said for each in (brief(warning.report) if warning.report else [str(warning)])]
    said.clear()
    return found
def failure(action):
    try:
        action()
    except Exception as error:
        if isinstance(error, shipscan.NotShippable):
            return "refused", brief(error.report)
        assert str(error.shipscan_report) in error.__notes__[-1]
        if sys.version_info < (3, 11) and not error.shipscan_report.ok:  # It shows no notes, so it is also warned.
            said[:] = [each for each in said if each[0].report.ok]
        return type(error).__name__, brief(error.shipscan_report)
def scan(*args, **options):
    import runpy
    return runpy.run_path(ORACLE)["scan"](*args, **options)
def hooked(*_):
    return "shipscan._hooks.state" in sys.modules and sys.modules["shipscan._hooks.state"].settings is not None
"""


def python(*arguments, cwd=None, env=None, prefix=()):
    return subprocess.run(
        [*prefix, sys.executable, *map(str, arguments)],
        cwd=cwd,
        env={**os.environ, **(env or {})},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=600,
        check=False,
    )


def write(folder, source, name="job.py"):
    (folder / name).write_text(textwrap.dedent(source))
    return name


def passes(folder, source, quiet=True, **options):
    """Runs a script that makes its own assertions, after the prelude. It must reach its end."""
    result = python(write(folder, PRELUDE + textwrap.dedent(source) + "\nprint('end')"), cwd=folder, **options)
    assert (result.returncode, result.stdout.split()[-1:]) == (0, ["end"]), result.stdout + result.stderr
    assert not quiet or result.stderr == "", result.stderr
    return result


# For scripts whose workers warn too. `expect` checks what all processes have said since its last call.
EVERYWHERE = """
import multiprocessing, pathlib, random, time
FORK, SPAWN, SAID = multiprocessing.get_context("fork"), multiprocessing.get_context("spawn"), os.path.abspath("said")
def note(warning, category, *_):
    findings = warning.report.findings if getattr(warning, "report", None) else ()
    lines = [f"{f.code} {f.path}" + (f" | {f.location.source.strip()}" if f.location else "") for f in findings]
    with open(SAID, "a") as file:
        file.writelines(each + "\\n" for each in lines or [str(warning)] * (category is shipscan.ShipscanWarning))
warnings.showwarning = note
warnings.simplefilter("always", shipscan.ShipscanWarning)
shipscan.install()
def expect(*lines):
    with open(SAID, "a+") as file:
        file.seek(0)
        found = sorted(file.read().splitlines())
        file.truncate(0)
    assert found == sorted(lines), found
"""


def workers_pass(folder, source, **options):
    return passes(folder, EVERYWHERE + textwrap.dedent(source), **options)
