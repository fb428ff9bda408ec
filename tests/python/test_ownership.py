"""Whose code is whose, however it was installed, for the walk, the fork check and the hooks alike."""

import json
import sys
import textwrap

import pytest
from installed import Environment, project

STORE = """
    import sqlite3
    class Store:
        def __init__(self):
            self.db = sqlite3.connect(":memory:")
"""
LAUNCH = """
    import multiprocessing
    from {name} import Store
    def work(store):
        pass
    def main():
        multiprocessing.get_context("spawn").Process(target=work, args=(Store(),)).start()
    if __name__ == "__main__":
        main()
"""
ASK = """
    import shipscan, sys
    sys.path.append({target!r})
    look, fork = shipscan.inspect, shipscan.Receiver(start_method="fork")
    for name in ("plain", "editable", "targeted"):
        held = [__import__(name).Store()]
        print([f.path for receiver in (None, fork) for f in look(held, receiver=receiver, {options}).findings])
"""
OWN, LIBRARYS = "['object[0].db', 'object[0].db']", "['object[0]']"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("installs")
    plain, editable, targeted = (
        project(
            home,
            name,
            {"__init__.py": STORE, "train.py": LAUNCH.format(name=name)},
            f'[project.scripts]\n{name} = "{name}.train:main"',
        )
        for name in ("plain", "editable", "targeted")
    )
    environment = Environment(home / "venv")
    environment.install(plain, "--editable", editable)
    environment.install("--target", home / "target", targeted)
    (home / "elsewhere").mkdir()
    return home, environment


def ask(home, folder, options=""):
    home, environment = home
    script = home / folder / "ask.py"
    script.write_text(textwrap.dedent(ASK.format(target=str(home / "target"), options=options)))
    result = environment.run("python", script, cwd=home / "elsewhere")
    assert result.stderr == ""
    return result.stdout.splitlines()


def test_an_installed_library_is_not_the_users(home):
    assert ask(home, "elsewhere") == [LIBRARYS] * 3


@pytest.mark.parametrize(("folder", "place"), [("plain", 0), ("editable", 1), ("targeted", 2)])
def test_the_project_that_holds_the_script_is(home, folder, place):
    assert ask(home, folder) == [OWN if i == place else LIBRARYS for i in range(3)]


def test_user_folders_decide_first(home):
    assert ask(home, "elsewhere", "user_folders=['..']") == [OWN] * 3
    assert ask(home, "editable", "library_folders=['../editable/editable']") == [LIBRARYS] * 3


@pytest.mark.parametrize("job", [["-m", "plain.train"], ["-m", "editable.train"], ["../venv/bin/plain"]])
def test_the_package_that_was_started_is_the_users(home, job):
    result = home[1].run("python", "-m", "shipscan", "run", *job, cwd=home[0] / "elsewhere")
    assert "path: work.store.db " in result.stderr
    assert ("train.py:7\n" if sys.version_info >= (3, 11) else "train.py:7: ShipscanWarning") in result.stderr


def test_the_commands_and_install_take_user_folders(home):
    home, environment = home
    source = textwrap.dedent(LAUNCH.format(name="editable"))
    (home / "elsewhere/job.py").write_text(source)
    (home / "elsewhere/hooked.py").write_text(
        "import shipscan; shipscan.install(user_folders=['../editable'])" + source
    )

    def python(*arguments):
        return environment.run("python", *arguments, cwd=home / "elsewhere")

    def checked_path(*options):
        return json.loads(python("-m", "shipscan", "check", "--format=json", *options).stdout)["findings"][0]["path"]

    assert checked_path("job.py") == "work.store"
    assert checked_path("--user-folder", "../editable", "job.py") == "work.store.db"
    assert "path: work.store.db " in python("-m", "shipscan", "run", "--user-folder=../editable", "job.py").stderr
    assert "path: work.store.db " in python("hooked.py").stderr
    assert "there is no gone" in python("-m", "shipscan", "run", "--user-folder=gone", "job.py").stderr
