"""Attaches each hook once its framework has been imported, whether that happened before or happens later."""

from __future__ import annotations

import glob
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from shipscan._model import faults
from shipscan._model.installs import is_site_folder
from shipscan._model.table import table

_waiting: dict[str, Callable[[Any], None]] = {}
"""For each module that is yet to be imported, the hook's function."""


def _is_framework(package: ModuleType | None) -> bool:
    """A script's own `distributed.py` is not Dask's."""
    names = vars(package) if package else {}
    stdlib = names.get("__name__") in sys.stdlib_module_names
    return "__path__" in names and (stdlib or is_site_folder(str(names.get("__file__"))) or "__version__" in names)


def _exists(package: ModuleType, module: str) -> bool:
    paths = [os.path.join(folder, *module.split(".")[1:]) for folder in package.__path__]
    return module in sys.modules or any(glob.glob(glob.escape(path) + end) for path in paths for end in ("", ".*"))


def _imported(name: str) -> None:
    package = sys.modules.get(name.partition(".")[0])
    if package is None or not _is_framework(package):
        return
    if hook := _waiting.pop(name, None):
        with faults.contained(f"attach to {name}"):
            hook(sys.modules[name])
    for module in [each for each in _waiting if each.startswith(f"{name}.") and "." not in name]:
        if sys.modules.get(module) is not None:  # It ran before its package could be told for a framework.
            _imported(module)
        with faults.contained(f"attach to {module}"):
            if (
                module not in table().recent_modules
                and os.path.isdir(package.__path__[0])
                and not _exists(package, module)
            ):
                faults.cannot(f"attach to {module}", f"this version of {name} has no such module")


class _Loader:
    """Stands in for the real loader until the module runs, so that the module never sees it."""

    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_loader"), name)

    def exec_module(self, module: Any) -> None:
        module.__spec__.loader = module.__loader__ = self._loader
        name = module.__spec__.name
        self._loader.exec_module(module)
        if name in sys.modules:
            _imported(name)


class _Finder:
    def __init__(self) -> None:
        self.names: set[str] = set()
        self._asking: set[str] = set()

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in self.names or name in self._asking:
            return None
        self._asking.add(name)  # Another finder of this kind would ask this one in turn.
        try:
            specs = (finder.find_spec(name, path, target) for finder in sys.meta_path if hasattr(finder, "find_spec"))
            spec = next(filter(None, specs), None)
        finally:
            self._asking.discard(name)
        if spec is not None and hasattr(spec.loader, "exec_module"):
            spec.loader = _Loader(spec.loader)  # type: ignore[assignment]
        return spec


_finder = _Finder()


def watch(hooks: Mapping[str, Callable[[Any], None]]) -> None:
    _waiting.update(hooks)
    _finder.names = {*hooks, *(name.partition(".")[0] for name in hooks)}
    sys.meta_path.insert(0, _finder)
    for name in sorted(_finder.names):
        if sys.modules.get(name) is not None:
            _imported(name)


def stop_watching() -> None:
    _waiting.clear()
    if _finder in sys.meta_path:
        sys.meta_path.remove(_finder)
