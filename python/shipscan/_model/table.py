"""The one table of what is known of libraries: the modules of `_libraries`, and what others have registered."""

from __future__ import annotations

import functools
import importlib
import pkgutil
import types
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from shipscan._imports import importing
from shipscan._model.rules import Handle, Library

_LIBRARIES = "shipscan._libraries"

registered: dict[str | int, tuple[object, Handle]] = {}
"""By a class's id, or by the name that was given; with the class, so that its id stays its own."""


def _name_of(reducer: Any) -> tuple[str, str] | None:
    if type(reducer) is types.MethodDescriptorType:
        return reducer.__objclass__.__module__, reducer.__qualname__
    if type(reducer) is types.FunctionType or type(reducer).__name__ == "cython_function_or_method":
        return str(reducer.__module__), reducer.__qualname__
    return None


class Table:
    def __init__(self, libraries: Sequence[Library]) -> None:
        self.libraries = libraries
        self.packages = {name for each in libraries for name in each.packages.split()}
        self.frameworks = {name for each in libraries if each.hooks for name in each.packages.split()}
        """The packages that have ship points."""
        self.handles = {name: row for each in libraries for row in each.handles for name in row.types.split()}
        self.seen_through = {name for each in libraries for name in each.seen_through.split()}
        self.holders = {name for each in libraries for name in each.holders.split()}
        self.opened = {name: row for each in libraries for name, row in each.opened.items()}
        self.serializers = {row.name: row for each in libraries for row in each.serializers}
        self.conclusions = [each.conclusion for each in libraries if each.conclusion]
        self.devices = [each.device for each in libraries if each.device]
        self.compared = {name: row for each in libraries for row in each.compared for name in row.types.split()}
        self.standing = [row for each in libraries for row in each.standing]
        self.dumps = [row for each in libraries for row in each.dumps]
        self.outlines = {name: row for each in libraries for name, row in each.outlines.items()}
        self.hooks = {name: row for each in libraries for name, row in each.hooks.items()}
        self.recent_modules = {name for each in libraries for name in each.recent_modules.split()}
        self._annotators = {
            name: row for each in libraries for names, row in each.annotators.items() for name in names.split()
        }
        self._substitutes = self._by_reducer(lambda each: each.substitutes)
        self._shortcuts = self._by_reducer(lambda each: each.shortcuts)

    def _by_reducer(self, rules_of: Callable[[Library], Any]) -> dict[tuple[str, str], Any]:
        rows = ((each, *row) for each in self.libraries for row in rules_of(each).items())
        return {(package, name): rule for each, name, rule in rows for package in each.packages.split()}

    @staticmethod
    def _rule_for(reducer: Any, rules: dict[tuple[str, str], Any]) -> Any:
        """Any part of the module's name counts, since libraries carry copies of each other."""
        module, name = _name_of(reducer) or ("", "")
        return next((rules[part, name] for part in module.split(".") if (part, name) in rules), None)

    def substitute_for(self, reducer: Any) -> Any:
        return self._rule_for(reducer, self._substitutes)

    def shortcut_for(self, reducer: Any) -> Any:
        return self._rule_for(reducer, self._shortcuts)

    def annotators_for(self, lineage: Iterable[str]) -> list[Any]:
        return list({self._annotators[name]: None for name in lineage if name in self._annotators})


@functools.cache
def table() -> Table:
    with importing():
        names = sorted(each.name for each in pkgutil.iter_modules(importlib.import_module(_LIBRARIES).__path__))
        return Table([importlib.import_module(f"{_LIBRARIES}.{name}").LIBRARY for name in names])
