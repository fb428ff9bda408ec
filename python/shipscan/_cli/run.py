"""`shipscan run`: starts a job in which every Python has the hooks."""

from __future__ import annotations

import os
import re
import shutil
from typing import NoReturn

from shipscan._cli.interpreter import this_interpreter
from shipscan._cli.request import Request, refuse
from shipscan._hooks import children, job_report, state
from shipscan._platform import system


def _start_report(file: str, job: str) -> None:
    if not file.endswith((".html", ".json")):
        refuse(f"--report: {file} must end in .html or .json")
    try:
        job_report.start(file, os.path.basename(job))
    except OSError as error:  # Ends the process.
        refuse(f"--report: cannot write {file}: {error.strerror}")


def _command_for(job: list[str], is_module: bool) -> list[str]:
    python = [
        word for word in this_interpreter() if not re.fullmatch(r"-[bBOPsu]*[EI].*", word)
    ]  # The hooks need PYTHONPATH.
    program = None if job[0].endswith(".py") else shutil.which(job[0])
    if is_module or (not program and os.path.exists(job[0])):
        return [*python, *["-m"] * is_module, *job]
    return [program, *job[1:]] if program else refuse(f"cannot run {job[0]}: there is no such script or command")


def run(request: Request) -> NoReturn:
    """This process becomes the job, so that its `__main__`, its signals and its exit status are its own."""
    job = request.operands
    command = _command_for(job, bool(request.is_module))
    state.handed_down[state.COMMAND] = {
        "verify": bool(request.verify),
        "silence_codes": request.silence_codes,
        "silence_paths": request.silence_paths,
    }
    if request.report:
        _start_report(request.report, job[0])
    state.settings = state.Settings(request.mode)
    try:
        system.become(command, children.environment(os.environ))
    except OSError as error:  # Ends the process.
        refuse(f"cannot run {job[0]}: {error.strerror}")
