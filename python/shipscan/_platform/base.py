"""What shipscan asks of an operating system. A call that the system refuses raises `OSError`."""

from __future__ import annotations

import abc
import os
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import IO, NoReturn


class System(abc.ABC):
    can_fork = True
    can_fork_a_trial = False
    """Whether a forked child may go on to run any library's code. On macOS that can crash it."""
    has_dev_shm = False
    passes_descriptors = True
    """Whether multiprocessing sends a socket or a pipe as a descriptor, and not as a handle."""
    keeps_process_id = True
    """Whether the program that `become` starts has this process's id."""
    program_suffix = ""

    @abc.abstractmethod
    def after_fork(self, in_child: Callable[[], object]) -> None: ...

    @abc.abstractmethod
    def become(self, command: list[str], environment: Mapping[str, str]) -> NoReturn:
        """The program takes this process's place: its streams, its signals and its exit status."""

    @abc.abstractmethod
    def command_of(self, script: str) -> str | None:
        """The name of the installed command whose `__main__` this file is, if it may be one."""

    @abc.abstractmethod
    def path_of_url(self, host: str, path: str) -> str:
        """From the unquoted parts of a file: URL."""

    @abc.abstractmethod
    def read_at(self, descriptor: int, size: int, offset: int) -> bytes:
        """Leaves the file's position where it was."""

    @abc.abstractmethod
    def has_no_reader(self, stream: IO[str]) -> bool:
        """Whether it is known to be a pipe whose other end is closed."""

    @abc.abstractmethod
    def try_lock(self, path: str) -> AbstractContextManager[str | None]:
        """Gives the text of a file that no other process may then replace, or None if another has the lock."""

    @abc.abstractmethod
    def make_shared_file(self, name: str) -> tuple[int, str]:
        """A descriptor, and the path by which other processes reach the file while that is open."""

    def open_shared_file(self, path: str, to_append: bool) -> int:
        """Each write goes to the end as a whole."""
        return os.open(path, os.O_WRONLY | os.O_APPEND if to_append else os.O_RDONLY)

    def name_of_shared_file(self, path: str) -> str:
        return os.path.basename(path)

    def remove_shared_file(self, path: str) -> None:  # noqa: B027
        """Unless it goes by itself, with its descriptor."""

    # Only Linux answers the rest.

    def first_value_of(self, variable: str) -> str | None:
        """In the environment that this process started with, or else in the present one."""
        return os.environ.get(variable)

    def mappings(self) -> list[tuple[int, int, bool, str]]:
        """Of this process's memory: start, end, whether it can be read, and the file or the name."""
        return []

    def read_memory(self, address: int, size: int) -> bytes:
        return b""

    def open_descriptors(self) -> int:
        return 0

    def parents_offset(self, descriptor: int) -> int | None:
        """If the parent has the same file open under the same number."""
        return None

    def is_writable(self, descriptor: int) -> bool:
        """Of a file that `parents_offset` has answered for."""
        return False

    def shared_memory(self) -> tuple[int, int] | None:
        """The free and the used bytes of /dev/shm, if it has a limit."""
        return None
