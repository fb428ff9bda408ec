"""Switches the hooks on and off."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Literal

from shipscan._imports import importing
from shipscan._inspect import calling_module


def install(
    mode: Literal["warn", "error"] = "warn",
    *,
    max_bytes: float | None = None,
    warn_bytes: float | None = None,
    silence_codes: Iterable[str] = (),
    silence_paths: Iterable[str] = (),
    source_lines: bool = True,
    user_folders: Iterable[str | os.PathLike[str]] = (),
    verify: bool = False,
) -> None:
    """From now on, explains each dump that fails uncaught, and checks what the job's frameworks ship.

    It imports none of them, and also reaches the workers that they start later; call it before `ray.init()`. Calling
    it again replaces the settings.

    Args:
        mode: "warn": an exception from shipping gets the report as a note and as `shipscan_report`, and what is large
            or will fail at the receiver is one `ShipscanWarning` for each call site. "error": either is refused with
            `NotShippable`, before anything is sent.
        warn_bytes: A value of this size is large; by default where the framework warns, or 10 MB.
        verify: What is looked at is also really dumped, loaded and compared, in other processes. That starts an
            interpreter at each call site, and your loading code runs once more, with its side effects. A failure that
            only this finds is warned of, and never refused.
        max_bytes, silence_codes, silence_paths, source_lines, user_folders: As for `inspect`.

    Raises:
        ValueError: For an unknown mode, code or path pattern, or a negative size.
    """
    with importing():
        from shipscan import _hooks, _walker
        from shipscan._hooks.state import Settings
        from shipscan._model.options import folders, listed, options_of

    if mode not in ("warn", "error"):
        raise ValueError(f'mode must be "warn" or "error", but is {mode!r}')
    codes, paths = listed("silence_codes", silence_codes), listed("silence_paths", silence_paths)
    # An empty report makes a mistake in the options show here, and not in the middle of the job.
    options = options_of("", max_bytes, warn_bytes or 0, codes, paths, source_lines)
    _walker.record(_walker.Label("", "", False, ""), [], options, "")
    sizes = [None if size is None else float(size) for size in (max_bytes, warn_bytes)]
    own = folders("user_folders", user_folders)
    chosen = Settings(mode, sizes[0], sizes[1], codes, paths, bool(source_lines), own, calling_module())
    _hooks.start(chosen._replace(verify=bool(verify)))


def uninstall() -> None:
    """Undoes `install()`. Workers that are already running keep their hooks."""
    with importing():
        from shipscan import _hooks

    _hooks.stop()
