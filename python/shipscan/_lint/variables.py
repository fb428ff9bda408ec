"""Reads and sets variables, and a module's members."""

from __future__ import annotations

import ast
import builtins

from shipscan._lint.run import Frame, Run
from shipscan._lint.source import Site
from shipscan._lint.values import (
    UNKNOWN,
    Choice,
    Constant,
    Deferred,
    Module,
    Outside,
    Scope,
    Value,
    for_each_option,
)

_BUILTINS: dict[str, Value] = {name: Outside(f"builtins.{name}") for name in vars(builtins) if not name.startswith("_")}


def _worked_out(run: Run, value: Value) -> Value:
    if type(value) is Choice:
        value = run.process.branches.settled(value)
        if type(value) is Choice:
            return for_each_option(value, lambda each: each.get() if type(each) is Deferred else each)
    return value.get() if type(value) is Deferred else value


def global_of(run: Run, module: Module, name: str, reader: Site | None = None) -> Value | None:
    if not module.is_started and module.source:
        module.is_started = True
        with run.importing():
            run.execute(Frame(run, module.scope, module.source), module.source.tree.body)
    process = run.process
    if process.late and (module, name) in process.late:
        return _worked_out(run, process.late[module, name])
    if process.worker and reader and (module, name) in process.worker.parents:
        process.worker.reads.setdefault((module, name), reader)
    if name in module.scope.names:
        return _worked_out(run, module.scope.names[name])
    stars, module.stars = module.stars, []  # They may form a circle.
    try:
        others = (each.get() for each in reversed(stars) if not name.startswith("_"))
        return next(filter(None, (_starred(run, other, name) for other in others)), None)
    finally:
        module.stars = stars


def _starred(run: Run, module: Value, name: str) -> Value | None:
    if type(module) is Outside:
        return found if (found := outside_member(run, module.name, name)) is not UNKNOWN else None
    return global_of(run, module, name) if type(module) is Module else None


def outside_member(run: Run, owner: str, attribute: str, receiver: Value | None = None) -> Value:
    name = run.knowledge.member(owner, attribute)
    return Outside(name, receiver) if name in run.knowledge.known else UNKNOWN


def module_member(run: Run, module: Value, name: str, reader: Site | None = None) -> Value:
    if type(module) is Outside:
        return outside_member(run, module.name, name)
    if type(module) is not Module:
        return UNKNOWN
    found = global_of(run, module, name, reader)
    if (found is None or found is UNKNOWN) and module.folder:
        return run.modules.inside(module.folder, name) or UNKNOWN
    return found or UNKNOWN


def variable(run: Run, scope: Scope, name: str, reader: Site | None = None) -> Value:
    scope = scope.declared.get(name, scope)
    while scope.parent:
        if name in scope.names:
            return _worked_out(run, scope.names[name])
        scope = scope.parent
    module = scope.module
    if name == "__name__":
        return UNKNOWN if module.is_main else Constant(module.name)
    return global_of(run, module, name, reader) or _BUILTINS.get(name, UNKNOWN)


def set_global(run: Run, module: Module, name: str, value: Value, site: Site) -> None:
    process = run.process
    if process.is_importing:
        run.put(module.scope.names, name, value)
    else:
        run.put(process.late, (module, name), value)
        process.late_sites.setdefault((module, name), site)


def set_variable(frame: Frame, name: str, value: Value, node: ast.AST) -> None:
    scope = frame.scope.declared.get(name, frame.scope)
    if scope.parent:
        frame.run.put(scope.names, name, value)
    else:
        set_global(frame.run, scope.module, name, value, frame.site(node))


def declare(frame: Frame, node: ast.Global | ast.Nonlocal) -> None:
    for name in node.names if frame.scope.parent else ():
        scope: Scope = frame.scope.parent  # type: ignore[assignment]
        while scope.parent and (type(node) is ast.Global or name not in scope.names):
            scope = scope.parent
        frame.scope.declared[name] = scope


def _descend(run: Run, module: Value, parts: list[str]) -> Value:
    for part in parts:
        if type(module) is Module:
            module = (module.folder and run.modules.inside(module.folder, part)) or module_member(run, module, part)
        elif type(module) is Outside:
            module = Outside(run.knowledge.member(module.name, part), is_module=True)
    return module


def import_(frame: Frame, node: ast.Import) -> None:
    run, source = frame.run, frame.source

    def find(alias: ast.alias) -> Value:
        top, *rest = alias.name.split(".")
        module = run.modules.top_level(top, source, rest[0] if rest else "")
        return _descend(run, module, rest) if alias.asname else module

    for alias in node.names:
        name = alias.asname or alias.name.partition(".")[0]
        set_variable(frame, name, Deferred(lambda alias=alias: find(alias)), alias)  # type: ignore[misc]


def import_from(frame: Frame, node: ast.ImportFrom) -> None:
    run, source = frame.run, frame.source

    def find(name: str) -> Value:
        parts = node.module.split(".") if node.module else []
        if node.level:
            module = _descend(run, run.modules.relative(node.level, source), parts)
        else:
            module = _descend(run, run.modules.top_level(parts[0], source, [*parts, name][1]), parts[1:])
        return module if name == "*" else module_member(run, module, name)

    for alias in node.names:
        found = Deferred(lambda name=alias.name: find(name))  # type: ignore[misc]
        if alias.name == "*":
            frame.scope.module.stars.append(found)
        else:
            set_variable(frame, alias.asname or alias.name, found, alias)
