"""The line to change is the right one or none, and each patch, pasted as it is, makes a failing job pass."""

import re
import textwrap

import pytest
from jobs import python, write

START = """
import cloudpickle, copy, multiprocessing, pickle, shipscan, sqlite3, threading, types
def ship(obj, module=cloudpickle):
    try:
        return copy.deepcopy(obj) if module is copy else pickle.loads(module.dumps(obj))
    except Exception:
        [finding] = shipscan.why().findings
        print(finding.location and f"{finding.location.file}:{finding.location.line}", *finding.notes, sep="\\n")
        print("HELP", finding.help)
        raise
"""


def run(folder, source):
    return python(write(folder, source), cwd=folder)


def patched(source, help_text):
    """Does what the patch's comments say."""
    original = ["", *source.splitlines()]
    lines, before = list(original), [""] * len(original)
    for place, code in re.findall(r"^# (.*):\n((?:[^#].*\n)+)", help_text, re.MULTILINE):
        name = place.split()[-1]
        if place.startswith("in class"):
            at = next(i for i, line in enumerate(original) if re.match(rf"class {name}\b", line))
            lines[at] += "\n" + textwrap.indent(code, "    ")
            continue
        at = int(name) if name.isdigit() else 1
        before[at] += textwrap.indent(code, re.match(" *", original[at])[0])
        lines[at] *= not place.startswith("in place")
    return "\n".join(map(str.__add__, before[1:], lines[1:]))


JOBS = {
    "bind that first": """
        class Pricing:
            def __init__(self):
                self.db, self.markup = sqlite3.connect(""), 5
            def run(self):
                return ship(lambda price: price + self.markup)(1)
        assert Pricing().run() == 6
    """,
    "never reads `guard`": """
        config = types.SimpleNamespace()
        config.guard, config.rate, rate = threading.Lock(), 2, None
        def scale(x):
            y = x * config.rate
            return y + config.rate, "config.rate" or config.rate
        assert ship(scale)(3) == (8, "config." + "rate")
    """,
    "so leave it out": """
        class Model:
            def __init__(self):
                self.guard = threading.Lock()
                self.weight = 2
            def predict(self, x):
                return x * self.weight
            def update(self):
                with self.guard: pass
        assert ship(Model().predict, MODULE)(3) == 6
    """,
    "on first use": """
        class Base:
            def __init__(self, path, seconds):
                from sqlite3 import connect
                self.path, self.seconds = path, None
                self.seconds = seconds
                self.db = connect(self.path, timeout=seconds) if path else None
                self.seconds = "later"
        class Store(Base):
            def one(self):
                return self.db.execute("select 1").fetchone()
        assert ship(Store("rows.db", 3), MODULE).one() == (1,)
        assert ship(Store(None, 3), MODULE).db is None
    """,
    "`guard` is used": """
        from concurrent.futures import ThreadPoolExecutor
        together = threading.Barrier(1)
        def make_lock():
            together.wait(60)
            return threading.Lock()
        class Counter:
            def __init__(self):
                self.guard = make_lock()
            def add(self):
                with self.guard: pass
        counter = ship(Counter(), pickle)
        together = threading.Barrier(2)
        first, second = ThreadPoolExecutor(2).map(lambda _: counter.guard, "ab")
        assert first is second
    """,
    "query takes `db` along": """
        db = sqlite3.connect("rows.db")
        def query():
            "Asks."
            return db.execute("select 1").fetchone()
        assert ship(query)() == (1,)
    """,
    "log takes `stdin` along": """
        from sys import argv, stdin
        def log():
            return stdin.name
        assert ship(log)() == "<stdin>"
    """,
    "inner takes `guard` along": """
        def outer():
            guard = threading.RLock()
            def inner():
                with guard:
                    return 1
            return inner
        assert ship(outer())() == 1
    """,
}


@pytest.mark.parametrize(
    ("words", "module"),
    [
        (words, module)
        for words, job in JOBS.items()
        for module in ["cloudpickle", *["pickle", "copy"] * ("MODULE" in job)]
    ],
)
def test_a_patch_ends_the_fault(tmp_path, words, module):
    source = START + textwrap.dedent(JOBS[words]).replace("MODULE", module)
    before = run(tmp_path, source)
    help_text = before.stdout.partition("HELP ")[2]
    assert (before.returncode, words in help_text) == (1, True), before.stdout + before.stderr
    after = run(tmp_path, patched(source, help_text))
    assert (after.returncode, after.stderr) == (0, ""), help_text


STORE = """
class Store:
    def __init__(self, db=None):
        {0}
    def open(self, db=None):
        {1}
        return self
ship(Store().open(sqlite3.connect("")), pickle)
"""


@pytest.mark.parametrize(
    "source",
    [
        STORE.format("self.db = None", "self.db = sqlite3.connect('')  # here"),
        STORE.format("self.db = threading.Lock()", "self.db = sqlite3.connect('')  # here"),
        STORE.format("self.db = sqlite3.connect('')", "self.db = self.db.cursor()  # here"),
        STORE.format("self.__db = sqlite3.connect('')  # here", "pass"),
        STORE.format("self.hook = lambda: 0", "self.hook = lambda: 1  # here"),
        STORE.format("self.parts = {'db': sqlite3.connect('')}  # here", "pass"),
        STORE.format("self.db = sqlite3.connect('')", "self.db = db"),
        STORE.format("self.parts = []", "self.parts.append(db)"),
        STORE.format("self.db = None", "setattr(self, 'db', db)"),
        STORE.format("pass", "self.db = db  # here") + "class Other:\n def f(self): self.db = 1",
        "class Store: pass\nstore = Store()\nstore.db = sqlite3.connect('')  # here\nship(store, pickle)",
        "class Store: pass\ndef f(a): a.db = 1, \nit = Store()\nvars(it)['db'] = sqlite3.connect('')\nship(it)",
    ],
    ids=range(12),
)
def test_the_line_is_the_one_that_assigned_the_value_or_none(tmp_path, source):
    lines = (START + source).splitlines()
    here = [f"{tmp_path}/job.py:{i}" for i, line in enumerate(lines, 1) if line.endswith("# here")]
    result = run(tmp_path, START + source)
    assert result.stdout.splitlines()[:1] == (here or ["None"]), result.stderr


def test_a_base_class_in_another_file_and_the_capture_are_both_shown_with_no_password(tmp_path):
    base = "import sqlite3\nclass Base:\n  def __init__(self):\n    self.db = sqlite3.connect('file://u:hunter2@h' * 0)"
    write(tmp_path, base, "base.py")
    text = run(
        tmp_path, START + "import base\nclass Store(base.Base): pass\nstore = Store()\nship(lambda: store.db)"
    ).stdout
    assert text.splitlines()[:2] == [
        f"{tmp_path}/job.py:14",
        "`db` is assigned at base.py:4: self.db = sqlite3.connect('file://u:*******@h' * 0)",
    ]
    assert "hunter2" not in text


@pytest.mark.parametrize(
    "source",
    [
        "open('log', 'w')",
        "open('log', 'wb'[:1])",
        "open(__file__); next(vars(self)['held'])",
        "threading.Lock(); self.held.acquire()",
        "sqlite3.connect('rows.db'); self.open()",
        "sqlite3.connect(':memory:')",
        "threading.Thread()",
    ],
)
def test_no_lazy_form_is_given_where_it_would_do_harm_or_lose_a_step(tmp_path, source):
    text = run(tmp_path, START + STORE.format(f"self.held = {source}", "self.held")).stdout
    assert text.endswith("leave `held` out in Store.__getstate__, and make it again in __setstate__\n")


@pytest.mark.parametrize(
    "source",
    [
        "def task(): return config.rate\nconfig = types.SimpleNamespace(guard=threading.Lock(), rate=2)\nship(task)",
        "rows = open(__file__, 'rb')\ndef skip(): rows.seek(0)\ndef task(): return rows.read()\nship(task)",
    ],
    ids=range(2),
)
def test_nor_other_code_that_would_change_the_meaning(tmp_path, source):
    assert len(run(tmp_path, START + source).stdout.partition("HELP ")[2].splitlines()) == 1


def test_a_member_that_another_module_reads_is_not_dropped(tmp_path):
    write(tmp_path, "def work(store): return store.db", "tasks.py")
    text = run(tmp_path, START + "import tasks" + STORE.format("self.db = sqlite3.connect('rows.db')", "pass")).stdout
    assert "`db` is used" in text
