"""The value of an expression."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import Any

from shipscan._lint import conditions, containers, syntax
from shipscan._lint.attributes import attribute_of
from shipscan._lint.definitions import function_of
from shipscan._lint.run import Frame
from shipscan._lint.targets import assign
from shipscan._lint.values import (
    ABSENT,
    NO_ARGUMENTS,
    TEXT,
    UNKNOWN,
    Arguments,
    Box,
    Constant,
    Outside,
    Scope,
    Table,
    Unknown,
    Value,
    any_of,
    either,
    sequence,
)
from shipscan._lint.variables import variable

_KINDS = {ast.List: "list", ast.Tuple: "tuple", ast.Set: "set"}
_COMPREHENSIONS = {ast.ListComp: "list", ast.SetComp: "set", ast.DictComp: "dict", ast.GeneratorExp: "generator"}
_LONGEST_LITERAL = 100


def evaluate(frame: Frame, node: ast.expr) -> Value:
    handler = _HANDLERS.get(type(node))
    return handler(frame, node) if handler else UNKNOWN


def _name(frame: Frame, node: ast.Name) -> Value:
    worker, function = frame.run.process.worker, frame.function
    if not worker or (frame.scope.module, node.id) not in worker.parents:
        return variable(frame.run, frame.scope, node.id)
    is_global = function is not None and node.id in syntax.free_names(function.site.node)  # Not a local with no value.
    is_needed = is_global and "NameError" not in " ".join(frame.run.process.handlers)
    return variable(frame.run, frame.scope, node.id, frame.site(node) if is_needed else None)


def _attribute(frame: Frame, node: ast.Attribute) -> Value:
    holder = evaluate(frame, node.value)
    return UNKNOWN if type(holder) is Unknown else attribute_of(frame, holder, node.attr, frame.site(node))


def _subscript(frame: Frame, node: ast.Subscript) -> Value:
    holder, key = evaluate(frame, node.value), evaluate(frame, node.slice)
    if type(holder) is Unknown or type(node.slice) is ast.Slice:
        return UNKNOWN
    return containers.item_of(frame, holder, key, frame.site(node))


def _elements(frame: Frame, nodes: list[ast.expr]) -> tuple[list[Value], list[Value], bool]:
    """Those whose position is known, the others, and whether that is all."""
    placed: list[Value] = []
    others: list[Value] = []
    is_exact = len(nodes) <= _LONGEST_LITERAL
    for node in nodes[:_LONGEST_LITERAL]:
        if type(node) is not ast.Starred:
            (placed if is_exact else others).append(evaluate(frame, node))
        elif type(box := evaluate(frame, node.value)) is Box:
            is_exact &= box.is_exact
            (placed if is_exact else others).extend(containers.members_of(box))
        else:
            is_exact = False
    return placed, others, is_exact


def _sequence(frame: Frame, node: ast.List) -> Value:
    placed, others, is_exact = _elements(frame, node.elts)
    return sequence(_KINDS[type(node)], placed + others, is_exact)


def _dict(frame: Frame, node: ast.Dict) -> Value:
    box = Box("dict", Table(), len(node.keys) <= _LONGEST_LITERAL)
    for key, value in zip(node.keys[:_LONGEST_LITERAL], node.values, strict=False):
        if key is None:
            containers.update(frame, box, evaluate(frame, value))
        else:
            known = evaluate(frame, key)
            box.is_exact &= type(known) is Constant
            box.items[known.value if type(known) is Constant else object()] = evaluate(frame, value)
    return box


def _arguments(frame: Frame, node: ast.Call, callee: Value) -> Arguments:
    positional, others, is_exact = _elements(frame, node.args)
    named = {"[*]": any_of(others)} if others and type(callee) is Outside else {}
    for keyword in node.keywords:
        value = evaluate(frame, keyword.value)
        if keyword.arg:
            named[keyword.arg] = value
        else:
            containers.update(frame, box := Box("dict", Table(), True), value)
            named |= {key: each for key, each in box.items.items() if type(key) is str}
            is_exact &= box.is_exact
    return Arguments(positional, named, not is_exact)


def _call(frame: Frame, node: ast.Call) -> Value:
    callee = evaluate(frame, node.func)
    arguments = _arguments(frame, node, callee) if node.args or node.keywords else NO_ARGUMENTS
    site = frame.site(node)
    result = UNKNOWN if type(callee) is Unknown else frame.run.call(frame, callee, arguments, site)
    return Unknown(site, syntax.last_name(node)[:1].isupper()) if result is UNKNOWN else result


def _choose(frame: Frame, test: ast.expr, value: Value, yes: Callable[[], Value], no: Callable[[], Value]) -> Value:
    decision = conditions.decide(frame, test, value)
    if isinstance(decision, bool):
        return yes() if decision else no()
    sides = (yes, no) if decision.side else (no, yes)
    return either(decision.condition, *frame.run.process.branches.both(decision.condition, *sides))


def _conditional(frame: Frame, node: ast.IfExp) -> Value:
    test = evaluate(frame, node.test)
    return _choose(frame, node.test, test, lambda: evaluate(frame, node.body), lambda: evaluate(frame, node.orelse))


def _boolean(frame: Frame, node: ast.BoolOp, start: int = 0) -> Value:
    first = evaluate(frame, node.values[start])
    if start + 1 == len(node.values):
        return first
    is_or = type(node.op) is ast.Or
    own = Constant(False) if type(first) is Unknown and not is_or else first
    sides = (lambda: own, lambda: _boolean(frame, node, start + 1))
    return _choose(frame, node.values[start], first, *(sides if is_or else sides[::-1]))


def _compare(frame: Frame, node: ast.Compare) -> Value:
    left, *others = (evaluate(frame, each) for each in (node.left, *node.comparators))
    return UNKNOWN if len(others) > 1 else conditions.compare(node.ops[0], left, others[0])


def _unary(frame: Frame, node: ast.UnaryOp) -> Value:
    value = evaluate(frame, node.operand)
    if type(node.op) is ast.Not:
        return conditions.negated(value)
    is_number = type(value) is Constant and type(value.value) is int and type(node.op) is ast.USub
    return Constant(-value.value) if is_number else UNKNOWN  # type: ignore[attr-defined]


def _binary(frame: Frame, node: ast.BinOp) -> Value:
    left, right = evaluate(frame, node.left), evaluate(frame, node.right)
    if type(node.op) in (ast.Add, ast.Mult) and (type(left) is Box or type(right) is Box):
        return containers.joined(left, right)
    if type(node.op) is ast.BitOr and type(merged := containers.copy_of(left, "dict")) is Box:
        return containers.overwrite(frame, merged, right)
    if type(node.op) in (ast.Mult, ast.FloorDiv) and type(left) is Constant and left.value == 0:
        return left
    is_text = any(each is TEXT or (type(each) is Constant and type(each.value) is str) for each in (left, right))
    return TEXT if is_text and type(node.op) in (ast.Add, ast.Mod) else UNKNOWN


def _formatted(frame: Frame, node: ast.JoinedStr) -> Value:
    for part in node.values if frame.run.process.worker else ():  # Only to see what it reads.
        if type(part) is ast.FormattedValue:
            evaluate(frame, part.value)
    return TEXT


def _named(frame: Frame, node: ast.NamedExpr) -> Value:
    value = evaluate(frame, node.value)
    assign(frame, node.target, value)
    return value


def _comprehension(frame: Frame, node: Any) -> Value:
    box = Box(_COMPREHENSIONS[type(node)], Table(), False, frame.site(node))
    outer, frame.scope = frame.scope, Scope(frame.scope.module, frame.scope, frame.scope.title)
    *first, last = node.generators

    def kept(tests: list[ast.expr]) -> Value:
        if tests:
            return _choose(frame, tests[0], evaluate(frame, tests[0]), lambda: kept(tests[1:]), lambda: ABSENT)
        return evaluate(frame, node.value if box.kind == "dict" else node.elt)

    try:
        for loop in first:
            assign(frame, loop.target, containers.element_of(frame, evaluate(frame, loop.iter), frame.site(loop.iter)))
        source = evaluate(frame, last.iter)
        is_listed = type(source) is Box and source.kind == "dict_items" and 0 < len(source.items) <= _LONGEST_LITERAL
        members = containers.members_of(source) if is_listed else []  # type: ignore[arg-type]
        for member in members or [containers.element_of(frame, source, frame.site(last.iter))]:
            assign(frame, last.target, member)
            key = evaluate(frame, node.key) if box.kind == "dict" else UNKNOWN
            box.items[key.value if type(key) is Constant else object()] = kept(last.ifs)
    finally:
        frame.scope = outer
    return box


def _slice(frame: Frame, node: ast.Slice) -> Value:
    for part in filter(None, (node.lower, node.upper, node.step)):
        evaluate(frame, part)
    return UNKNOWN


def _passed_on(frame: Frame, node: ast.Await | ast.Yield | ast.YieldFrom | ast.Starred) -> Value:
    if node.value:
        evaluate(frame, node.value)
    return UNKNOWN


_HANDLERS: dict[type, Callable[[Frame, Any], Value]] = {
    ast.Constant: lambda _, node: Constant(node.value),
    ast.Name: _name,
    ast.Attribute: _attribute,
    ast.Subscript: _subscript,
    ast.Slice: _slice,
    ast.Call: _call,
    ast.Dict: _dict,
    ast.Lambda: function_of,
    ast.IfExp: _conditional,
    ast.BoolOp: _boolean,
    ast.Compare: _compare,
    ast.UnaryOp: _unary,
    ast.BinOp: _binary,
    ast.JoinedStr: _formatted,
    ast.NamedExpr: _named,
    **dict.fromkeys(_KINDS, _sequence),
    **dict.fromkeys(_COMPREHENSIONS, _comprehension),
    **dict.fromkeys((ast.Await, ast.Yield, ast.YieldFrom, ast.Starred), _passed_on),
}
