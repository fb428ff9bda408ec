"""Runs the fuzzers: briefly and repeatably from fresh seeds, or for a time on a corpus that is kept."""

import argparse
import re
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path

from seeds import seeds

BRIEF_RUNS = 3000


def fuzz(folder, reader, inputs, seconds):
    corpus = folder / ("corpus" if seconds else "seeds") / reader
    if not seconds:
        shutil.rmtree(corpus, ignore_errors=True)
    corpus.mkdir(parents=True, exist_ok=True)
    for number, content in enumerate(inputs):
        (corpus / f"seed-{number}").write_bytes(content)
    length = [f"-max_total_time={seconds}"] if seconds else [f"-runs={BRIEF_RUNS}", "-seed=1"]
    command = [folder / f"fuzz_{reader}", corpus, *length, "-max_len=8192", "-timeout=120", "-print_final_stats=1"]
    start, before = time.monotonic(), resource.getrusage(resource.RUSAGE_CHILDREN)
    result = subprocess.run([*command, f"-artifact_prefix={folder}/{reader}-"], stderr=subprocess.PIPE, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    log = result.stderr.decode(errors="replace")
    if result.returncode != 0:
        print(f"{reader}: FAILED\n{log[-6000:]}", flush=True)
        return False
    runs = int(re.search(r"number_of_executed_units: (\d+)", log)[1])
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(f"{reader}: {runs:,} inputs in {time.monotonic() - start:.0f} s ({cpu:.0f} s of CPU)", flush=True)
    return True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the fuzzers were built")
    parser.add_argument("readers", nargs="*", help="default: all")
    parser.add_argument("--seconds", type=int, help="how long to run each")
    arguments = parser.parse_args()
    inputs = seeds()
    passed = [
        fuzz(arguments.folder.resolve(), name, inputs[name], arguments.seconds) for name in arguments.readers or inputs
    ]
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
