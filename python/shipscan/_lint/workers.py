"""Follows a task on its worker: which globals it misses there, and which of its exceptions cannot come back."""

from __future__ import annotations

import builtins
import re
from collections.abc import Iterator

from shipscan._lint import syntax
from shipscan._lint.attributes import attribute_of
from shipscan._lint.findings import Fault, place_of
from shipscan._lint.payload import REGISTERS_REDUCERS, is_exception
from shipscan._lint.run import Frame, Process, Worker
from shipscan._lint.source import Site
from shipscan._lint.values import ANY_ARGUMENTS, UNKNOWN, Constant, Function, Instance, Module, Unknown, Value, clock

Task = tuple[Value, str]
"""What is called, or an object and its method."""


def follow(frame: Frame, tasks: list[Task], site: Site) -> tuple[Process, Value]:
    """Gives the worker, and the result of its last task."""
    run = frame.run
    with run.inside(Process(worker=Worker(run.process.late, {}, []))) as process:

        def work() -> Value:
            result: Value = UNKNOWN
            for task, method in tasks:
                callee = attribute_of(frame, task, method, site) if method else task
                process.skipped += not method and type(task) is Unknown  # It could set any global.
                result = run.call(frame, callee, ANY_ARGUMENTS, site)
            return result

        return process, process.branches.apart(work, next(clock), True)[0]


def _is_set_by_a_function(module: Module, name: str) -> bool:
    declared = rf"^\s*global\b.*\b{name}\b|\bglobals\(\)".encode()
    return bool(module.source and re.search(declared, module.source.data, re.MULTILINE))


def lost_globals(parent: Process, child: Process, root: str) -> Iterator[Fault]:
    assert child.worker
    for (module, name), reader in child.worker.reads.items():
        setter = parent.late_sites[module, name]
        if (module, name) in child.late_sites or (child.skipped and _is_set_by_a_function(module, name)):
            continue
        imported, here = module.scope.names.get(name), parent.late[module, name]
        if type(imported) is Constant and type(here) is Constant and imported.value == here.value:
            continue
        is_missing = imported is None and not module.stars
        if not is_missing and setter.source is not module.source and not module.is_main and child.skipped:
            continue
        state = "does not exist there" if is_missing else "has the value there that importing gives it"
        yield Fault(
            "global-changed",
            place_of(setter),
            f"{root}.{name}",
            "global",
            f"a spawned worker imports the script anew, so `{name}` {state}",
            "pass it as an argument, or set it in the workers' initializer",
            (f"the worker reads it at {reader}",),
            "error" if is_missing else "warning",
        )


def _refusal(error: Instance) -> str:
    """Loading calls the class with the exception's `args`."""
    cls, constructor = error.cls, error.cls.find("__init__")
    saved = error.base.arguments if error.base else error.arguments
    is_usual = UNKNOWN not in cls.lineage and all(map(is_exception, cls.outside_bases())) and cls.outside_bases()
    if not is_usual or cls.find("__reduce__") or cls.find("__reduce_ex__") or "args" in error.attributes:
        return ""
    if (
        type(constructor) is not Function
        or constructor.is_wrapped
        or saved.is_partial
        or cls.site.source.has(REGISTERS_REDUCERS)
    ):
        return ""
    given, defaults = constructor.site.node.args, syntax.defaults_of(constructor.site.node)
    positional, count = (given.posonlyargs + given.args)[1:], len(saved.positional)
    if missing := [each.arg for each in positional[count:] + given.kwonlyargs if each.arg not in defaults]:
        return f"which lack `{missing[0]}`"
    return "which are too many" if count > len(positional) and not given.vararg else ""


def _is_caught(error: Instance, handlers: str) -> bool:
    """A handler that names no built-in exception may be for any of the project's."""
    bases = [getattr(builtins, name.removeprefix("builtins.")) for name in error.cls.outside_bases()]
    caught = (getattr(builtins, name, BaseException) for name in re.findall(r"[\w.]+", handlers))
    return any(not isinstance(each, type) or issubclass(base, each) for each in caught for base in bases)


def lost_errors(child: Process, root: str) -> Iterator[Fault]:
    assert child.worker
    for error, site, handlers in child.worker.raised:
        if (refusal := _refusal(error)) and not _is_caught(error, handlers):
            name = error.cls.name
            yield Fault(
                "load-fails",
                place_of(site, "is raised"),
                root,
                name,
                f"this exception cannot come back: loading calls {name} with its args, {refusal}",
                "pass the constructor's own arguments on to super().__init__(), and format the message in __str__",
                (f"{name} is defined at {error.cls.site}",),
            )
