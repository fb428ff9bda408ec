"""Finds the statement that changes a value in the parent and that the worker does not run."""

from __future__ import annotations

import ast
import itertools
import sys
import types
from collections.abc import Collection, Iterable, Iterator

from shipscan._compare.spot import Spot
from shipscan._model.kinds import Kinds
from shipscan._source.files import Function, Use, mentioning, parameters, parsed
from shipscan._source.members import all_namespaces

_MOST_DIFFERENCES = 8
_SCOPES = (types.FunctionType, types.ModuleType)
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


def _may_be_on(use: Use, holder: Spot | None, kinds: Kinds) -> bool:
    """An attribute of `self` concerns only the method's own class."""
    if (method := use.method()) is None or holder is None:
        return True
    cls = holder.value if issubclass(holder.cls, type) else holder.cls
    return any(name.endswith(f".{method[0].name}") for name in kinds.of(cls).lineage)


def _statements(spot: Spot, files: Iterable[str], kinds: Kinds) -> Iterator[Use]:
    """For a library's own state, the spot's name lists the functions that set it."""
    for name in spot.name.split():
        setter = name if spot.is_standing else f"set_{name.lstrip('_')}"
        for file in mentioning(name, files):
            variables = file.variables.get(name, [])
            yield from (
                use for use in file.attributes.get(name, ()) if _changes(use) and _may_be_on(use, spot.above, kinds)
            )
            if spot.key.endswith(f":{name}"):
                yield from (use for use in variables if _changes(use) and _is_global(use, name, variables))
            if spot.is_standing or spot.is_foreign:
                uses = (*file.attributes.get(setter, ()), *file.variables.get(setter, ()))
                yield from (use for use in uses if getattr(use.parent, "func", None) is use.node)


def _functions_around(use: Use) -> list[Function]:
    return [each for each in use.scopes if isinstance(each, Function)]


def _is_guarded(use: Use) -> bool:
    guards = (each.statement for each in parsed(use.file).variables.get("__name__", ()))
    ends = ((each.lineno, each.body[-1].end_lineno or 0) for each in guards if isinstance(each, ast.If))
    return any(first <= use.node.lineno <= last for first, last in ends)


def _runs_on_import(use: Use, files: list[str]) -> bool:
    """A constructor counts, and so does an assignment in a function that only the top level of a module names."""
    if not (functions := _functions_around(use)):
        return not _is_guarded(use)
    name = getattr(functions[-1], "name", "")
    if use.method():
        return name in ("__init__", "__post_init__")
    if not name or not use.is_store():
        return False
    calls = [each for file in mentioning(name, files) for each in file.variables.get(name, ())]
    calls += [
        each for file in mentioning(name, files) for each in file.attributes.get(name, ()) if each.file != use.file
    ]
    return bool(calls) and not any(_functions_around(each) or _is_guarded(each) for each in calls)


def _definitions(functions: Iterable[types.CodeType]) -> set[Function | None]:
    return {parsed(each.co_filename).definition_of(each) for each in functions}


def may_have_run(run_by_worker: Collection[types.CodeType], use: Use) -> bool:
    """A function that reaches the data set through `get_worker_info` can run only in a worker."""
    nodes = [] if use.method() else [node for each in _functions_around(use)[-1:] for node in ast.walk(each)]
    is_a_workers = any(getattr(node, "attr", getattr(node, "id", "")) == "get_worker_info" for node in nodes)
    return not is_a_workers or not _definitions(run_by_worker).isdisjoint(use.scopes)


class Changes:
    """Of a value, and of all that holds it."""

    def __init__(self, spot: Spot, run_by_worker: Collection[types.CodeType], kinds: Kinds) -> None:
        main = vars(sys.modules["__main__"]).get("__file__")
        files = sorted({*all_namespaces(kinds), *(each.co_filename for each in run_by_worker), str(main)})
        holders = [spot, *itertools.takewhile(lambda each: each.cls not in _SCOPES, spot.chain()[1:])]
        found = [sorted(_statements(each, files, kinds), key=lambda use: not _is_guarded(use)) for each in holders]
        self._uses = [use for each in found for use in each]
        self._later = [use for use in self._uses if not _runs_on_import(use, files)]
        run = _definitions(run_by_worker)
        self.by_worker = any(
            not run.isdisjoint(use.scopes) for use in self._uses if not use.method() or use in self._later
        )
        """Then the worker keeps it up by itself, as with a cache."""

    def in_parent(self, after_start: bool) -> Use | None:
        """The nearest. Before the start, what importing the module does is done in the worker too."""
        on_import = [use for use in self._uses if after_start and not use.method() and use not in self._later]
        defining = [use for use in on_import if isinstance(use.node, ast.Name) and use.is_store() and not use.scopes]
        return next((use for use in (*self._later, *on_import[::-1]) if use not in defining[:1]), None)


def differing(here: dict[str, tuple[Spot, str]], there: dict[str, str]) -> list[Spot]:
    """The first few, without the parts of what differs as a whole."""
    spots = {spot: None for key, (spot, found) in here.items() if there.get(key, found) != found}
    return [each for each in spots if spots.keys().isdisjoint(each.chain()[1:])][:_MOST_DIFFERENCES]
