"""Runs the C++ benchmarks, and pairs each result with its peer's."""

import json
import os
import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from figures import Figure, growth

PROGRAMS = Path(__file__).parent.parent / "build/gcc/bench"


def measure(pattern: str, times: int = 7) -> dict[str, Any]:
    """The medians, by the name of the work. The repetitions of different works are shuffled together."""
    flags = [
        "format=json",
        f"repetitions={times}",
        "min_time=0.2s",
        "enable_random_interleaving=true",
        f"filter={pattern}",
    ]
    output = subprocess.check_output([PROGRAMS / "bench_serializers", *(f"--benchmark_{flag}" for flag in flags)])
    medians = (row for row in json.loads(output)["benchmarks"] if row.get("aggregate_name") == "median")
    return {row["name"].partition("/")[0]: {"seconds": row["real_time"] / 1e9, **row} for row in medians}


def serializer_figures() -> Iterator[Figure]:
    for workload in ("records", "vocab", "bulk"):
        results = measure(f"/{workload}/1/")
        seconds = {work: result["seconds"] for work, result in results.items()}
        saves = {"cereal": seconds["cereal_save"], "Boost": seconds["boost_save"]}
        inspect, pack, unpack = (f"C++ `{work}`, `{workload}`" for work in ("inspect", "pack", "unpack"))
        if workload == "bulk":
            yield Figure(pack, seconds["pack"], "`memcpy`", seconds["memcpy"], 1.3)
        else:
            better = min(saves, key=saves.__getitem__)
            yield Figure(pack, seconds["pack"], better, saves[better], 1 / 3 if workload == "records" else 1)
        yield Figure(unpack, seconds["unpack"], "cereal", seconds["cereal_load"], 2 / 3 if workload == "vocab" else 1)
        most = {"records": 0.2, "vocab": None, "bulk": 0.01}[workload]
        yield Figure(inspect, seconds["inspect"], "cereal's save", saves["cereal"], most)
        large = measure(f"/{workload}/10/", 3)
        yield from growth(inspect, results["inspect"], large["inspect"])
        yield Figure(f"{pack}, ten times the size", large["pack"]["seconds"], "once", seconds["pack"], 15)
        yield Figure("… and cereal's save", large["cereal_save"]["seconds"], "once", saves["cereal"])
    yield Figure("C++ `inspect`, a small closure", measure("/small/")["inspect"]["seconds"], "", 5e-6, 1)


def training_figures() -> Iterator[Figure]:
    program = PROGRAMS / "bench_training"
    first = statistics.median(float(subprocess.check_output([program, "inspect"])) for _ in range(5))
    yield Figure("The first C++ `inspect` of a LibTorch model", first, "", 0.2, 1)
    root = ["--allow-run-as-root"] if os.geteuid() == 0 else []
    mpirun = ["mpirun", *root, "--oversubscribe", "--mca", "pml", "ob1", "--mca", "btl", "self,sm", "-n", "2"]
    ours, bare = map(float, subprocess.check_output([*mpirun, str(program), "step"]).split())
    yield Figure("A training step with 2 workers", ours, "`MPI_Allreduce`", bare, 1.05)
