"""Whether a new interpreter could import a module that this one has. Nothing is imported, and no finder is asked."""

from __future__ import annotations

import importlib.machinery as machinery
import os
import sys
import types
import zipimport
from typing import Any

from shipscan._model import installs
from shipscan._model.classes import is_compiled, module_of, printable
from shipscan._model.context import Context
from shipscan._model.ownership import MAIN
from shipscan._pickling.import_time import is_loaded_in_workers
from shipscan._pickling.methods import methods_of, strings_in
from shipscan._walker import Problem

_USUAL_FINDERS = (machinery.BuiltinImporter, machinery.FrozenImporter, machinery.PathFinder)
_USUAL_LOADERS = (
    *(machinery.SourceFileLoader, machinery.SourcelessFileLoader, machinery.ExtensionFileLoader),
    *(zipimport.zipimporter, type(None)),
)


def _namespace(name: str) -> dict[str, Any]:
    found = sys.modules.get(name)
    return types.ModuleType.__getattribute__(found, "__dict__") if issubclass(type(found), types.ModuleType) else {}


def _is_users(name: str, context: Context) -> bool:
    """Libraries make and alias modules as they are imported, and do so in the worker too."""
    is_library = context.ownership.is_library
    if type(file := _namespace(name).get("__file__")) is str:
        return not is_library(file)
    if type(top := _namespace(name.partition(".")[0]).get("__file__")) is str and is_library(top):
        return False
    parts = list(_namespace(name).values())
    functions = [each for each in parts if type(each) is types.FunctionType and each.__module__ == name]
    classes = [each for each in parts if issubclass(type(each), type) and module_of(each) == name]
    if any(map(is_compiled, classes)):
        return False
    functions += [each for cls in classes for each in methods_of(cls)]
    return any(not is_library(each.__code__.co_filename) for each in functions)


def _folders_for(name: str) -> list[str]:
    parent = name.rpartition(".")[0]
    path = _namespace(parent).get("__path__", ()) if parent else sys.path
    entries = path if type(path) is list else getattr(path, "__dict__", {}).get("_path", ())  # A namespace package's.
    return [each for each in list(entries) if type(each) is str]


def _is_on_the_path(name: str) -> bool:
    last, namespace = name.rpartition(".")[2], _namespace(name)
    file, folders = namespace.get("__file__"), _folders_for(name)
    if type(file) is str:
        stem = os.path.dirname(file) if os.path.basename(file).startswith("__init__.") else file
        folder, base = os.path.split(stem)
        is_zipped = type(namespace.get("__loader__")) is zipimport.zipimporter
        if base.partition(".")[0] == last and folder in folders and (is_zipped or os.path.exists(file)):
            return True
    for folder in folders:
        stem = os.path.join(folder, last)
        if any(os.path.isfile(each + end) for each in (stem, stem + "/__init__") for end in machinery.all_suffixes()):
            return True
        if file is None and "__path__" in namespace and (os.path.isdir(stem) or os.path.isfile(folder)):
            return True
    return False


def _may_have_a_finder(name: str, context: Context) -> bool:
    """Such as that of an editable install."""
    namespace = _namespace(name)
    if not any(type(namespace.get("__loader__")) is each for each in _USUAL_LOADERS) and "__file__" in namespace:
        return True
    for finder in (each for each in list(sys.meta_path) if not any(each is usual for usual in _USUAL_FINDERS)):
        cls: Any = finder if issubclass(type(finder), type) else type(finder)
        known = {**_namespace(module_of(cls)), **vars(cls), **getattr(finder, "__dict__", {})}
        tables = (value for key, value in known.items() if "cache" not in key)  # A cache has every name it was asked.
        if not context.ownership.origin(cls)[1] or any(name in strings_in(each) for each in tables):
            return True
    # Only the import system sets this, so the module was not loaded by hand.
    if "_initializing" not in getattr(namespace.get("__spec__"), "__dict__", ()):
        return False
    places = [os.path.realpath(each) for each in (namespace.get("__file__"), *_folders_for(f"{name}.")) if each]
    found = (each for folder in _folders_for("") for each in installs.installs_in(os.path.realpath(folder)))
    projects = [each.project + os.sep for each in found if each.paths == (each.project,) and each.project]
    return any(place.startswith(project) for place in places for project in projects)


def _why_not(name: str) -> str:
    namespace = _namespace(name)
    if type(file := namespace.get("__file__")) is not str:
        return "it was made in memory, and has no file"
    if not os.path.exists(file) and type(namespace.get("__loader__")) is not zipimport.zipimporter:
        return f"its file {os.path.basename(file)} is gone"
    if os.path.basename(file).partition(".")[0] not in (name.rpartition(".")[2], "__init__"):
        return f"it was loaded from {os.path.basename(file)}, under another name"
    return f"the folder of {os.path.basename(file)} is not on sys.path"


def problem(name: str, context: Context) -> Problem | None:
    """For a module whose name is in the payload."""
    parts = name.split(".")
    if parts[0] in sys.stdlib_module_names or parts[0] in MAIN or not _is_users(name, context):
        return None
    lineage = (".".join(parts[: count + 1]) for count in range(len(parts)))
    lacking = next((each for each in lineage if not _is_on_the_path(each)), None)
    runs_the_script = not context.serializer.by_value
    if lacking is None or _may_have_a_finder(lacking, context):
        return None
    if is_loaded_in_workers(lacking, runs_the_script, context.ownership):
        return None
    fix = 'load it at the top level of the script, outside `if __name__ == "__main__"`, which workers run too'
    if not runs_the_script:
        fix = "send it whole, by leaving it out of sys.modules"
    return Problem(
        "missing-module",
        printable(f"this travels by the name of the module {name}, which the worker cannot import"),
        printable(f"keep it as {lacking.replace('.', '/')}.py in a folder on the workers' sys.path, or {fix}"),
        printable(_why_not(lacking)),
    )
