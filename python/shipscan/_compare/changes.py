"""Finds the statement that changes a value in the parent and that the worker does not run."""

from __future__ import annotations

import ast
import sys
import types
from collections.abc import Iterable, Iterator

from shipscan._compare.spot import Spot
from shipscan._model.kinds import Kinds
from shipscan._source.files import Function, Use, mentioning, parameters, parsed
from shipscan._source.members import all_namespaces

_MOST_DIFFERENCES = 8
_MUTATORS = {
    *("add", "append", "appendleft", "clear", "discard", "extend", "fill", "insert", "pop", "popleft"),
    *("popitem", "remove", "reverse", "setdefault", "sort", "update"),
}


def _changes(use: Use) -> bool:
    """Whether it assigns the name, or alters in place what the name holds."""
    if isinstance(use.node, ast.alias):
        return False
    if not isinstance(use.node.ctx, ast.Load):
        return True
    for node in ast.walk(use.statement):
        altered: ast.expr | None = None
        if isinstance(node, ast.Subscript) and not isinstance(node.ctx, ast.Load):
            altered = node
        elif isinstance(node, ast.Call):
            called = getattr(node.func, "attr", getattr(node.func, "id", ""))
            if called in ("setattr", "shuffle") and node.args:
                altered = node.args[0]
            elif called in _MUTATORS or called.endswith("_"):
                altered = getattr(node.func, "value", None)
        while isinstance(altered, ast.Subscript):
            altered = altered.value
        if altered is use.node:
            return True
    return False


def _is_global(use: Use, name: str, others: list[Use]) -> bool:
    for scope in (each for each in reversed(use.scopes) if isinstance(each, Function)):
        if any(isinstance(each, ast.Global) and name in each.names for each in ast.walk(scope)):
            return True
        if name in parameters(scope) or any(each.is_store() and each.scopes[-1:] == (scope,) for each in others):
            return False
    return True


def _statements(spot: Spot, files: Iterable[str]) -> Iterator[Use]:
    """For a library's own state, the spot's name lists the functions that set it."""
    for name in spot.name.split():
        setter = name if spot.is_standing else f"set_{name.lstrip('_')}"
        for file in mentioning(name, files):
            variables = file.variables.get(name, [])
            yield from filter(_changes, file.attributes.get(name, ()))
            if spot.key.endswith(f":{name}"):
                yield from (use for use in variables if _changes(use) and _is_global(use, name, variables))
            if spot.is_standing or spot.is_foreign:
                uses = (*file.attributes.get(setter, ()), *file.variables.get(setter, ()))
                yield from (use for use in uses if getattr(use.parent, "func", None) is use.node)


def _runs_on_import(use: Use) -> bool:
    functions = [each for each in use.scopes if isinstance(each, Function)]
    if functions:
        return getattr(functions[-1], "name", "") in ("__init__", "__post_init__") and use.method() is not None
    guards = (each.statement for each in parsed(use.file).variables.get("__name__", ()))
    return not any(
        isinstance(each, ast.If) and each.lineno <= use.node.lineno <= (each.body[-1].end_lineno or 0)
        for each in guards
    )


class Changes:
    """Of a value, and of all that holds it."""

    def __init__(self, spot: Spot, run_by_worker: Iterable[types.FunctionType], kinds: Kinds) -> None:
        functions = list(run_by_worker)
        files = {*all_namespaces(kinds), *(each.__code__.co_filename for each in functions)}
        files |= {file} if type(file := vars(sys.modules["__main__"]).get("__file__")) is str else set()
        holders: list[Spot] = []
        for each in spot.chain():
            if type(each.value) in (types.FunctionType, types.ModuleType) and holders:
                break
            holders.append(each)
        self._uses = [use for each in holders for use in _statements(each, sorted(files))]
        run = {parsed(each.__code__.co_filename).definition_of(each.__code__) for each in functions}
        self.by_worker = any(not run.isdisjoint(use.scopes) for use in self._uses if not _runs_on_import(use))
        """Then the worker keeps it up by itself, as with a cache."""

    def in_parent(self, after_start: bool) -> Use | None:
        """The nearest. Before the start, what importing the module does is done in the worker too."""
        later = [use for use in self._uses if not _runs_on_import(use)]
        at_top = [use for use in self._uses if not use.scopes and after_start]
        if at_top and isinstance(at_top[0].node, ast.Name) and at_top[0].is_store():
            del at_top[0]  # It defines the variable.
        return next(iter(later or at_top[::-1]), None)


def differing(here: dict[str, tuple[Spot, str]], there: dict[str, str]) -> list[Spot]:
    """The first few, without the parts of what differs as a whole."""
    spots = [spot for key, (spot, found) in here.items() if there.get(key, found) != found]
    return [each for each in spots if set(spots).isdisjoint(each.chain()[1:])][:_MOST_DIFFERENCES]
