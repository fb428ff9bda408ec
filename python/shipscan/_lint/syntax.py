"""Questions that the syntax tree alone answers."""

from __future__ import annotations

import ast
import functools
from collections.abc import Iterator
from typing import Any

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_SCOPES = (*FUNCTIONS, ast.Lambda, ast.ClassDef)
_remembered = functools.lru_cache(maxsize=2048)


def parameters_of(function: Any) -> list[ast.arg]:
    given = function.args
    return [each for each in (*given.posonlyargs, *given.args, given.vararg, *given.kwonlyargs, given.kwarg) if each]


def own_nodes(definition: Any) -> Iterator[ast.AST]:
    """Those of its body, without what lies inside further definitions or annotations."""
    waiting = [*definition.body] if isinstance(definition.body, list) else [definition.body]
    for node in waiting:
        yield node
        if isinstance(node, ast.AnnAssign):
            waiting += filter(None, (node.target, node.value))
        elif not isinstance(node, _SCOPES):
            waiting += ast.iter_child_nodes(node)


@_remembered
def free_names(definition: Any) -> list[str]:
    """The variables of enclosing scopes that it reads."""
    read: dict[str, None] = {}
    bound = set() if isinstance(definition, ast.ClassDef) else {each.arg for each in parameters_of(definition)}
    declared: set[str] = set()
    for node in own_nodes(definition):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            read[node.id] = None
        elif isinstance(node, ast.Name):
            bound.add(node.id)
        elif isinstance(node, (ast.Global, ast.Nonlocal)):
            declared.update(node.names)
        elif isinstance(node, ast.alias):
            bound.add(node.asname or node.name.partition(".")[0])
        elif name := getattr(node, "name", None):
            bound.add(name)
        if isinstance(node, _SCOPES):
            read |= dict.fromkeys(free_names(node))
    return [name for name in read if name not in bound or name in declared]


@_remembered
def is_generator(function: Any) -> bool:
    return any(isinstance(node, (ast.Yield, ast.YieldFrom)) for node in own_nodes(function))


@_remembered
def attributes_set_by(method: Any) -> set[str]:
    """Those of its first parameter that it assigns or deletes."""
    receiver = next((each.arg for each in parameters_of(method)), "")
    stores = (node for node in own_nodes(method) if isinstance(node, ast.Attribute) and type(node.ctx) is not ast.Load)
    return {node.attr for node in stores if isinstance(node.value, ast.Name) and node.value.id == receiver}


def main_guard_side(test: ast.expr) -> bool | None:
    """For a test of `__name__`: the side that only the script runs."""
    if isinstance(test, ast.BoolOp):
        return next((side for side in map(main_guard_side, test.values) if side is not None), None)
    if isinstance(test, ast.Compare) and any(
        isinstance(each, ast.Name) and each.id == "__name__" for each in (test.left, *test.comparators)
    ):
        return not isinstance(test.ops[0], (ast.NotEq, ast.NotIn))
    return None


def last_name(node: ast.expr | None) -> str:
    """Of a decorator, an annotation or a callee: `c` for `a.b.c(...)`."""
    while isinstance(node, (ast.Call, ast.Subscript)):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def statements_around(body: list[ast.stmt], line: int) -> Iterator[ast.stmt]:
    """Those that hold the line, outermost first, apart from imports."""
    for node in body:
        if node.lineno <= line <= (node.end_lineno or 0) and not isinstance(node, (ast.Import, ast.ImportFrom)):
            yield node
            for part in (node, *getattr(node, "handlers", ()), *getattr(node, "cases", ())):
                for block in ("body", "orelse", "finalbody"):
                    yield from statements_around(getattr(part, block, []), line)
            return


@_remembered
def defaults_of(function: Any) -> dict[str, ast.expr]:
    given = function.args
    positional = zip(reversed(given.posonlyargs + given.args), reversed(given.defaults), strict=False)
    pairs = (*positional, *zip(given.kwonlyargs, given.kw_defaults, strict=True))
    return {parameter.arg: default for parameter, default in pairs if default}
