"""The package's entry points. What they need is imported at the first call, which keeps `import shipscan` quick."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

from shipscan._receiver import Receiver, validate
from shipscan._report import NotShippable, Report

if TYPE_CHECKING:
    from shipscan._walker import Options

_Folders = Iterable[str | os.PathLike[str]]
_ANY_RECEIVER = Receiver()


@functools.cache
def _package() -> Any:
    """With the modules that an inspection needs. An import statement would cost each call a microsecond."""
    import shipscan._examine

    return shipscan


def listed(name: str, values: Iterable[Any]) -> list[Any]:
    if type(values) is not tuple and isinstance(values, (str, os.PathLike)):
        raise TypeError(f"{name} takes a list, not a single value: write [{values!r}]")
    return list(values)


def _folders(name: str, values: _Folders) -> list[str]:
    return [] if values == () else [os.path.abspath(folder) for folder in listed(name, values)]


def _size(name: str, value: float) -> int:
    if not value >= 0:
        raise ValueError(f"{name} must be a number of bytes, but is {value}")
    return int(min(value, 2**64 - 1))


def options_of(
    name: str,
    max_bytes: float | None,
    warn_bytes: float,
    silence_codes: Iterable[str],
    silence_paths: Iterable[str],
    source_lines: bool,
    library_folders: _Folders = (),
    user_folders: _Folders = (),
) -> Options:
    options: Options = _package()._walker.Options(
        name,
        None if max_bytes is None else _size("max_bytes", max_bytes),
        _size("warn_bytes", warn_bytes),
        listed("silence_codes", silence_codes),
        listed("silence_paths", silence_paths),
        bool(source_lines),
        _folders("library_folders", library_folders),
        _folders("user_folders", user_folders),
    )
    return options


def inspect(
    obj: object,
    serializer: Literal["cloudpickle", "pickle", "forking", "ray", "dill"] = "cloudpickle",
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
        serializer: "forking" is what `multiprocessing` and a `DataLoader` use.
        protocol: The pickle protocol; by default the serializer's own.
        spawning: For "pickle" and "forking". True: the object goes to a process that is being spawned, which accepts
            `multiprocessing` locks and queues but knows only the importable part of `__main__`. False: it goes through
            a queue to a forked process that is already running, where the reverse holds.
        receiver: What is known of the process that gets the object: its GPUs, its start method, its shared memory.
            One that is being forked inherits the object, so no serializer is involved and there is no payload.
        verify: If the walk finds no error, also really dump in a child process and load in a fresh one.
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
    package = _package()
    chosen = package._serializers.choose(serializer, protocol, spawning)
    if not timeout > 0:
        raise ValueError(f"timeout must be a positive number of seconds, but is {timeout}")
    if receiver is None:
        receiver = _ANY_RECEIVER
    else:
        validate(receiver)
    options = options_of(
        name or package._names.root_name(obj),
        max_bytes,
        warn_bytes,
        silence_codes,
        silence_paths,
        source_lines,
        library_folders,
        user_folders,
    )
    report: Report = (
        package._examine.inherited(obj, receiver, options)
        if receiver.start_method == "fork" and spawning
        else package._examine.serialized(obj, chosen, receiver, options, timeout if verify else 0)
    )
    return report


def require(obj: object, serializer: Any = "cloudpickle", **options: Any) -> Report:
    """Like `inspect`, with the same arguments, but raises `NotShippable` if there is an error. It prints nothing."""
    report = inspect(obj, serializer, **options)
    if not report.ok:
        raise NotShippable(report)
    return report
