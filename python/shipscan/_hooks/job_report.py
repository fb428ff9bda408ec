"""The file of `shipscan run --report`.

No process gathers it. Each one that finds something takes a lock, reads the file and replaces it, so the report is
whole at every moment, however the job ends.
"""

from __future__ import annotations

import contextlib
import errno
import json
import os
import re
import sys
import threading
import time
from collections.abc import Hashable, Iterator
from typing import Any

from shipscan._hooks import merging, state
from shipscan._model.signals import ignoring
from shipscan._platform import system
from shipscan._report import Report
from shipscan._walker import html_page

RANK = "rank"
"""Handed down: this process's rank, where its launcher sets no variable."""
_REPORT = "report"
"""Handed down: the file, the job's name and its first process."""
_RANK_VARIABLES = ("RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "LOCAL_RANK", "SLURM_PROCID")
_IN_PAGE = re.compile(r'<script id="report" type="application/json">([^<]*)</script>')
_SECONDS_TO_WAIT = 10

_added: set[Hashable] = set()
_threads = threading.RLock()  # A lock on a file keeps out only other processes.


def _after_fork() -> None:
    global _threads
    _threads = threading.RLock()
    _added.clear()


system.after_fork(_after_fork)


def _rank() -> str:
    variable = next((name for name in _RANK_VARIABLES if os.environ.get(name, "").isdecimal()), None)
    if (rank := state.handed_down.get(RANK)) is not None and variable != "RANK":
        variable = "LOCAL_RANK"
    elif variable is None:
        return ""
    else:
        rank = os.environ[variable]
    node = os.environ.get("NODE_RANK", "0") if variable == "LOCAL_RANK" else "0"
    return f"rank {rank}" + f" of node {node}" * (node != "0")


def _witness(first_process: int) -> str:
    processes = sys.modules.get("multiprocessing.process")
    name = processes.current_process().name if processes and processes.parent_process() else ""
    if rank := _rank():
        return f"{rank} ({name})" if name else rank
    return name or ("the main process" if os.getpid() == first_process else f"process {os.getpid()}")


@contextlib.contextmanager
def _locked(path: str) -> Iterator[str]:
    """Gives the file's text. A process that is stopped with the lock must not stop the job."""
    deadline = time.monotonic() + _SECONDS_TO_WAIT
    while time.monotonic() < deadline:
        with system.try_lock(path) as text:
            if text is not None:
                yield text
                return
        time.sleep(0.005)
    raise TimeoutError("another process keeps the file locked")


def _replace(path: str, whole: merging.Json) -> None:
    text = json.dumps(whole)
    folder, name = os.path.split(path)
    draft = os.path.join(folder, f".{name}.{os.getpid()}")
    try:
        with open(draft, "w", encoding="utf-8", errors="backslashreplace") as file:
            file.write(html_page(text, merging.text_of(whole)) if _is_page() else text + "\n")
        os.replace(draft, path)
    finally:
        with ignoring(OSError):
            os.remove(draft)


def _is_page() -> bool:
    return bool(state.handed_down[_REPORT]["is_page"])


def _parsed(text: str) -> Any:
    """None if the job has removed or overwritten the file."""
    in_page = _IN_PAGE.search(text) if _is_page() else None
    with ignoring(ValueError):
        whole = json.loads(in_page[1] if in_page else text)
        return whole if type(whole) is dict and "schema" in whole else None
    return None


def start(file: str, job: str) -> None:
    """In the process that is about to become the job. It writes the report of a healthy one."""
    path = os.path.realpath(file)
    if os.path.exists(path) and not os.path.isfile(path):
        raise OSError(errno.EINVAL, "it is not a regular file")
    first = os.getpid() if system.keeps_process_id else None
    state.handed_down[_REPORT] = {"path": path, "is_page": file.endswith(".html"), "job": job, "process": first}
    _replace(path, merging.empty(job))


def claim_first_process() -> bool:
    """Where the job's first process cannot be known before it starts, it is the first to come here."""
    target = state.handed_down.get(_REPORT)
    if not target or target["process"] is not None:
        return False
    target["process"] = os.getpid()
    return True


def add(report: Report, occasion: str) -> None:
    if not (target := state.handed_down.get(_REPORT)):
        return
    keys = {(occasion, each.code, merging.any_index(each.path), each.type) for each in report.findings}
    if keys <= _added:
        return
    _added.update(keys)
    part, witness = json.loads(report.to_json()), _witness(target["process"])
    with _threads, _locked(target["path"]) as text:
        whole = _parsed(text) or merging.empty(target["job"])
        merging.merge(whole, part, occasion, witness)
        _replace(target["path"], whole)
