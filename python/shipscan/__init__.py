"""Names what keeps an object from reaching a worker, and what makes it big.

>>> import shipscan, threading
>>> report = shipscan.inspect({"guard": threading.Lock()})
>>> report.ok, report.findings[0].path
(False, "object['guard']")
"""

from shipscan._inspect import inspect, require
from shipscan._report import Contributor, Finding, Location, NotShippable, Report

__all__ = ["Contributor", "Finding", "Location", "NotShippable", "Report", "inspect", "require"]
