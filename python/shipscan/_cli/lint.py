"""`shipscan lint`. The command turns the JSON that this writes into the format that is asked for."""

from __future__ import annotations

import gc
import json
import os
import sys
import warnings
from pathlib import Path

from shipscan._cli.request import CLEAN, COULD_NOT_CHECK, ERRORS, refuse
from shipscan._lint.files import files_in
from shipscan._lint.report import report_of
from shipscan._lint.search import Search
from shipscan._lint.settings import CannotLint, Settings, settings_for
from shipscan._model import faults
from shipscan._model.classes import printable

_DEEPEST = 5000


def _files(paths: list[str], settings: Settings, problems: list[str]) -> list[str]:
    def on_error(error: OSError) -> None:
        problems.append(f"{error.filename}: cannot be read: {error.strerror}")

    found: list[str] = []
    for path in paths:
        if os.path.isdir(path):
            found += files_in(os.path.abspath(path), settings, on_error)
        elif not os.path.exists(path):
            raise CannotLint(f"there is no file or folder {path}")
        elif not settings.excludes(os.path.abspath(path)):
            found.append(os.path.abspath(path))
    if not found and all(map(os.path.isdir, paths)):
        raise CannotLint(problems[0] if problems else f"there is no Python file or notebook in {', '.join(paths)}")
    return list(dict.fromkeys(found))


def _lint(paths: list[str], start_method: str | None, report_to: str) -> int:
    folders = [os.path.abspath(path if os.path.isdir(path) else os.path.dirname(path)) for path in paths]
    settings, problems = settings_for(Path(os.path.commonpath(folders))), list[str]()
    tops = [*folders, os.getcwd(), str(settings.folder)]
    search = Search(_files(paths, settings, problems), tops, start_method or settings.start_method or "spawn")
    search.run()
    report = report_of(search, settings, " ".join(paths))
    problems += [*filter(None, (source.problem for source in search.sources)), *search.failures]
    for problem in problems:
        faults.say(f"shipscan: {printable(problem)}")
    Path(report_to).write_text(json.dumps(report), "utf-8")
    return COULD_NOT_CHECK if problems else CLEAN if report["ok"] else ERRORS


def lint(paths: list[str], start_method: str | None, report_to: str) -> int:
    gc.disable()  # It would go through the syntax trees again and again. The search collects when it drops them.
    sys.setrecursionlimit(_DEEPEST)
    warnings.simplefilter("ignore", SyntaxWarning)
    try:
        return _lint(paths, start_method, report_to)
    except (CannotLint, OSError) as error:  # Ends the process.
        refuse(printable(str(error)))
