"""Follows a call into one of the project's functions."""

from __future__ import annotations

import ast

from shipscan._lint import syntax
from shipscan._lint.attributes import forget, placed
from shipscan._lint.run import Frame
from shipscan._lint.source import Site
from shipscan._lint.values import (
    GIVEN,
    NONE,
    UNKNOWN,
    Arguments,
    Box,
    Constant,
    Function,
    Instance,
    Outside,
    Scope,
    Table,
    Unknown,
    Value,
    clock,
    either,
    is_plain,
    sequence,
)

_DEEPEST = 14
_MOST_LEADING_CALLS = 12


def _default(frame: Frame, function: Function, name: str, node: ast.expr, is_partial: bool) -> Value:
    """Where a caller may pass more, a number is whatever they choose, and anything else stays at its default."""
    if name in function.defaults:
        return function.defaults[name]
    if type(node) is ast.Constant and node.value is None and is_partial and frame.run.process.worker:
        return GIVEN  # The task's own arguments are not followed to its worker.
    if type(node) is ast.Constant:
        return UNKNOWN if is_partial and type(node.value) in (int, float) else Constant(node.value)
    return frame.run.evaluate(Frame(frame.run, function.scope, function.site.source), node)


def _bind(frame: Frame, function: Function, arguments: Arguments) -> None:
    node, names = function.site.node, frame.scope.names
    given = node.args
    positional = given.posonlyargs + given.args
    names.update(zip((each.arg for each in positional), arguments.positional, strict=False))
    rest, defaults = dict(arguments.named), syntax.defaults_of(node) if given.defaults or given.kwonlyargs else {}
    for parameter in positional[len(arguments.positional) :] + given.kwonlyargs:
        name = parameter.arg
        if name in rest:
            names[name] = rest.pop(name)
            continue
        default = defaults.get(name)
        names[name] = _default(frame, function, name, default, arguments.is_partial) if default else Unknown()
    for name, default in defaults.items():
        if type(value := names[name]) in (Unknown, Outside) and getattr(default, "value", 0) is None:
            names[name] = GIVEN if type(value) is Unknown or value.name.startswith("builtins.") else value  # type: ignore[attr-defined]
    if given.vararg:
        names[given.vararg.arg] = sequence("tuple", arguments.positional[len(positional) :], not arguments.is_partial)
    if given.kwarg:
        names[given.kwarg.arg] = Box("dict", Table(rest), not arguments.is_partial)


def _result(frame: Frame, falls_through: bool, before: int) -> Value:
    """`before`: how many conditions the caller had assumed."""
    returns = frame.returns
    result = NONE if falls_through else returns.pop()[1] if returns else UNKNOWN
    for assumed, value in reversed(returns):
        condition, side = next(reversed(assumed.items())) if len(assumed) > before else (next(clock), True)
        result = either(condition, value, result) if side else either(condition, result, value)
    return result


def _follow(caller: Frame, function: Function, arguments: Arguments, site: Site, is_leading: bool) -> Value:
    run, node = caller.run, function.site.node
    process, branches = run.process, run.process.branches
    frame = Frame(run, Scope(function.scope.module, function.scope, function.name), function.site.source, function)
    frame.is_leading = is_leading
    frame.receiver = arguments.positional[0] if arguments.positional else None
    _bind(frame, function, arguments)
    assumed = branches.assumed
    process.stack.append(frame)
    process.running.add(node)
    try:
        if type(node) is ast.Lambda:
            return run.evaluate(frame, node.body)
        result = _result(frame, not run.execute(frame, node.body), len(assumed))
        return (
            result
            if is_plain(result) or type(site.node) is not ast.Call or process.worker
            else placed(frame, result, site)
        )
    finally:
        process.stack.pop()
        process.running.discard(node)
        branches.assumed = assumed


def _pass_over(frame: Frame, function: Function, arguments: Arguments) -> Value:
    """Forgets what it may change."""
    receiver = arguments.positional[0] if arguments.positional else None
    if type(receiver) is Instance and not all(map(is_plain, receiver.attributes.values())):
        forget(frame, receiver, syntax.attributes_set_by(function.site.node) & receiver.attributes.keys())
    return UNKNOWN


def call_function(frame: Frame, function: Function, arguments: Arguments, site: Site) -> Value:
    run, key, node = frame.run, function.key, function.site.node
    process = run.process
    is_leading = key in run.leading and process.outcome is not None and process.calls[key] < _MOST_LEADING_CALLS
    if (process.fuel <= 0 and not is_leading) or len(process.stack) > _DEEPEST or node in process.running:
        process.skipped += 1
        return _pass_over(frame, function, arguments)
    if function.is_wrapped and not arguments.positional:  # As with a command line's decorator, which passes them.
        arguments = arguments._replace(is_partial=True)
    is_paused = type(node) is ast.AsyncFunctionDef or function.site.source.is_generator(node)
    if is_leading:
        process.unused.pop(key, None)
        process.unused.pop((key, id(arguments.get("", 0))), None)
    elif is_paused and not process.worker:
        is_generator = type(node) is ast.FunctionDef and not function.is_wrapped
        return Box("generator", Table(), False, site) if is_generator else _pass_over(frame, function, arguments)
    process.calls[key] += is_leading
    result = run.repeats.follow(
        process, function, arguments, lambda: _follow(frame, function, arguments, site, is_leading)
    )
    return UNKNOWN if is_paused else result
