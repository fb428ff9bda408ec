"""Goes through a value as a serializer would, and names what is sure to fail."""

from __future__ import annotations

import builtins
from typing import Any

from shipscan._lint import syntax
from shipscan._lint.attributes import MODULE
from shipscan._lint.branches import is_about_workers
from shipscan._lint.findings import Fault, place_of
from shipscan._lint.run import Frame, Key, Process
from shipscan._lint.source import Site
from shipscan._lint.values import (
    ANY_ARGUMENTS,
    UNKNOWN,
    Box,
    Choice,
    Class,
    Definition,
    Function,
    Instance,
    Made,
    Method,
    Module,
    Outside,
    Value,
    clock,
)
from shipscan._lint.variables import variable
from shipscan._lint.written import Undecided, WrittenCall
from shipscan._model.rules import Handle

_DEEPEST = 24
_HOOKS = ("__reduce_ex__", "__reduce__", "__getstate__")
REGISTERS_REDUCERS = "copyreg dispatch_table register_serializer ForkingPickler"
_LAZILY = "\nan attribute can start as None, and be filled by the method that the worker calls"


def is_exception(name: str) -> bool:
    found = name.startswith("builtins.") and getattr(builtins, name.removeprefix("builtins."), None)
    return isinstance(found, type) and issubclass(found, BaseException)


class Payload:
    def __init__(self, frame: Frame, site: Site, serializer: str, marks: set[str]) -> None:
        """With no serializer it is inherited by a fork. `marks` are the words that `Handle.travels_with` may have."""
        self._frame, self._site, self._marks = frame, site, {*marks, serializer, "*"}
        self._knowledge = frame.run.knowledge
        self._serializer = self._knowledge.serializers.get(serializer)
        self._seen: set[int] = set()
        self._kept: list[Value] = []
        self.faults: list[Fault] = []
        self.classes: set[Key] = set()
        self.captured: list[tuple[Value, str, str]] = []
        """The variables that functions which travel whole have taken along, with their paths and names."""

    def visit(self, value: Value, path: str, depth: int = 0) -> None:
        branches = self._frame.run.process.branches
        value = branches.settled(value)
        if type(value) is Choice:
            for side, option in () if is_about_workers(value.condition) else ((True, value.yes), (False, value.no)):
                branches.apart(lambda option=option: self.visit(option, path, depth), value.condition, side)  # type: ignore[misc]
        elif (visit := _VISITS.get(type(value))) and id(value) not in self._seen and depth < _DEEPEST:
            self._seen.add(id(value))
            self._kept.append(value)  # So that its id stays its own.
            visit(self, value, path, depth + 1)

    def _add(self, code: str, site: Site, path: str, kind: str, message: str, fix: str) -> None:
        self.faults.append(Fault(code, place_of(site), path, kind, message, fix))

    def _travels(self, handle: Handle, made: Made | None) -> bool:
        words = handle.travels_with
        if not isinstance(words, str):
            try:
                words = words(WrittenCall(made, self._frame.run.process.branches)) if made else "*"
            except Undecided:
                return True
        return not self._marks.isdisjoint(words.split())

    def _handle(self, name: str, site: Site, path: str, made: Made | None = None) -> None:
        handle, kind = self._knowledge.handles[name], name.removeprefix("builtins.")
        if not self._serializer:
            if shared := handle.after_fork:
                self._add(
                    "fork-shared-handle", site, path, kind, f"forked workers would share {shared.what}", shared.help
                )
        elif not self._travels(handle, made):
            is_member = hasattr(site.node, "attr") and not handle.has_own_fix and handle.code != "lock"
            self._add(handle.code, site, path, kind, handle.message, handle.help + _LAZILY * is_member)

    def _box(self, box: Box, path: str, depth: int) -> None:
        if box.site and f"builtins.{box.kind}" in self._knowledge.handles:
            self._handle(f"builtins.{box.kind}", box.site, path)
            return
        for key, item in list(box.items.items()):
            is_shown = type(key) is not object and (box.is_exact or box.kind == "dict")
            self.visit(item, f"{path}[{key!r}]" if is_shown else f"{path}[*]", depth)

    def _made(self, made: Made, path: str, depth: int) -> None:
        if made.is_handle:
            self._handle(made.name, made.site, path, made)
        elif made.name in self._knowledge.keepers:
            self.visit_arguments(made, path, depth)

    def visit_arguments(self, made: Made, path: str, depth: int) -> None:
        """Its positional arguments have no names here, so the path passes over them."""
        for part in (made.receiver or UNKNOWN, *made.arguments.positional):
            self.visit(part, path, depth)
        for name, part in list(made.attributes.items()):
            self.visit(part, f"{path}.{name}" if name.isidentifier() else path, depth)

    def _module(self, module: Module | Outside, path: str, _: int) -> None:
        if isinstance(module, Module) or module.is_module:
            self._handle(MODULE, self._site, path)

    def _method(self, method: Method, path: str, depth: int) -> None:
        self.visit(method.receiver, f"{path}.self", depth)

    def _by_name(self, definition: Definition, path: str) -> None:
        name, site, module = definition.name, definition.site, definition.scope.module
        kind = "function" if type(definition) is Function else "class"
        if name == "lambda":
            message = "a lambda has no name that the receiver could look up"
            self._add(
                "local-object", site, path, kind, message, "use a top-level function or a functools.partial of one"
            )
        elif definition.scope.title:
            message = f"{name} is defined inside {definition.scope.title}(), where the receiver cannot look it up"
            fix = f"move {name} to the top level of a module, and pass it what it reads"
            self._add("local-object", site, path, kind, message, fix)
        elif "spawned" in self._marks and site.source.is_notebook:
            message = f"{name} is defined in a notebook, which a spawned worker does not run"
            self._add("not-importable", site, path, kind, message, "move it to a .py file, and import it from there")
        elif "spawned" in self._marks and definition.is_guarded and name not in module.scope.names:
            message = f'{name} is defined under `if __name__ == "__main__"`, which a spawned worker skips'
            self._add("not-importable", site, path, kind, message, "move the definition above that line")

    def _by_value(self, definition: Definition, path: str, depth: int) -> None:
        assert self._serializer
        if type(definition) is Class:
            for base in definition.lineage[1:]:
                self.visit(base, path, depth)
            for name in list(definition.members):
                member = definition.find(name) or UNKNOWN
                if type(member) is Function:
                    self._by_value(member, f"{path}.{name}", depth)
                else:
                    self.visit(member, f"{path}.{name}", depth)
            return
        for name, value in definition.defaults.items():  # type: ignore[attr-defined]
            self.visit(value, f"{path}.{name}", depth)
        scope = definition.scope
        for name in syntax.free_names(definition.site.node):
            if not self._serializer.module_dicts_by_name or (name in scope.names and scope.parent):
                value = variable(self._frame.run, scope, name)
                self.captured.append((value, f"{path}.{name}", name))
                self.visit(value, f"{path}.{name}", depth)

    def _definition(self, definition: Definition, path: str, depth: int) -> None:
        owner = getattr(definition, "owner", None)
        if owner and definition.name != "lambda":
            self.visit(owner, path, depth)
        elif not self._serializer or definition.is_wrapped:
            return
        elif not self._serializer.by_value:
            self._by_name(definition, path)
        elif definition.scope.title or definition.name == "lambda" or definition.scope.module.is_main:
            self._by_value(definition, path, depth)

    def visit_hidden(self, value: Definition, path: str) -> None:
        """For a definition whose name now stands for a decorator's result, so that it cannot be looked up."""
        if self._serializer and not value.is_wrapped:
            self._seen.add(id(value))
            self._by_value(value, path, 1)

    def _saved_by(self, hook: Function, instance: Instance) -> Value:
        """What the hook surely returns: an entry that it changes on only some paths is left out."""
        run, before = self._frame.run, dict(instance.attributes)
        with run.inside(Process()) as process:
            call = lambda: run.call(self._frame, Method(hook, instance), ANY_ARGUMENTS, self._site)  # noqa: E731
            state, changes = process.branches.apart(call, next(clock), True)
        if process.skipped or type(state) is not Box:
            return UNKNOWN
        items = dict(state.items) | {key: value for (_, key), (table, value) in changes.items() if table is state.items}
        sure = {key: each for key, each in items.items() if type(each) is not Choice or each is before.get(key)}
        return Box(state.kind, type(state.items)(sure), state.is_exact)

    def _instance(self, instance: Instance, path: str, depth: int) -> None:
        cls, knowledge = instance.cls, self._knowledge
        own = [base for base in cls.lineage if type(base) is Class]
        self.classes.update(base.key for base in own)
        hooks = {name: cls.find(name) for name in _HOOKS} if self._serializer else {}
        name, hook = next((each for each in hooks.items() if each[1]), ("", None))
        bases = [*(f"{base.scope.module.name}.{base.name}" for base in own), *cls.outside_bases()]
        if not hook and (handle := next((each for each in bases if each in knowledge.handles), None)):
            self._handle(handle, instance.site, path, instance.base)
            return
        is_plain = all(each in knowledge.plain_bases or is_exception(each) for each in cls.outside_bases())
        if UNKNOWN in cls.lineage or not is_plain or cls.find("__setattr__"):
            return
        if self._site.source.has(REGISTERS_REDUCERS) or cls.site.source.has(REGISTERS_REDUCERS):
            return
        if not name.startswith("__reduce"):
            self.visit(cls, path, depth)
        state: Any = Box("dict", instance.attributes, False)
        if hook:
            state = self._saved_by(hook, instance) if type(hook) is Function else UNKNOWN
        elif instance.base and instance.base.name in knowledge.keepers:
            self.visit_arguments(instance.base, path, depth)
        for key, item in list(state.items.items()) if type(state) is Box else ():
            self.visit(item, f"{path}.{key}" if type(key) is str else path, depth)


_VISITS: dict[type, Any] = {
    Box: Payload._box,
    Made: Payload._made,
    Method: Payload._method,
    Instance: Payload._instance,
    **dict.fromkeys((Module, Outside), Payload._module),
    **dict.fromkeys((Function, Class), Payload._definition),
}
