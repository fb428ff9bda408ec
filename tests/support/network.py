"""Takes one step in setting up a test's own network namespace, and then becomes the command that follows, if any.

network.py loopback [COMMAND...]
network.py name HOST [COMMAND...]
network.py cable END,OTHER_END[@PID] [COMMAND...]   the other end goes into that process's namespace
network.py up INTERFACE[=ADDRESS] [COMMAND...]
"""

import fcntl
import os
import signal
import socket
import struct
import sys

SIOCSIFFLAGS, UP_AND_RUNNING = 0x8914, 0x41


def cable(ends: str) -> None:
    from pyroute2 import IPRoute

    near, far = ends.split(",")
    name, _, process = far.partition("@")
    peer = {"ifname": name, "net_ns_pid": int(process)} if process else name
    with IPRoute() as routes:
        routes.link("add", ifname=near, kind="veth", peer=peer)


def up(interface: str) -> None:
    name, _, address = interface.partition("=")
    if address:
        from pyroute2 import IPRoute

        with IPRoute() as routes:
            routes.addr("add", index=socket.if_nametoindex(name), address=address, prefixlen=24)
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", name.encode(), UP_AND_RUNNING))


def main(step: str, *rest: str) -> None:
    command = list(rest)
    if step == "loopback":
        up("lo")
    else:
        {"name": socket.sethostname, "cable": cable, "up": up}[step](command.pop(0))
    if command:
        for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them, and the command would too.
            signal.signal(number, signal.SIG_DFL)
        os.execvp(command[0], command)


if __name__ == "__main__":
    main(*sys.argv[1:])
