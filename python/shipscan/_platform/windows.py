"""Windows, which has no fork, cannot replace a process, and cannot replace a file that is open."""

from __future__ import annotations

import contextlib
import ctypes
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from ctypes import wintypes
from typing import IO, NoReturn

from shipscan._platform.base import System

assert sys.platform == "win32"

import msvcrt  # noqa: E402

_GENERIC_READ, _APPEND_DATA_AND_READ_ATTRIBUTES, _SHARE_ALL, _OPEN_EXISTING = 0x8000_0000, 0x84, 7, 3
_EXTENDED_LIMITS, _KILL_ON_CLOSE, _SILENT_BREAKAWAY = 9, 0x2000, 0x1000

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateFileW.restype = _kernel.CreateJobObjectW.restype = wintypes.HANDLE


class _JobLimits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION."""

    _fields_ = (("times", ctypes.c_int64 * 2), ("flags", wintypes.DWORD), ("others", ctypes.c_uint64 * 15))


def _end_with_this_process(process: int) -> None:
    """What that process starts is left alone, as on other systems."""
    job, limits = (
        wintypes.HANDLE(_kernel.CreateJobObjectW(None, None)),
        _JobLimits(flags=_KILL_ON_CLOSE | _SILENT_BREAKAWAY),
    )
    _kernel.SetInformationJobObject(job, _EXTENDED_LIMITS, ctypes.byref(limits), ctypes.sizeof(limits))
    _kernel.AssignProcessToJobObject(job, wintypes.HANDLE(process))


def _try_to_create(path: str) -> int | None:
    """A file that goes with its descriptor, even if the process is killed."""
    try:
        return os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL | os.O_TEMPORARY)
    except OSError as error:
        if isinstance(error, (FileExistsError, PermissionError)):  # The second while it is being removed.
            return None
        raise


class Windows(System):
    can_fork = passes_descriptors = keeps_process_id = False
    program_suffix = ".exe"

    def after_fork(self, in_child: Callable[[], object]) -> None:
        pass

    def become(self, command: list[str], environment: Mapping[str, str]) -> NoReturn:
        for number in (signal.SIGINT, signal.SIGBREAK):  # The console sends them to the program too.
            signal.signal(number, lambda *_: None)
        child = subprocess.Popen(command, env=environment, close_fds=False)
        _end_with_this_process(child._handle)  # type: ignore[attr-defined]
        sys.exit(ctypes.c_int32(child.wait()).value)

    def command_of(self, script: str) -> str | None:
        """Its launcher is also a zip file that holds the script."""
        name, suffix = os.path.splitext(os.path.basename(os.path.dirname(script)))
        return name if suffix.lower() == ".exe" else None

    def path_of_url(self, host: str, path: str) -> str:
        return f"//{host}{path}" if host else path.removeprefix("/")

    def read_at(self, descriptor: int, size: int, offset: int) -> bytes:
        position = os.lseek(descriptor, 0, os.SEEK_CUR)
        try:
            os.lseek(descriptor, offset, os.SEEK_SET)
            return os.read(descriptor, size)
        finally:
            os.lseek(descriptor, position, os.SEEK_SET)

    def has_no_reader(self, stream: IO[str]) -> bool:
        return False

    @contextlib.contextmanager
    def try_lock(self, path: str) -> Iterator[str | None]:
        if (lock := _try_to_create(f"{path}.lock")) is None:
            yield None
            return
        with open(lock, "rb"):
            with open(path, "a+", encoding="utf-8") as file:
                file.seek(0)
                text = file.read()
            yield text

    def make_shared_file(self, name: str) -> tuple[int, str]:
        path = os.path.join(tempfile.gettempdir(), name)
        return os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL | os.O_TEMPORARY), path

    def open_shared_file(self, path: str, to_append: bool) -> int:
        """os.open() cannot share a file that is to be removed, and appends in two steps."""
        access = wintypes.DWORD(_APPEND_DATA_AND_READ_ATTRIBUTES if to_append else _GENERIC_READ)
        handle = _kernel.CreateFileW(path, access, _SHARE_ALL, None, _OPEN_EXISTING, 0, None)
        if handle == wintypes.HANDLE(-1).value:
            raise ctypes.WinError(ctypes.get_last_error())
        return msvcrt.open_osfhandle(handle, os.O_NOINHERIT)
