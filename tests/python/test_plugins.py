"""`register_type`, plug-ins, and the table that they add to."""

import contextlib
import pkgutil
import shutil
import sqlite3
import sys
import threading
from pathlib import Path

import pytest
import shipscan
from installed import Environment, project
from jobs import passes
from oracle import findings, scan, summary
from shipscan._model.table import registered, table


class Token:
    def __init__(self):
        self.guard = threading.Lock()


class Client:
    def __init__(self, token):
        self.token, self.rows = token, token and (row for row in ())


class Special(Client):
    pass


@pytest.fixture(autouse=True)
def _forget():
    yield
    registered.clear()


@pytest.mark.parametrize("named", [Client, f"{__name__}.Client"])
def test_a_registered_class_that_fails_is_blamed_whole_and_a_healthy_one_is_not(named):
    assert findings([Client(Token())]) == ["lock object[0].token.guard", "generator object[0].rows"]
    shipscan.register_type(named, code="connection", help="call connect() there")
    report = scan({"a": Client(Token()), "b": Special(Token()), "c": Client(None)})
    assert summary(report) == ["connection object['a']", "connection object['b']"]
    assert {each.help for each in report.findings} == {"call connect() there"}
    assert findings([Client(Token())], silence_codes=["connection"]) == []


def test_a_forked_child_still_must_not_share_what_is_inside():
    shipscan.register_type(Client)
    with contextlib.closing(sqlite3.connect("")) as db:
        found = findings([Client(db), Client(None)], receiver=shipscan.Receiver(start_method="fork"))
    assert found == ["fork-shared-handle object[0]"]


def test_the_jobs_own_word_beats_a_plug_ins_and_another_packages_damage_is_harmless(tmp_path):
    for name, text in (("acme", "[shipscan.plugins]\nacme = rules"), ("other", "[console_scripts]\ndamaged")):
        (tmp_path / f"{name}-1.dist-info").mkdir()
        (tmp_path / f"{name}-1.dist-info/entry_points.txt").write_text(text)
    (tmp_path / "rules.py").write_text("import shipscan; shipscan.register_type('queue.Queue', help='theirs')")
    source = """
        import queue
        shipscan.register_type(queue.Queue, help="mine")
        look = shipscan.inspect
        assert look(queue.Queue()).findings[0].help == "mine" and "rules" in sys.modules
    """
    passes(tmp_path, source)


def test_a_registration_comes_before_shipscans_own_rule():
    shipscan.register_type("_thread.LockType", code="thread")
    assert findings([threading.Lock()]) == ["thread object[0]"]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ((Client(None),), "a class or its name"),
        (("Client",), "with its module"),
        ((dict,), "built in"),
        ((Client, "large-capture"), "that of an error"),
        ((Client, "lock", None), "help must be"),
    ],
)
def test_a_bad_registration_is_refused(arguments, complaint):
    with pytest.raises((TypeError, ValueError), match=complaint):
        shipscan.register_type(*arguments)


def test_an_installed_plug_in_teaches_and_each_broken_one_costs_one_warning(tmp_path):
    files = {
        "__init__.py": "import threading\nclass Client:\n  def __init__(self): self._guard = threading.Lock()",
        "rules.py": "import shipscan\nshipscan.register_type('acme.Client', code='connection', help='reconnect')",
        "broken.py": "import sys\ndef register(): sys.exit('hunter2')",
    }
    entries = """
        [project.entry-points."shipscan.plugins"]
        a = "acme.broken:register"
        acme = "acme.rules"
        gone = "acme.gone"
    """
    environment = Environment(tmp_path / "venv")
    environment.install(project(tmp_path, "acme", files, entries))
    source = """if True:
        import acme, shipscan, sys
        assert "acme.rules" not in sys.modules
        look = shipscan.inspect
        for _ in range(2):
            print(*[(f.code, f.help) for f in look(acme.Client()).findings])
    """
    result = environment.run("python", "-Werror", "-c", source, cwd="/")
    assert (result.returncode, result.stdout) == (0, "('connection', 'reconnect')\n" * 2)
    assert [line.partition(" (")[0] for line in result.stderr.splitlines()] == [
        "shipscan could not load the plug-in a",
        "shipscan could not load the plug-in gone",
    ]
    assert "hunter2" not in result.stderr


def test_a_library_is_one_new_file(tmp_path):
    copy = shutil.copytree(Path(shipscan.__file__).parent, tmp_path / "shipscan")
    (copy / "_libraries/zlib.py").write_text(
        "from shipscan._model.rules import Handle, Library\n"
        "LIBRARY = Library('zlib', handles=[Handle('zlib.Compress', 'file-handle', 'ship the level')])"
    )
    passes(tmp_path, "import zlib; look = shipscan.inspect; assert 'ship the level' in str(look(zlib.compressobj()))")


def test_the_calls_that_make_handles_exist():
    makers = [name for row in table().handles.values() for name in row.made_by.split()]
    standard = [name for name in makers if name.partition(".")[0] in sys.stdlib_module_names]
    assert len(standard) > 20
    assert all(callable(pkgutil.resolve_name(name)) for name in standard)
