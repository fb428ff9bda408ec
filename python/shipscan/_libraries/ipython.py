"""IPython and Jupyter, which catch a cell's exception themselves."""

from __future__ import annotations

from typing import Any

from shipscan._hooks import patches, uncaught
from shipscan._model.rules import Library


def _after_cell(result: Any) -> None:
    uncaught.say(getattr(result, "error_in_exec", None))


def watch(shell: Any) -> None:
    if _after_cell not in shell.events.callbacks["post_run_cell"]:
        shell.events.register("post_run_cell", _after_cell)


def stop_watching(shell: Any) -> None:
    if _after_cell in shell.events.callbacks["post_run_cell"]:
        shell.events.unregister("post_run_cell", _after_cell)


def _attach(package: Any) -> None:
    if shell := package.get_ipython():
        watch(shell)
        patches.on_undo(lambda: stop_watching(shell))


LIBRARY = Library("IPython ipykernel ipykernel_launcher", hooks={"IPython": _attach})
