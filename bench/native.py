"""Runs the C++ benchmarks, and pairs each result with its peer's."""

import json
import os
import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from figures import Figure, growth

PROGRAMS = Path(__file__).parent.parent / "build/gcc/bench"


def measure(pattern: str, times: int = 7) -> dict[str, Any]:
    """The medians of CPU time, by the name of the work. The repetitions of different works are shuffled together."""
    flags = [
        "format=json",
        f"repetitions={times}",
        "min_time=0.2s",
        "enable_random_interleaving=true",
        f"filter={pattern}",
    ]
    output = subprocess.check_output([PROGRAMS / "bench_serializers", *(f"--benchmark_{flag}" for flag in flags)])
    medians = (row for row in json.loads(output)["benchmarks"] if row.get("aggregate_name") == "median")
    return {row["name"].partition("/")[0]: {"seconds": row["cpu_time"] / 1e9, **row} for row in medians}


class Targets(NamedTuple):
    """The most that each ratio may be."""

    pack: float  # Over the hand-written loop.
    unpack: float  # Over cereal's load.
    inspect: float | None  # Over cereal's save.
    grows_as_the_loop: bool = False


TARGETS = {
    "records": Targets(pack=1.5, unpack=1, inspect=0.2),
    "vocab": Targets(pack=0.8, unpack=0.5, inspect=None, grows_as_the_loop=True),
    "bulk": Targets(pack=1.3, unpack=1, inspect=0.01),
}


def serializer_figures() -> Iterator[Figure]:
    for workload, most in TARGETS.items():
        results = measure(f"/{workload}/1$")
        seconds = {work: result["seconds"] for work, result in results.items()}
        inspect, pack, unpack = (f"C++ `{work}`, `{workload}`" for work in ("inspect", "pack", "unpack"))
        yield Figure(pack, seconds["pack"], "the loop", seconds["loop_save"], most.pack)
        yield Figure("…", seconds["pack"], "cereal", seconds["cereal_save"])
        yield Figure("…", seconds["pack"], "Boost", seconds["boost_save"])
        yield Figure(unpack, seconds["unpack"], "cereal", seconds["cereal_load"], most.unpack)
        yield Figure(inspect, seconds["inspect"], "cereal's save", seconds["cereal_save"], most.inspect)
        large = measure(f"/{workload}/10$", 3)
        yield from growth(inspect, results["inspect"], large["inspect"])
        loop = Figure("… and the loop", large["loop_save"]["seconds"], "once", seconds["loop_save"])
        most_growth = loop.ours / loop.peer if most.grows_as_the_loop else 15
        yield Figure(f"{pack}, ten times the size", large["pack"]["seconds"], "once", seconds["pack"], most_growth)
        yield loop
    yield Figure("C++ `inspect`, a small closure", measure("/small/")["inspect"]["seconds"], "", 5e-6, 1)


def training_figures() -> Iterator[Figure]:
    program = PROGRAMS / "bench_training"
    first = statistics.median(float(subprocess.check_output([program, "inspect"])) for _ in range(5))
    yield Figure("The first C++ `inspect` of a LibTorch model", first, "", 0.2, 1)
    root = ["--allow-run-as-root"] if os.geteuid() == 0 else []
    mpirun = ["mpirun", *root, "--oversubscribe", "--mca", "pml", "ob1", "--mca", "btl", "self,sm", "-n", "2"]
    ours, bare = map(float, subprocess.check_output([*mpirun, str(program), "step"]).split())
    yield Figure("A training step with 2 workers", ours, "`MPI_Allreduce`", bare, 1.05)
