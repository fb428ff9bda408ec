"""Objects past each limit end in a report within a cap on memory and on processor time."""

import threading

import pytest
from oracle import findings, run_script, scan, summary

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


@pytest.mark.no_asan  # Its shadow memory is over any cap.
@pytest.mark.parametrize("case", CASES)
def test_under_caps(tmp_path, case):
    expression, codes = CASES[case]
    assert run_script(tmp_path, f"{PRELUDE}print([f.code for f in scan({expression}).findings])") == str(codes)


class Node:
    def __init__(self, **attributes):
        vars(self).update(attributes)


LINKS = {
    "dict": lambda inner, step: {"step": step, "previous": inner},
    "dict with new keys": lambda inner, step: {f"step{step}": inner},
    "list": lambda inner, step: [step, inner],
    "tuple": lambda inner, step: (step, inner),
    "instance": lambda inner, step: Node(step=step, previous=inner),
    "instance and list": lambda inner, step: Node(children=[inner]),
    "closure": lambda inner, step: lambda: inner,
}
HOLDERS = {
    "task.history": lambda history: lambda: history,
    "task.HISTORY": lambda history: eval("lambda: HISTORY", {"HISTORY": history}),
    "task.run.history": lambda history: Node(run=Node(history=history)),
    "task['run']['history']": lambda history: {"run": {"history": history}},
}


# Nothing tells dicts that hold a chain from the links of one whose keys all differ.
CHAINS = [(path, link) for path in HOLDERS for link in LINKS if not ("['" in path and link == "dict with new keys")]


@pytest.mark.parametrize(("path", "link"), CHAINS)
def test_a_chain_is_blamed_on_the_member_where_it_starts(path, link):
    levels = [None]
    for step in range(40_000):
        levels.append(LINKS[link](levels[-1], step))
    found = findings(HOLDERS[path](levels[-1]), name="task")
    while levels:  # From the outside in, so that freeing does not recurse.
        levels.pop()
    assert found == [f"too-deep {path}"]


def locks(count):
    return {f"lock_{i}": threading.Lock() for i in range(count)}


def test_findings_past_the_limit_are_counted_and_crowd_out_no_other_code():
    report = scan(Node(**locks(20_000), rows=(x for x in ())))
    assert summary(report)[99:] == ["lock Node.lock_99", "generator Node.rows", "lock Node.* x19900"]
    assert str(report).startswith("not shippable with cloudpickle: 20,001 errors, 19,900 of them left out, ")
    assert len(str(report)) < 30_000


def test_silenced_findings_take_no_room_from_the_others():
    report = scan(Node(quiet=Node(**locks(500)), guard=threading.Lock()), silence_paths=["quiet"])
    assert summary(report) == ["lock Node.guard"]
    assert (len(report.silenced), report.silenced[-1].path, report.silenced[-1].count) == (101, "Node.quiet.*", 400)
