"""The Python half of `shipscan run`, `check` and `lint`. Only the command starts it."""

from __future__ import annotations

import os
import sys
from typing import NoReturn

from shipscan._cli.check import Checker
from shipscan._cli.request import Request, read, refuse
from shipscan._cli.run import run
from shipscan._hooks import state
from shipscan._imports import importing
from shipscan._model.table import table
from shipscan._platform import system


def serve(request: Request) -> NoReturn:
    if request.command == "lint":
        with importing():
            from shipscan._cli.lint import lint
        sys.exit(lint(request.operands, request.start_method, request.report))
    if missing := [folder for folder in request.user_folders if not os.path.exists(folder)]:
        refuse(f"--user-folder: there is no {missing[0]}")
    state.standing_folders = [os.path.abspath(folder) for folder in request.user_folders]
    if request.command == "run":
        run(request)
    if request.serializer not in (None, *table().serializers):
        refuse(f"--serializer: {request.serializer!r} is not one of {', '.join(table().serializers)}")
    if request.start_method in ("fork", "forkserver") and not system.can_fork:
        refuse(f"--start-method: {request.start_method} needs Linux or macOS")
    Checker(request.serializer, request.start_method, request.report).check(request.operands[0], request.operands[1:])


if __name__ == "__main__":
    serve(read(sys.argv[1:]))
