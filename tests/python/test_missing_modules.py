"""Modules that this process has and a new one cannot import."""

import importlib
import importlib.util
import subprocess
import sys
import types
import zipfile

import cloudpickle
import pytest
from jobs import passes, write
from oracle import findings, scan
from shipscan import Receiver

SOURCE = "def score(row):\n    return 3 * row\nclass Scorer:\n    def __call__(self):\n        return 1\n"
MISSED = ["missing-module apply.scorer"]


@pytest.fixture(autouse=True)
def _forget_plugins():
    yield
    for name in [each for each in sys.modules if each.startswith("plug_")]:
        del sys.modules[name]


def by_path(folder, name="plug_in", file="rules.py"):
    spec = importlib.util.spec_from_file_location(name, folder / write(folder, SOURCE, file))
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def in_memory(folder):
    module = sys.modules["plug_in"] = types.ModuleType("plug_in")
    exec(SOURCE, vars(module))
    return module


def off_the_path(folder):
    write(folder, SOURCE, "plug_in.py")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        return importlib.import_module("plug_in")


@pytest.mark.parametrize("load", [by_path, in_memory, off_the_path])
def test_a_module_that_the_worker_cannot_import_is_named(tmp_path, load):
    module = load(tmp_path)
    command = [sys.executable, "-S", "-c", "import pickle, sys; pickle.load(sys.stdin.buffer)"]
    loaded = subprocess.run(command, input=cloudpickle.dumps(module.score), capture_output=True, check=False)
    assert b"No module named 'plug_in'" in loaded.stderr
    for serializer in ("cloudpickle", "forking"):
        (finding,) = scan({"scorer": module.score}, serializer).findings
        assert (finding.code, finding.path) == ("missing-module", "object['scorer']")
        assert "plug_in" in finding.message
    assert findings(lambda: module.score(1)) == ["missing-module lambda.module"]
    assert [each.code for each in scan(module.Scorer()).findings] == ["missing-module"]
    assert findings(module.score, "forking", spawning=False, receiver=Receiver(start_method="fork")) == []
    assert findings(module.score, "deepcopy") == []


def test_a_module_that_travels_whole_is_fine(tmp_path):
    module = by_path(tmp_path)
    cloudpickle.register_pickle_by_value(module)
    assert findings([module.score, module.Scorer(), module]) == []
    cloudpickle.unregister_pickle_by_value(module)
    del sys.modules["plug_in"]
    assert findings([module.score, module.Scorer(), module]) == []


def test_a_module_that_is_on_the_path_is_fine(tmp_path, monkeypatch):
    (tmp_path / "plug_space" / "inner").mkdir(parents=True)
    write(tmp_path / "plug_space" / "inner", SOURCE, "rules.py")
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("plug_zip/__init__.py", "")
        archive.writestr("plug_zip/rules.py", SOURCE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.syspath_prepend(tmp_path / "all.zip")
    modules = [*map(importlib.import_module, ["plug_space.inner.rules", "plug_zip.rules"])]
    modules.append(by_path(tmp_path, file="plug_in.py"))
    assert findings([each.score for each in modules]) == []


def test_a_module_that_a_package_makes_as_it_is_imported_is_fine(tmp_path, monkeypatch):
    (tmp_path / "plug_pack").mkdir()
    source = f"""
        import sys, types
        def make(name):
            sys.modules[name] = types.ModuleType(name)
            exec({SOURCE!r}, vars(sys.modules[name]))
            return sys.modules[name]
        made = make("plug_pack.made")
    """
    write(tmp_path / "plug_pack", source, "__init__.py")
    monkeypatch.syspath_prepend(tmp_path)
    assert findings(importlib.import_module("plug_pack").made.score) == []


def test_a_module_that_an_installed_finder_maps_is_fine(tmp_path, monkeypatch):
    (site := tmp_path / "site-packages").mkdir()
    source = f"""
        import importlib.util
        MAPPING = {{"plug_in": {str(tmp_path / write(tmp_path, SOURCE, "rules.py"))!r}}}
        class Finder:
            @staticmethod
            def find_spec(name, path=None, target=None):
                return importlib.util.spec_from_file_location(name, MAPPING[name]) if name in MAPPING else None
    """
    write(site, source, "plug_finder.py")
    monkeypatch.syspath_prepend(site)
    monkeypatch.setattr(sys, "meta_path", [*sys.meta_path, importlib.import_module("plug_finder").Finder])
    assert findings(importlib.import_module("plug_in").score) == []


@pytest.mark.parametrize(
    ("at_top", "options", "expected"),
    [
        pytest.param("load()", "", [], id="at the top"),
        pytest.param("", "initializer=load", [], id="by an initializer"),
        pytest.param("", "", MISSED, id="under the guard"),
        pytest.param("import json as js; parse = js.load", "", MISSED, id="beside a library's namesake"),
        pytest.param("importlib.import_module(os.__name__)", "", MISSED, id="beside another computed import"),
        pytest.param(
            "sys.path.append('kept'); importlib.import_module('plug' + '_in'); sys.path.pop()",
            "",
            [],
            id="by a computed import from a passing folder",
        ),
    ],
)
def test_a_spawned_worker_has_what_the_script_loads_for_it(tmp_path, at_top, options, expected):
    write(tmp_path, SOURCE, "rules.py")
    (tmp_path / "kept").mkdir()
    write(tmp_path / "kept", SOURCE, "plug_in.py")
    source = f"""
        import importlib.util, multiprocessing, os
        from concurrent.futures import ProcessPoolExecutor

        def load():
            spec = importlib.util.spec_from_file_location("plug_in", "rules.py")
            module = sys.modules["plug_in"] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            return module
        def apply(scorer):
            return scorer(1)
        {at_top}
        if __name__ == "__main__":
            listen()
            shipscan.install()
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), {options}) as pool:
                error = pool.submit(apply, load().score).exception()
            assert (heard(), error is not None) == ({expected}, {bool(expected)})
    """
    passes(tmp_path, source, quiet=not expected)
