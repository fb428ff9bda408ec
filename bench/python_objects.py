"""Python's `inspect` beside cloudpickle, Ray's inspector and pympler. Each measurement has a process to itself."""

import contextlib
import ctypes
import functools
import gc
import io
import json
import re
import statistics
import subprocess
import sys
import time
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from figures import Figure, growth
from workloads import SHAPES, WORKLOADS

SHAPE_ELEMENTS = 200_000
SMALL_CALLS = 5000


def tool_named(name: str) -> Callable[[object], object]:
    tool: Callable[[object], object]
    if name == "shipscan":
        from shipscan import inspect as tool
    elif name == "dumps":
        from cloudpickle import dumps as tool  # type: ignore[no-redef]
    elif name == "pympler":
        from pympler.asizeof import asizeof as tool  # type: ignore[no-redef]
    else:
        from ray.util import inspect_serializability as tool  # type: ignore[no-redef]
    return tool


def status_bytes(field: str) -> int:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024


def measure(tool_name: str, workload: str, count: int | None = None) -> dict[str, float]:
    tool = tool_named(tool_name)
    make: Any = WORKLOADS[workload]
    obj = make(count) if count else make()
    tool(WORKLOADS["small"]())  # Imports what the tool needs.
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)  # Or the tool could grow unseen, into freed memory.
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before, start = status_bytes("VmRSS"), time.perf_counter()
    tool(obj)
    first, extra = time.perf_counter() - start, status_bytes("VmHWM") - before
    repeats = 1 if tool_name in ("ray", "pympler") else 5
    runs = timeit.repeat(lambda: tool(obj), gc.enable, number=1, repeat=repeats) if repeats > 1 else [first]
    return {"seconds": statistics.median(runs), "first_seconds": first, "extra_bytes": extra}


def compare(workload: str, count: int | None = None) -> dict[str, float]:
    """CPU times of `inspect` and `dumps`, which take turns. The first turn fills the elements' own caches."""
    obj, calls = (SHAPES[workload].make(count), 1) if count else (WORKLOADS[workload](), SMALL_CALLS)
    tools = {name: functools.partial(tool_named(name), obj) for name in ("shipscan", "dumps")}
    turns = [
        {name: timeit.timeit(tool, gc.enable, time.process_time, number=calls) for name, tool in tools.items()}
        for _ in range(4)
    ]
    return {name: statistics.median(turn[name] for turn in turns[1:]) / calls for name in tools}


def alone(function: Callable[..., dict[str, float]], *arguments: object) -> Any:
    """Calls a function of this file in a new process."""
    return json.loads(subprocess.check_output([sys.executable, __file__, json.dumps([function.__name__, *arguments])]))


def shape_figures() -> Iterator[Figure]:
    for name, shape in SHAPES.items():
        seconds = alone(compare, name, SHAPE_ELEMENTS)
        yield Figure(f"Python `inspect`, `{name}`", seconds["shipscan"], "`dumps`", seconds["dumps"], shape.most)


def figures() -> Iterator[Figure]:
    for workload, speedup in (("model", 20), ("instances", 8), ("builtins", 5)):
        work = f"Python `inspect`, `{workload}`"
        ours, dumps = alone(measure, "shipscan", workload), alone(measure, "dumps", workload)
        yield Figure(work, ours["seconds"], "`dumps`", dumps["seconds"], 1 / speedup)
        yield Figure("… the first call", ours["first_seconds"], "`dumps`", dumps["first_seconds"])
        most = 10 * 2**20 / dumps["extra_bytes"] if workload == "model" else 0.25
        yield Figure("… extra memory", ours["extra_bytes"], "`dumps`", dumps["extra_bytes"], most, "B")
        if workload != "model":
            yield Figure("…", ours["seconds"], "Ray's inspector", alone(measure, "ray", workload)["seconds"])
            yield Figure("…", ours["seconds"], "pympler", alone(measure, "pympler", workload)["seconds"])
            yield from growth(work, ours, alone(measure, "shipscan", workload, 10_000_000))
    seconds = alone(compare, "small")
    yield Figure("Python `inspect`, `small`", seconds["shipscan"], "`dumps`", seconds["dumps"], 2)
    yield from shape_figures()


if __name__ == "__main__":
    with contextlib.redirect_stdout(io.StringIO()):  # Ray's inspector prints.
        function_name, *arguments = json.loads(sys.argv[1])
        result = globals()[function_name](*arguments)
    print(json.dumps(result))
