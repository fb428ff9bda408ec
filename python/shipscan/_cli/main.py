"""`python -m shipscan run` and `check`. The `shipscan` command starts these for Python programs."""

from __future__ import annotations

import argparse
import os
import re
import shutil
import sys
from typing import NoReturn

from shipscan._cli.check import Checker
from shipscan._hooks import children, job_report, state
from shipscan._imports import importing
from shipscan._model import faults
from shipscan._model.options import options_of
from shipscan._model.signals import ignoring
from shipscan._model.table import table
from shipscan._walker import Label, record

_RUN = """Runs a whole job under the hooks, as if each of its Python processes had called shipscan.install(), and passes
on its exit status. The job is a script, -m and a module, or a command such as torchrun."""
_CHECK = """Runs a script as __main__ up to its first ship point, stops there before any worker starts, and reports on
what would be shipped. The script's top-level code really runs, and so does a module's; what they print goes to stderr.
Exit status: 0 clean, 1 errors found, 2 could not check."""
_LINT = """Checks Python source, which is neither imported nor run, and prints the report as JSON. The `shipscan lint`
command has the other formats."""
_TARGET = """script.py; script.py:NAME, to inspect that name at the ship point, or when the script ends; or
module:object, to import it instead. What follows is the script's"""
_START_METHOD = "check as if this were the platform's default, as spawn is on macOS and Windows"
_SILENCE = "silence a code, or findings at or below a path; may be repeated"
_USER_FOLDER = "code in this folder is yours, even if it is installed; may be repeated"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m shipscan", description="Checks what a Python program ships.")
    commands = parser.add_subparsers(dest="command", required=True)
    run = commands.add_parser("run", help="run a job under the hooks", description=_RUN, allow_abbrev=False)
    run.usage = "%(prog)s [-h] [OPTIONS] (SCRIPT | -m MODULE | COMMAND) [ARGS...]"
    run.add_argument("--mode", choices=["warn", "error"], default="warn", help="error: refuse instead of warning")
    run.add_argument(
        "--verify", action="store_true", help="also load what is shipped, and compare it with the original"
    )
    run.add_argument("--report", metavar="FILE", help="gather every process's findings in this .html or .json file")
    run.add_argument("--silence", metavar="WHAT", action="append", default=[], help=_SILENCE)
    run.add_argument("-m", dest="module", action="store_true", help="the job is a module, as with python -m")
    run.add_argument("job", nargs=argparse.REMAINDER, help="the job and its arguments")
    check = commands.add_parser("check", help="check a script before launch", description=_CHECK, allow_abbrev=False)
    check.usage = "%(prog)s [-h] [OPTIONS] TARGET [ARGS...]"
    check.add_argument(
        "--serializer",
        choices=list(table().serializers),
        help="by default that of the ship point, or cloudpickle if there is none",
    )
    check.add_argument("--start-method", choices=["fork", "spawn", "forkserver"], help=_START_METHOD)
    check.add_argument("--format", choices=["text", "json"], default="text")
    check.add_argument("--report-to", metavar="FILE", help="write the JSON report there, and print none")
    check.add_argument("job", metavar="TARGET", nargs=argparse.REMAINDER, help=_TARGET)
    source = commands.add_parser("lint", help="check source without running it", description=_LINT, allow_abbrev=False)
    source.add_argument("--start-method", choices=["fork", "spawn", "forkserver"], help="assume this, not spawn")
    source.add_argument("--report-to", metavar="FILE", help="write the JSON report there, and print none")
    source.add_argument("paths", metavar="PATH", nargs="*", help="files, notebooks and folders (default: .)")
    for command in (run, check):
        command.add_argument("--user-folder", metavar="DIR", action="append", default=[], help=_USER_FOLDER)
    return parser


def _fail(message: str) -> NoReturn:
    faults.say(f"shipscan: {message}")
    sys.exit(2)


def _can_silence(codes: list[str], paths: list[str]) -> bool:
    with ignoring(ValueError):
        record(Label("", "", False, ""), [], options_of("", None, 0, codes, paths, False), "")
        return True
    return False


def _silenced(given: list[str]) -> dict[str, list[str]]:
    codes = [each for each in given if _can_silence([each], [])]
    paths = [each for each in given if each not in codes]
    for each in paths:
        if (
            re.fullmatch(r"[^.[]*-[^.[]*", each)
            or _can_silence([each.replace("_", "-")], [])
            or not _can_silence([], [each])
        ):
            _fail(f"--silence: {each!r} is neither a code that `shipscan explain` lists nor a path")
    return {"silence_codes": codes, "silence_paths": paths}


def _start_report(file: str, job: str) -> None:
    if not file.endswith((".html", ".json")):
        _fail(f"--report: {file} must end in .html or .json")
    try:
        job_report.start(file, os.path.basename(job))
    except OSError as error:  # Ends the process.
        _fail(f"--report: cannot write {file}: {error.strerror}")


def _run(job: list[str], options: argparse.Namespace) -> NoReturn:
    """This process becomes the job, so that its `__main__`, its signals and its exit status are its own."""
    state.handed_down[state.COMMAND] = {"verify": options.verify, **_silenced(options.silence)}
    own = sys.orig_argv[1 : len(sys.orig_argv) - len(sys.argv)]
    python = [sys.executable, *(flag for flag in own if re.fullmatch(r"-(u|B|OO?|[WX].+)", flag))]
    program = None if job[0].endswith(".py") else shutil.which(job[0])
    if options.module or (not program and os.path.exists(job[0])):
        command = [*python, *["-m"] * options.module, *job]
    elif program:
        command = [program, *job[1:]]
    else:
        _fail(f"cannot run {job[0]}: there is no such script or command")
    if options.report is not None:
        _start_report(options.report, job[0])
    state.settings = state.Settings(options.mode)
    try:
        os.execve(command[0], command, children.environment(os.environ))
    except OSError as error:  # Ends the process.
        _fail(f"cannot run {job[0]}: {error.strerror}")


def main() -> NoReturn:
    options = _parser().parse_args()
    if options.command == "lint":
        with importing():
            from shipscan._cli.lint import lint
        sys.exit(lint(options.paths, options.start_method, options.report_to))
    job = options.job[options.job[:1] == ["--"] :]
    if not job:
        _fail(f"{options.command} needs a script; see `{options.command} --help`")
    if missing := [folder for folder in options.user_folder if not os.path.exists(folder)]:
        _fail(f"--user-folder: there is no {missing[0]}")
    state.standing_folders = [os.path.abspath(folder) for folder in options.user_folder]
    if options.command == "run":
        _run(job, options)
    Checker(options.serializer, options.start_method, options.format, options.report_to).check(job[0], job[1:])
