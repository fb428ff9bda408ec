"""Where following starts: a function, a class, or a file as a script."""

from __future__ import annotations

import ast
import os
from typing import NamedTuple

from shipscan._lint import syntax
from shipscan._lint.definitions import class_of
from shipscan._lint.findings import Outcome, ShipPoint, place_of
from shipscan._lint.instances import leading_methods, suppose
from shipscan._lint.payload import Payload
from shipscan._lint.run import FUEL, Frame, Key, Process, Run
from shipscan._lint.source import Source
from shipscan._lint.values import (
    ANY_ARGUMENTS,
    Class,
    Function,
    Instance,
    Method,
)
from shipscan._lint.variables import global_of

_MOST_UNUSED = 24


class Entry(NamedTuple):
    source: Source
    line: int
    """Of a top-level function or class; 0 for the script."""
    name: str = ""

    @property
    def key(self) -> Key:
        return self.source, self.line


def entry_at(source: Source, line: int) -> tuple[Entry, list[Key]] | None:
    """The entry that reaches a line, and the functions around that line."""
    around = list(syntax.statements_around(source.tree.body, line))
    if not around:
        return (Entry(source, 0), []) if source.tree.body and source.lines[line - 1].startswith("@") else None
    definitions = [each for each in around if isinstance(each, (*syntax.FUNCTIONS, ast.ClassDef))]
    functions = [(source, each.lineno) for each in definitions if isinstance(each, syntax.FUNCTIONS)]
    is_guarded = isinstance(around[0], ast.If) and syntax.main_guard_side(around[0].test) is not None
    if is_guarded or not definitions or source.is_notebook:
        return Entry(source, 0), functions
    return Entry(source, definitions[0].lineno, definitions[0].name), functions


def _is_script(source: Source) -> bool:
    """A module of a package may have a guard for a try of its own."""
    is_in_package = os.path.exists(os.path.join(os.path.dirname(source.path), "__init__.py"))
    return source.has("__main__") and not is_in_package


def _call_unused(frame: Frame) -> None:
    process = frame.run.process
    process.is_importing = False
    for _ in range(_MOST_UNUSED):
        if not process.unused:
            return
        callee = process.unused.pop(next(iter(process.unused)))
        function = callee.function if type(callee) is Method else callee
        assert type(function) is Function
        if type(callee) is Method and type(instance := callee.receiver) is Instance:
            instance.is_supposed = True
            callee = {"staticmethod": function, "classmethod": Method(function, instance.cls)}.get(
                function.binding, callee
            )
        process.fuel = FUEL
        frame.run.call(frame, callee, ANY_ARGUMENTS, function.site)


def _as_shipped(frame: Frame, instance: Instance, destination: str, outcome: Outcome) -> None:
    cls, method = instance.cls, frame.run.start_method
    payload = Payload(frame, cls.site, "" if method == "fork" else "forking", {"at_start"})
    payload.visit(instance, cls.name)
    point = ShipPoint(place_of(cls.site), destination, "forking", method, True)
    outcome.supposed = [(each, point) for each in payload.faults]


def _follow_class(frame: Frame, node: ast.ClassDef, outcome: Outcome) -> None:
    run = frame.run
    cls = global_of(run, frame.scope.module, node.name)
    cls = cls if type(cls) is Class and cls.site.node is node else class_of(frame, node)
    bases = cls.outside_bases()
    destination = next(filter(None, map(run.knowledge.shipped_bases.get, bases)), "")
    is_ship_point = any(base in run.knowledge.ships for base in bases)
    if not (destination or is_ship_point or leading_methods(frame, cls)):
        return
    if is_ship_point and type(constructor := cls.members.get("__init__")) is Function:
        run.leading.add(constructor.key)
    instance = suppose(frame, cls)
    outcome.is_base = bool(destination)
    outcome.leads_on |= is_ship_point
    if destination and type(instance) is Instance and not frame.source.is_test and not _is_script(frame.source):
        _as_shipped(frame, instance, destination, outcome)


def follow(run: Run, entry: Entry) -> Outcome:
    outcome, source = Outcome(), entry.source
    module = run.modules.of(source, is_main=not entry.line)
    frame = Frame(run, module.scope, source)
    with run.inside(Process(outcome, is_importing=module.is_main)) as process:
        if module.is_main:
            run.execute(frame, source.tree.body)
        else:
            global_of(run, module, "")  # Imports it.
            node = next(
                each for each in syntax.statements_around(source.tree.body, entry.line) if each.lineno == entry.line
            )
            if isinstance(node, ast.ClassDef):
                _follow_class(frame, node, outcome)
            else:
                process.unused[entry.key] = Function(frame.site(node), module.scope)
        _call_unused(frame)
    outcome.followed, outcome.is_whole = set(+process.calls), not process.skipped
    return outcome
