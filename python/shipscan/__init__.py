"""Names what keeps an object from reaching a worker, and what makes it big.

>>> import shipscan, threading
>>> report = shipscan.inspect({"guard": threading.Lock()})
>>> report.ok, report.findings[0].path
(False, "object['guard']")

`shipscan.install()` does the same wherever Ray, PyTorch, multiprocessing, Dask or joblib ships something.
"""

from shipscan._inspect import inspect, require
from shipscan._install import install, uninstall
from shipscan._receiver import Receiver
from shipscan._register import register_type
from shipscan._report import Contributor, Finding, Location, NotShippable, Report, ShipscanWarning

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
]
