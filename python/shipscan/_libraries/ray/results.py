"""The way back from a Ray task. Whatever goes wrong there, the worker puts it in a `RayTaskError`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from shipscan._hooks import uncaught
from shipscan._hooks.patches import patch
from shipscan._hooks.shipment import examine
from shipscan._libraries.multiprocessing.results import way_back
from shipscan._model import faults

_healthy: set[int] = set()
"""Classes of exceptions, by id."""


def _text_on(task: str, cause: BaseException) -> str:
    if (text := uncaught.text_on(cause)) or id(type(cause)) in _healthy:
        return text
    verdict = examine(way_back(task.rpartition(".")[2], cause, "ray"), None)
    if verdict.report.ok:
        _healthy.add(id(type(cause)))
    return "" if verdict.report.ok else verdict.text()


def _wrapping(original: Callable[..., Any], /, error: Any, *args: Any, **kwargs: Any) -> None:
    with faults.contained("explain a failed task"):
        # The driver makes it again when it loads it, with a cause that has no traceback.
        if (
            len(args) > 2
            and isinstance(args[2], Exception)
            and args[2].__traceback__
            and (text := _text_on(args[0], args[2]))
        ):
            args = (args[0], f"{args[1]}\n{text}", *args[2:])
    original(error, *args, **kwargs)


def attach(module: Any) -> None:
    patch(module.RayTaskError, "__init__", _wrapping)
