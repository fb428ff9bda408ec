"""Linux, whose /proc tells what the other systems do not."""

from __future__ import annotations

import fcntl
import os
import re

from shipscan._platform.posix import Posix

_SHARED_MEMORY = "/dev/shm"  # Where multiprocessing keeps its own locks.


def _text_of(file: str) -> str:
    with open(file, "rb") as opened:
        return opened.read().decode(errors="replace")


class Linux(Posix):
    can_fork_a_trial = has_dev_shm = True

    def make_shared_file(self, name: str) -> tuple[int, str]:
        descriptor = os.open(f"{_SHARED_MEMORY}/{name}", os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
        os.unlink(f"{_SHARED_MEMORY}/{name}")
        return descriptor, f"/proc/{os.getpid()}/fd/{descriptor}"

    def name_of_shared_file(self, path: str) -> str:
        return os.path.basename(os.readlink(path))

    def remove_shared_file(self, path: str) -> None:
        pass

    def first_value_of(self, variable: str) -> str | None:
        entries = (each.partition("=") for each in _text_of("/proc/self/environ").split("\0"))
        return next((value for name, _, value in entries if name == variable), None)

    def mappings(self) -> list[tuple[int, int, bool, str]]:
        rows = re.findall(r"^(\w+)-(\w+) (.)\S+ \S+ \S+ \S+ *(.*)$", _text_of("/proc/self/maps"), re.MULTILINE)
        return [(int(start, 16), int(end, 16), access == "r", file) for start, end, access, file in rows]

    def read_memory(self, address: int, size: int) -> bytes:
        with open("/proc/self/mem", "rb", buffering=0) as memory:
            return os.pread(memory.fileno(), size, address)

    def open_descriptors(self) -> int:
        return len(os.listdir("/proc/self/fd")) - 1

    def parents_offset(self, descriptor: int) -> int | None:
        parent = f"/proc/{os.getppid()}"
        if not os.path.samestat(os.fstat(descriptor), os.stat(f"{parent}/fd/{descriptor}")):
            return None
        return int(_text_of(f"{parent}/fdinfo/{descriptor}").split()[1])

    def is_writable(self, descriptor: int) -> bool:
        return fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE != os.O_RDONLY

    def shared_memory(self) -> tuple[int, int] | None:
        status = os.statvfs(_SHARED_MEMORY)
        used = status.f_blocks - status.f_bfree
        return (status.f_bavail * status.f_frsize, used * status.f_frsize) if status.f_blocks else None
