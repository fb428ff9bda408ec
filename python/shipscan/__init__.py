"""Names what keeps an object from reaching a worker, and what makes it big.

>>> import shipscan, threading
>>> report = shipscan.inspect({"guard": threading.Lock()})
>>> report.ok, report.findings[0].path
(False, "object['guard']")

`shipscan.why()` does the same for a dump that has failed, and `shipscan.install()` wherever a job ships something.
"""

from typing import TYPE_CHECKING

from shipscan._imports import importing
from shipscan._inspect import inspect, require
from shipscan._install import install, uninstall
from shipscan._receiver import Receiver
from shipscan._register import register_type
from shipscan._report import Contributor, Finding, Location, NotShippable, Report, ShipscanWarning
from shipscan._why import load_ipython_extension as load_ipython_extension
from shipscan._why import pytest_configure as pytest_configure
from shipscan._why import unload_ipython_extension as unload_ipython_extension
from shipscan._why import why

__version__: str

if not TYPE_CHECKING:  # Or a type checker would accept any name.

    def __getattr__(name: str) -> str:
        """The version is in the compiled module, which importing the package does not load."""
        if name != "__version__":
            raise AttributeError(f"module 'shipscan' has no attribute {name!r}")
        with importing():
            from shipscan._walker import VERSION
        return VERSION


__all__ = [
    "Contributor",
    "Finding",
    "Location",
    "NotShippable",
    "Receiver",
    "Report",
    "ShipscanWarning",
    "inspect",
    "install",
    "register_type",
    "require",
    "uninstall",
    "why",
]
