"""The post-mortem on request: by a call, as an extension of IPython, and as a plug-in of pytest."""

from __future__ import annotations

import sys
from typing import Any

from shipscan._imports import importing
from shipscan._inspect import calling_module
from shipscan._report import NotShippable, Report


def why(error: BaseException | None = None) -> Report | None:
    """Says which member made a dump or a `deepcopy` fail. It needs no `install()`.

    The object is taken from the traceback and inspected as it is now, with the serializer that failed. The report has
    the one finding that accounts for the error.

    Args:
        error: By default the one that is being handled, or else the last one that ended a command or a cell.

    Returns:
        None if the error did not come from a serializer, or if its object cannot be found.
    """
    error = (sys.exc_info()[1] or getattr(sys, "last_value", None)) if error is None else error
    if error is None:
        return None
    if not isinstance(error, BaseException):
        raise TypeError(f"why() takes an exception, not a {type(error).__name__}")
    if isinstance(error, NotShippable):
        return error.report
    with importing():
        from shipscan._hooks.uncaught import verdict_on
    verdict = verdict_on(error, calling_module())
    return verdict.report if verdict else vars(error).get("shipscan_report")


def load_ipython_extension(shell: Any) -> None:
    """Called by `%load_ext shipscan`."""
    with importing():
        from shipscan._libraries.ipython import watch
    watch(shell)


def unload_ipython_extension(shell: Any) -> None:
    with importing():
        from shipscan._libraries.ipython import stop_watching
    stop_watching(shell)


def pytest_configure(config: Any) -> None:
    """Called by `pytest -p shipscan`."""
    with importing():
        from shipscan._libraries.pytest import plug_in
    config.pluginmanager.register(plug_in())
