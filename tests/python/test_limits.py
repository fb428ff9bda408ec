"""Objects past each limit end in a report within a cap on memory and on processor time."""

import pytest
from oracle import run_script

PRELUDE = """
import itertools, resource
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

class Reducing:
    def __init__(self, reduce):
        self.reduce = reduce
    def __reduce__(self):
        return self.reduce()

def nested(levels, wrap):
    kept = [None]
    for level in range(levels):
        kept.append(wrap(kept[-1]))
    globals()["kept"] = kept[::-1]  # Freed from the outside in.
    return kept[-1]

def branches():
    return max, (Reducing(branches), Reducing(branches))
"""
CASES = {
    "nesting": ("nested(1_000_000, lambda inner: [inner])", ["too-deep"]),
    "endless reductions": ("Reducing(branches)", ["too-deep"]),
    "endless items": ("Reducing(lambda: (list, (), None, itertools.count()))", ["reducer-raised"]),
    "2**40 ways to one list": ("nested(40, lambda inner: [inner, inner])", []),
    "more names than rows": ("[{f'key{j}': {f'part{k}': 1 for k in range(60)} for j in range(60)}] * 9", []),
}


@pytest.mark.parametrize("case", CASES)
def test_under_caps(tmp_path, case):
    expression, codes = CASES[case]
    assert run_script(tmp_path, f"{PRELUDE}print([f.code for f in scan({expression}).findings])") == str(codes)
