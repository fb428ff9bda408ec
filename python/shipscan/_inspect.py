"""The package's entry points. What they need is imported at the first call, which keeps `import shipscan` quick."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Iterable
from typing import Any, Literal

from shipscan._imports import importing
from shipscan._receiver import Receiver, validate
from shipscan._report import NotShippable, Report

_Folders = Iterable[str | os.PathLike[str]]
_ANY_RECEIVER = Receiver()


@functools.cache
def _package() -> Any:
    """With the modules that an inspection needs. `importing()` would cost each call several microseconds."""
    with importing():
        import shipscan._examine
        import shipscan._model.options
    return shipscan


def calling_module() -> str:
    frame: Any = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__package__") == "shipscan":
        frame = frame.f_back
    return str(frame.f_globals.get("__name__"))


def inspect(
    obj: object,
    serializer: Literal["cloudpickle", "pickle", "forking", "ray", "dill", "deepcopy"] = "cloudpickle",
    *,
    protocol: int | None = None,
    spawning: bool = True,
    receiver: Receiver | None = None,
    verify: bool = False,
    timeout: float = 60,
    name: str | None = None,
    max_bytes: float | None = None,
    warn_bytes: float = 10_000_000,
    silence_codes: Iterable[str] = (),
    silence_paths: Iterable[str] = (),
    source_lines: bool = True,
    library_folders: _Folders = (),
    user_folders: _Folders = (),
) -> Report:
    """Says whether `obj` would reach a worker, what is in the way, and where its bytes come from.

    No payload is built and the object is left as it is, except that its own `__getstate__` and `__reduce__` run, as
    they would under the serializer. Whatever is wrong with the object ends up in the report.

    Args:
        obj: Any object or function.
        serializer: "forking" is what `multiprocessing` and a `DataLoader` use; "deepcopy" is `copy.deepcopy`.
        protocol: The pickle protocol; by default the serializer's own.
        spawning: For "pickle" and "forking". True: the object goes to a process that is being spawned, which accepts
            `multiprocessing` locks and queues but knows only the importable part of `__main__`. False: it goes through
            a queue to a forked process that is already running, where the reverse holds.
        receiver: What is known of the process that gets the object: its GPUs, its start method, its shared memory.
            One that is being forked inherits the object, so no serializer is involved and there is no payload.
        verify: If the walk finds no error, also really dump in a child process, load in a fresh one, and compare
            the copy with the original.
        timeout: Seconds that `verify` may take, and again to locate a failure.
        name: The first name in every path; by default that of the function or class.
        max_bytes: A larger payload is an error.
        warn_bytes: A value of this size is a warning.
        silence_codes: Codes whose findings move to `Report.silenced`.
        silence_paths: Paths at or below which they do; `*` is any name and `[*]` any element.
        source_lines: Whether findings quote the line that captures a variable.
        library_folders: Folders whose code counts as a library's, where paths stop.
        user_folders: Folders whose code counts as yours, even if it is installed.

    Raises:
        ValueError: For an unknown serializer, protocol, code or path pattern, or an impossible receiver.
        ImportError: If the serializer is not installed.
    """
    model, examine = _package()._model, _package()._examine
    chosen = model.serializer.choose(serializer, protocol, spawning)
    if not timeout > 0:
        raise ValueError(f"timeout must be a positive number of seconds, but is {timeout}")
    if not chosen.leaves_the_process and receiver:
        raise ValueError(f"serializer={serializer!r} has no receiver")
    if receiver is None:
        receiver = _ANY_RECEIVER
    else:
        validate(receiver)
    folders = model.options.folders
    ownership = model.ownership.ownership_of(
        folders("user_folders", user_folders), folders("library_folders", library_folders), calling_module()
    )
    name = name or model.names.root_name(obj, ownership)
    options = model.options.options_of(name, max_bytes, warn_bytes, silence_codes, silence_paths, source_lines)
    report: Report = (
        examine.inherited(obj, receiver, ownership, options)
        if receiver.start_method == "fork" and spawning
        else examine.serialized(obj, chosen, receiver, ownership, options, timeout if verify else 0)
    )
    return report


def require(obj: object, serializer: Any = "cloudpickle", **options: Any) -> Report:
    """Like `inspect`, with the same arguments, but raises `NotShippable` if there is an error. It prints nothing."""
    report = inspect(obj, serializer, **options)
    if not report.ok:
        raise NotShippable(report)
    return report
