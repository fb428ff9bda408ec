"""macOS, and what Linux shares with it."""

from __future__ import annotations

import contextlib
import errno
import fcntl
import os
import select
import signal
from collections.abc import Callable, Iterator, Mapping
from typing import IO, NoReturn

from shipscan._platform.base import System


def _try_lock(file: IO[str]) -> bool:
    try:
        fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        if error.errno:  # Unlike what a signal's handler raises.
            return error.errno not in (errno.EACCES, errno.EAGAIN)  # Otherwise this file system has no locks.
        raise
    return True


class Posix(System):
    def after_fork(self, in_child: Callable[[], object]) -> None:
        os.register_at_fork(after_in_child=in_child)

    def become(self, command: list[str], environment: Mapping[str, str]) -> NoReturn:
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would inherit that.
        os.execve(command[0], command, environment)

    def command_of(self, script: str) -> str | None:
        folder, name = os.path.split(script)
        return name if os.path.basename(folder) == "bin" else None

    def path_of_url(self, host: str, path: str) -> str:
        return path

    def read_at(self, descriptor: int, size: int, offset: int) -> bytes:
        return os.pread(descriptor, size, offset)

    def has_no_reader(self, stream: IO[str]) -> bool:
        (pipe := select.poll()).register(stream, select.POLLERR)
        return any(event != select.POLLNVAL for _, event in pipe.poll(0))  # macOS cannot poll a terminal.

    @contextlib.contextmanager
    def try_lock(self, path: str) -> Iterator[str | None]:
        with open(path, "a+", encoding="utf-8") as file:
            is_ours = _try_lock(file) and os.path.samestat(
                os.fstat(file.fileno()), os.stat(path)
            )  # Or it was replaced.
            file.seek(0)
            yield file.read() if is_ours else None

    def make_shared_file(self, name: str) -> tuple[int, str]:
        path = os.path.abspath(os.path.join(os.environ.get("TMPDIR") or "/tmp", name))
        return os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600), path

    def remove_shared_file(self, path: str) -> None:
        os.unlink(path)
