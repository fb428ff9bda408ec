"""All that differs between Linux, macOS and Windows. The rest of the package asks `system`."""

import sys

from shipscan._platform.base import System

system: System
if sys.platform == "win32":
    from shipscan._platform.windows import Windows

    system = Windows()
elif sys.platform == "linux":
    from shipscan._platform.linux import Linux

    system = Linux()
else:
    from shipscan._platform.posix import Posix

    system = Posix()

__all__ = ["system"]
