"""Whether the user's source may put a module in place in the worker too: as it is imported, or in an initializer."""

from __future__ import annotations

import ast
import functools
import sys
import types
from collections.abc import Iterator
from typing import Any

from shipscan._model.ownership import MAIN, Ownership
from shipscan._model.signals import ignoring
from shipscan._model.source import lines_of
from shipscan._pickling.by_name import is_main_guard

_REGISTERS = "sys.modules"
_LOADERS = {_REGISTERS, "load_module", "load_source"}
_AT_IMPORT, _UNDER_GUARD, _IN_WORKERS = "<import>", "<guard>", "<initializer>"


def _words_of(node: ast.AST) -> Iterator[str]:
    """What it calls or imports."""
    if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
        yield from [_REGISTERS] * ast.unparse(node.value).endswith("modules")
    elif isinstance(node, ast.Call):
        if (called := ast.unparse(node.func)).endswith(("modules.setdefault", "modules.update")):
            yield _REGISTERS
        elif called.endswith(("import_module", "__import__")):
            given: Any = node.args[0] if node.args else None
            yield f"import {getattr(given, 'value', None) if type(given) is ast.Constant else '*'}"
    elif isinstance(node, (ast.Name, ast.Attribute)) and isinstance(node.ctx, ast.Load):
        yield node.id if isinstance(node, ast.Name) else node.attr
    elif isinstance(node, (ast.Import, ast.ImportFrom)):
        prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        for parts in (f"{prefix}{each.name}".split(".") for each in node.names):
            yield from (f"import {'.'.join(parts[: count + 1])}" for count in range(len(parts)))


@functools.lru_cache(maxsize=64)
def _uses(source: str) -> dict[str, set[str]]:
    """For each word, the places that use it: a function, by the name that calls it, or one of the three above."""
    uses: dict[str, set[str]] = {}
    pending: list[tuple[ast.AST, str, str]] = []
    with ignoring(SyntaxError, ValueError, RecursionError):
        pending.append((ast.parse(source), _AT_IMPORT, ""))
        for node, place, cls in pending:
            for word in _words_of(node):
                uses.setdefault(word, set()).add(place)
            if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
                place = cls if node.name == "__init__" else node.name
            elif isinstance(node, ast.keyword) and node.arg == "initializer":
                place = _IN_WORKERS
            cls = node.name if isinstance(node, ast.ClassDef) else cls
            guarded = node.body if is_main_guard(node) else ()  # type: ignore[attr-defined]
            pending += ((each, _UNDER_GUARD if each in guarded else place, cls) for each in ast.iter_child_nodes(node))
    return uses


def is_loaded_in_workers(name: str, runs_the_script: bool, ownership: Ownership) -> bool:
    sources: list[tuple[str, bool]] = []  # Each with whether the worker runs its top level.
    for key, module in list(sys.modules.items()):
        file = vars(module).get("__file__") if type(module) is types.ModuleType else None
        is_its_own = f"{key}.".startswith(f"{name}.")
        if type(file) is str and file.endswith(".py") and not is_its_own and not ownership.is_library(file):
            sources.append(("".join(lines_of(file)), runs_the_script or key not in MAIN))
    for word in (words := [*_LOADERS, f"import {name}", "import *"]):
        text = "import_module" if word == "import *" else word.rpartition(" ")[2].rpartition(".")[2]
        for source, is_run in (each for each in sources if text in each[0]):
            places = _uses(source).get(word, set())
            if _IN_WORKERS in places or (is_run and _AT_IMPORT in places):
                return True
            words += places - {*words, _AT_IMPORT, _UNDER_GUARD}
    return False
