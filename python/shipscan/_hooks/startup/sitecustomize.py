"""Run by every Python that has this folder in PYTHONPATH: starts the hooks, then the sitecustomize that this hides."""

import os
import sys


def _start() -> None:
    folder = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [each for each in sys.path if os.path.abspath(each) != folder]
    try:
        if "SHIPSCAN_HOOKS" in os.environ:
            from shipscan._hooks import resume

            resume(os.environ["SHIPSCAN_HOOKS"])
    except Exception:  # This Python lacks shipscan.
        pass
    this = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", this)


_start()
