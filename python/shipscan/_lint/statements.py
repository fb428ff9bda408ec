"""Follows statements. A loop's body runs once, and an exception's handler changes nothing for what comes after."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import Any

from shipscan._lint import conditions, containers, definitions, syntax, variables
from shipscan._lint.attributes import attribute_of
from shipscan._lint.branches import RAISES
from shipscan._lint.expressions import evaluate
from shipscan._lint.run import FUEL, Frame
from shipscan._lint.targets import assign
from shipscan._lint.values import (
    ABSENT,
    NO_ARGUMENTS,
    NONE,
    UNKNOWN,
    Box,
    Constant,
    Instance,
    Value,
    clock,
)

_RETURNS, _LEAVES_LOOP = object(), object()
_MOST_ROUNDS = 4
_EXPECTING = ("raises", "assertRaises", "assertRaisesRegex", "suppress")
_RUN_ON_IMPORT = (ast.Expr, ast.For, ast.While, ast.With, ast.Assert)


def _is_imported(frame: Frame) -> bool:
    """Of such a module only the names matter, and each only once it is read."""
    return not frame.scope.parent and not frame.scope.module.is_main


def execute(frame: Frame, body: list[ast.stmt]) -> object:
    """None if the code after it is reached."""
    process, is_imported = frame.run.process, _is_imported(frame)
    for node in body:
        process.steps += 1
        process.fuel = FUEL if frame.is_leading else process.fuel - 1
        if not frame.scope.parent:
            process.top_statement = frame.site(node)
        handler = None if is_imported and type(node) in _RUN_ON_IMPORT else _HANDLERS.get(type(node))
        if handler and (end := handler(frame, node)):
            return end
    return None


def _assign(frame: Frame, node: Any) -> None:
    if node.value is None:
        return
    targets = node.targets if type(node) is ast.Assign else [node.target]
    if not _is_imported(frame):
        value = evaluate(frame, node.value)
        for target in targets:
            assign(frame, target, value)
        return
    for target in targets:
        if type(target) is ast.Name:
            assign(frame, target, definitions.at_import(frame, lambda: evaluate(frame, node.value)))
        else:
            assign(frame, target, evaluate(frame, node.value) if type(target) is ast.Attribute else UNKNOWN)


def _augment(frame: Frame, node: ast.AugAssign) -> None:
    old, more = evaluate(frame, node.target), evaluate(frame, node.value)
    if type(old) is Box and old.kind == "dict":
        containers.overwrite(frame, old, more)
    else:
        assign(frame, node.target, containers.joined(old, more))


def _delete(frame: Frame, node: ast.Delete) -> None:
    for target in node.targets:
        assign(frame, target, ABSENT)


def _expression(frame: Frame, node: ast.Expr) -> None:
    evaluate(frame, node.value)


def _return(frame: Frame, node: ast.Return) -> object:
    value = evaluate(frame, node.value) if node.value else NONE
    frame.returns.append((frame.run.process.branches.assumed, value))
    return _RETURNS


def _raise(frame: Frame, node: ast.Raise) -> object:
    process = frame.run.process
    if process.worker and node.exc and type(error := evaluate(frame, node.exc)) is Instance:
        wrappers = ["BaseException" for each in process.stack if each.function and each.function.is_wrapped]
        process.worker.raised.append((error, frame.site(node.exc), " ".join(process.handlers + wrappers)))
    return RAISES


def _branch(frame: Frame, test: conditions.Open, yes: Callable[[], object], no: Callable[[], object]) -> object:
    branches = frame.run.process.branches
    first, second = branches.both(test.condition, *((yes, no) if test.side else (no, yes)))
    if first and second:
        return second if first is RAISES or second is _LEAVES_LOOP else first
    if first or second:
        branches.assumed = {**branches.assumed, test.condition: not first}
    return None


def _main_guard(frame: Frame, node: ast.If, side: bool) -> object:
    own, imported = (node.body, node.orelse) if side else (node.orelse, node.body)
    process = frame.run.process
    if not frame.scope.module.is_main:
        return execute(frame, imported)
    if not frame.scope.parent:
        execute(frame, imported)  # Its names are there for a worker.
    before, process.is_importing = process.is_importing, False
    try:
        execute(frame, own)
    finally:
        process.is_importing = before and not (imported and isinstance(imported[-1], (ast.Return, ast.Raise)))
    return None


def _if(frame: Frame, node: ast.If) -> object:
    if (side := syntax.main_guard_side(node.test)) is not None:
        return _main_guard(frame, node, side)
    decision = conditions.decide(frame, node.test, evaluate(frame, node.test))
    if isinstance(decision, bool):
        return execute(frame, node.body if decision else node.orelse)
    return _branch(frame, decision, lambda: execute(frame, node.body), lambda: execute(frame, node.orelse))


def _round(frame: Frame, body: list[ast.stmt]) -> object:
    branches = frame.run.process.branches
    assumed, end = branches.assumed, execute(frame, body)
    branches.assumed = assumed
    return None if end is _LEAVES_LOOP else end


def _maybe(frame: Frame, action: Callable[[], object]) -> None:
    frame.run.process.branches.both(next(clock), action, lambda: None)


def _for(frame: Frame, node: ast.For) -> object:
    source = evaluate(frame, node.iter)
    is_listed = type(source) is Box and source.is_exact and frame.run.process.fuel > 0
    members = containers.members_of(source) if is_listed else []  # type: ignore[arg-type]
    if 0 < len(members) <= _MOST_ROUNDS and (len(node.body) <= _MOST_ROUNDS or len(members) == 1):
        for member in members:
            assign(frame, node.target, member)
            if end := _round(frame, node.body):
                return end
    else:
        assign(frame, node.target, containers.element_of(frame, source, frame.site(node.iter)))
        _maybe(frame, lambda: _round(frame, node.body))
    _maybe(frame, lambda: execute(frame, node.orelse))
    return None


def _while(frame: Frame, node: ast.While) -> None:
    evaluate(frame, node.test)
    _maybe(frame, lambda: _round(frame, node.body))


def _catching(frame: Frame, names: list[str], body: list[ast.stmt]) -> object:
    process = frame.run.process
    before, process.handlers = process.handlers, process.handlers + names
    try:
        return execute(frame, body)
    finally:
        process.handlers = before


def _manage(frame: Frame, manager: Value, method: str, node: ast.expr) -> Value:
    if type(manager) is Instance and manager.cls.find(method):
        site = frame.site(node)
        return frame.run.call(frame, attribute_of(frame, manager, method, site), NO_ARGUMENTS, site)
    return UNKNOWN if type(manager) in (Box, Constant) else manager


def _with(frame: Frame, node: ast.With) -> object:
    managers = []
    for item in node.items:
        managers.append((manager := evaluate(frame, item.context_expr), item.context_expr))
        value = _manage(frame, manager, "__enter__", item.context_expr)
        if item.optional_vars:
            assign(frame, item.optional_vars, value)
    expected = ["PickleError Exception" for item in node.items if syntax.last_name(item.context_expr) in _EXPECTING]
    end = _catching(frame, expected, node.body)
    for manager, written in reversed(managers):
        _manage(frame, manager, "__exit__", written)
    return None if expected and end is RAISES else end


def _try(frame: Frame, node: ast.Try) -> object:
    caught = [frame.source.text_of(handler.type) if handler.type else "BaseException" for handler in node.handlers]
    end = _catching(frame, caught, node.body)

    def handle(handler: ast.ExceptHandler) -> object:
        if handler.name:
            variables.set_variable(frame, handler.name, UNKNOWN, handler)
        return execute(frame, handler.body)

    ends = [
        frame.run.process.branches.apart(lambda handler=handler: handle(handler), next(clock), True)[0]  # type: ignore[misc]
        for handler in (node.handlers if frame.is_leading or end else ())
    ]
    end = (end if all(ends) else None) if end else execute(frame, node.orelse)
    return execute(frame, node.finalbody) or end


def _match(frame: Frame, node: ast.Match) -> object:
    value, subject = evaluate(frame, node.subject), frame.source.text_of(node.subject)

    def from_case(index: int) -> object:
        if index == len(node.cases):
            return None
        case = node.cases[index]
        for part in ast.walk(case.pattern):
            if name := getattr(part, "name", None) or getattr(part, "rest", None):
                variables.set_variable(frame, name, UNKNOWN, part)
        if type(value) is Constant and type(case.pattern) is ast.MatchValue and not case.guard:
            wanted = evaluate(frame, case.pattern.value)
            if type(wanted) is Constant:
                return execute(frame, case.body) if wanted.value == value.value else from_case(index + 1)
        test = conditions.Open(f"{subject} matches {ast.unparse(case.pattern)}", True)
        return _branch(frame, test, lambda: execute(frame, case.body), lambda: from_case(index + 1))

    return from_case(0)


def _assert(frame: Frame, node: ast.Assert) -> None:
    if frame.is_leading or frame.run.process.worker:
        evaluate(frame, node.test)


_HANDLERS: dict[type, Callable[[Frame, Any], object]] = {
    ast.Assign: _assign,
    ast.AnnAssign: _assign,
    ast.AugAssign: _augment,
    ast.Delete: _delete,
    ast.Expr: _expression,
    ast.Return: _return,
    ast.Raise: _raise,
    ast.If: _if,
    ast.While: _while,
    ast.Try: _try,
    ast.Match: _match,
    ast.Assert: _assert,
    ast.Import: variables.import_,
    ast.ImportFrom: variables.import_from,
    **dict.fromkeys((ast.For, ast.AsyncFor), _for),
    **dict.fromkeys((ast.With, ast.AsyncWith), _with),
    **dict.fromkeys((ast.Global, ast.Nonlocal), variables.declare),
    **dict.fromkeys((ast.Break, ast.Continue), lambda *_: _LEAVES_LOOP),
    **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef), definitions.define),
}
