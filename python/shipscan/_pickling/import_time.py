"""Whether the user's source may put a module in place in the worker too: as it is imported, or in an initializer."""

from __future__ import annotations

import ast
import functools
import sys
import types
from collections.abc import Iterator
from typing import Any, NamedTuple

from shipscan._model.ownership import MAIN, Ownership
from shipscan._model.signals import ignoring
from shipscan._model.source import lines_of
from shipscan._pickling.by_name import is_main_guard

_REGISTERS = "sys.modules"
_LOADERS = {_REGISTERS, "load_module", "load_source"}
_AT_IMPORT, _UNDER_GUARD, _IN_WORKERS = "<import>", "<guard>", "<initializer>"
_COMPUTED_IMPORT = "import *"


class _Source(NamedTuple):
    text: str
    names: dict[str, object]
    runs_in_workers: bool


def _file_of(module: object) -> str:
    file = vars(module).get("__file__") if type(module) is types.ModuleType else None
    return file if type(file) is str else ""


def _words_of(node: ast.AST) -> Iterator[str]:
    """What it calls or imports."""
    if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
        yield from [_REGISTERS] * ast.unparse(node.value).endswith("modules")
    elif isinstance(node, ast.Call):
        if (called := ast.unparse(node.func)).endswith(("modules.setdefault", "modules.update")):
            yield _REGISTERS
        elif called.endswith(("import_module", "__import__")):
            given: Any = node.args[0] if node.args else None
            yield f"import {given.value!s}" if type(given) is ast.Constant else _COMPUTED_IMPORT
    elif isinstance(node, (ast.Name, ast.Attribute)) and isinstance(node.ctx, ast.Load):
        yield node.id if isinstance(node, ast.Name) else node.attr
    elif isinstance(node, (ast.Import, ast.ImportFrom)):
        prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        for parts in (f"{prefix}{each.name}".split(".") for each in node.names):
            yield from (f"import {'.'.join(parts[: count + 1])}" for count in range(len(parts)))


@functools.lru_cache(maxsize=64)
def _uses(source: str) -> dict[str, dict[str, set[str]]]:
    """For each word, and each name that it follows after a dot, the places that use it.

    A place is a function, by the name that calls it, or one of the three above.
    """
    uses: dict[str, dict[str, set[str]]] = {}
    pending: list[tuple[ast.AST, str, str]] = []
    with ignoring(SyntaxError, ValueError, RecursionError):
        pending.append((ast.parse(source), _AT_IMPORT, ""))
        for node, place, cls in pending:
            for word in _words_of(node):
                owner = node.value.id if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) else ""
                uses.setdefault(word, {}).setdefault(owner, set()).add(place)
            if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
                place = cls if node.name == "__init__" else node.name
            elif isinstance(node, ast.keyword) and node.arg == "initializer":
                place = _IN_WORKERS
            cls = node.name if isinstance(node, ast.ClassDef) else cls
            guarded = node.body if is_main_guard(node) else ()  # type: ignore[attr-defined]
            pending += ((each, _UNDER_GUARD if each in guarded else place, cls) for each in ast.iter_child_nodes(node))
    return uses


def _places(word: str, source: _Source, ownership: Ownership) -> set[str]:
    """`json.load` is no use of the user's `load`."""
    places: set[str] = set()
    for owner, found in _uses(source.text).get(word, {}).items():
        file = _file_of(source.names.get(owner))
        if word in _LOADERS or not file or not ownership.is_library(file):
            places |= found
    return places


def is_loaded_in_workers(name: str, runs_the_script: bool, ownership: Ownership) -> bool:
    sources: list[_Source] = []
    for key, module in list(sys.modules.items()):
        file, is_its_own = _file_of(module), f"{key}.".startswith(f"{name}.")
        if file.endswith(".py") and not is_its_own and not ownership.is_library(file):
            sources.append(_Source("".join(lines_of(file)), vars(module), runs_the_script or key not in MAIN))
    for word in (words := [*_LOADERS, f"import {name}", _COMPUTED_IMPORT]):
        # The path does not lead to the module, so an import of who knows what finds it only by changing the path.
        text = "sys.path" if word == _COMPUTED_IMPORT else word.rpartition(" ")[2].rpartition(".")[2]
        for source in (each for each in sources if text in each.text):
            places = _places(word, source, ownership)
            if _IN_WORKERS in places or (source.runs_in_workers and _AT_IMPORT in places):
                return True
            words += places - {*words, _AT_IMPORT, _UNDER_GUARD}
    return False
