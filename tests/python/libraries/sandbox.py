"""Runs a command with a network that has only loopback, and a /dev/shm of a given size."""

import fcntl
import os
import socket
import struct
import subprocess
import sys

SIOCSIFFLAGS, UP_AND_RUNNING = 0x8914, 0x41


def sandboxed(shm_size):
    """What to put before the command."""
    return ["unshare", "--map-root-user", "--net", "--mount", sys.executable, __file__, shm_size]


if __name__ == "__main__":
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", UP_AND_RUNNING))
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={sys.argv[1]}", "tmpfs", "/dev/shm"], check=True)
    os.execvp(sys.argv[2], sys.argv[2:])
