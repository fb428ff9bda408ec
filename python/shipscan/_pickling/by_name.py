"""Functions, classes and other objects that travel as a module and a name."""

from __future__ import annotations

import ast
import functools
import importlib
import pickle
import re
import sys
from collections.abc import Iterator

from shipscan._imports import importing
from shipscan._model.classes import MISSING
from shipscan._model.expansion import Failure
from shipscan._model.serializer import Serializer
from shipscan._model.signals import ignoring
from shipscan._model.source import lines_of
from shipscan._receiver import Receiver
from shipscan._walker import Problem


def resolve(obj: object, name: str, serializer: Serializer) -> str:
    """The module in which the receiver will look `name` up. Fails where the pickler would."""
    sign = f"(?i)pickl.*{re.escape(name.rpartition('.')[2])}|local object.*{re.escape(name.rpartition('.')[2])}"
    if "<locals>" in name or name.endswith("<lambda>"):
        alternative = serializer.instead_of_a_name
        if name.endswith("<lambda>"):
            raise Failure(
                "local-object",
                "a lambda has no name that the receiver could look up",
                f"use a top-level function or a functools.partial of one{alternative}",
                sign=sign,
            )
        outer, _, inner = name.rpartition(".<locals>.")
        raise Failure(
            "local-object",
            f"{inner} is defined inside {outer}(), where the receiver cannot look it up",
            f"move {inner} to the top level of a module{alternative}",
            sign=sign,
        )
    module: str = getattr(obj, "__module__", None) or pickle.whichmodule(obj, name)  # type: ignore[attr-defined]
    found = sys.modules.get(module)
    package = sys.modules.get(module.rpartition(".")[0])
    if found is None and hasattr(package, "__path__"):  # A part of an imported package that it loads lazily.
        with importing(), ignoring(ImportError):
            found = importlib.import_module(module)
    if found is None:
        raise Failure(
            "not-importable", f"{name} says that it is from {module}, which is not an imported module", sign=sign
        )
    for part in name.split("."):
        if (found := getattr(found, part, MISSING)) is MISSING:
            help_text = "give it a top-level name that matches its __qualname__"
            help_text = f"write `Alias = {name}` at the top level of {module}" if "[" in name else help_text
            raise Failure("not-importable", f"{module} has no {name}", help_text, sign=sign)
    if found is not obj:
        raise Failure(
            "not-importable",
            f"{module}.{name} is now a different object",
            "if a decorator replaced it, ship the decorated object; if it was redefined, ship the new one",
            sign=sign,
        )
    return module


def is_main_guard(node: ast.AST) -> bool:
    if not isinstance(node, ast.If):
        return False
    tests = node.test.values if isinstance(node.test, ast.BoolOp) and isinstance(node.test.op, ast.And) else [node.test]
    return any(ast.unparse(test) in ("__name__ == '__main__'", "'__main__' == __name__") for test in tests)


def _bindings(node: ast.AST, guarded: bool) -> Iterator[tuple[str, bool]]:
    if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
        yield node.name, guarded
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id, guarded
    elif isinstance(node, ast.alias):
        yield node.asname or node.name, guarded
    else:
        body = node.body if is_main_guard(node) else ()  # type: ignore[attr-defined]
        for child in ast.iter_child_nodes(node):
            yield from _bindings(child, guarded or child in body)


@functools.lru_cache(maxsize=1)
def _only_under_guard(source: str) -> set[str]:
    bindings: set[tuple[str, bool]] = set()
    with ignoring(SyntaxError, ValueError, RecursionError):
        bindings = set(_bindings(ast.parse(source), False))
    return {name for name, guarded in bindings if guarded and (name, False) not in bindings}


def missing_from_main(module: str, name: str, serializer: Serializer, receiver: Receiver) -> Problem | None:
    """For a name in `__main__`: the dump succeeds, but the receiver has a `__main__` of its own."""
    if serializer.by_value:
        return Problem(
            "not-importable",
            f"{name} travels by name, and the receiver does not run this script",
            "move it to a module that the receiver can import; for a cached function, ship its __wrapped__",
        )
    if not serializer.spawning and receiver.start_method in (None, "fork"):
        return None
    main = vars(sys.modules[module])
    file, spec = main.get("__file__"), main.get("__spec__")
    if not file or file == "<stdin>" or (spec and spec.name.rpartition(".")[2] == "__main__"):
        return Problem(
            "not-importable",
            f"{name} is defined in a notebook or other main module that a spawned worker does not run",
            "move it to a .py file, and import it from there",
        )
    if name.partition(".")[0] in _only_under_guard("".join(lines_of(file))):
        return Problem(
            "not-importable",
            f'{name} is defined under `if __name__ == "__main__"`, which a spawned worker skips',
            "move the definition above that line",
        )
    return None
