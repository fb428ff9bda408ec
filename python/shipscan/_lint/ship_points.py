"""What happens at a call that the table lists as a ship point."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from shipscan._lint import containers, syntax, workers
from shipscan._lint.branches import is_about_the_system, is_about_workers
from shipscan._lint.findings import Fault, ShipPoint, place_of
from shipscan._lint.payload import Payload
from shipscan._lint.run import Frame
from shipscan._lint.source import Source
from shipscan._lint.values import UNKNOWN, Choice, Constant, Definition, Instance, Made, Method, Unknown, Value
from shipscan._lint.written import Undecided, WrittenCall
from shipscan._model.in_source import DEFAULT, Ships, Way

_SET_START_METHOD = re.compile(rb"""^[^#\n]*set_start_method\(\s*(?:method\s*=\s*)?(?:["'](\w+))?""", re.MULTILINE)
_ANOTHER_GUARD = re.compile("(?i)main|environ|getenv")
_SMALL = ("", "int", "float", "len", "bool", "str", "round", "get", "getenv", "parse_args")
_EXPECTS_FAILURE = re.compile("Pickl")
_CATCHES_FAILURE = re.compile("Exception|TypeError|AttributeError")


def _named_in(source: Source) -> set[bytes]:
    return set(_SET_START_METHOD.findall(source.data)) if source.has("set_start_method") else set()


def _named_by_imports(frame: Frame) -> Iterator[bytes]:
    importers = {each.source for each in (frame, *frame.run.process.stack)}
    for chooser in frame.run.choosers:
        name = frame.run.modules.of(chooser).name.rpartition(".")[2]
        if any(each.has(name) for each in importers) and not chooser.has("__main__"):
            yield from _named_in(chooser)


def _default_start_method(frame: Frame) -> tuple[str, bool]:
    """Empty if the program chooses one that cannot be told; and whether it leaves the choice to Python."""
    process = frame.run.process
    if chosen := process.start_method:
        return chosen.value if type(chosen) is Constant and type(chosen.value) is str else "", False
    if (
        named := set()
        .union(*(_named_in(each.source) for each in (frame, *process.stack)))
        .union(_named_by_imports(frame))
    ):
        return named.pop().decode() if len(named) == 1 else "", False
    return frame.run.start_method, True


def _arguments(row: Ships, made: Made) -> dict[str, Value]:
    names, positional = row.parameters.split(), made.arguments.positional
    further = {f"[{index}]": each for index, each in enumerate(positional[len(names) :])}
    return {"self": made.receiver or UNKNOWN, **dict(zip(names, positional, strict=False)), **further} | made.attributes


def _sent(frame: Frame, row: Ships, made: Made) -> Iterator[tuple[str, Value]]:
    arguments = _arguments(row, made)
    for name in row.sent.split():
        if name == "*":
            yield from (each for each in arguments.items() if each[0] not in f"self {row.parameters}".split())
        elif name.endswith("[]") and name[:-2] in arguments:
            yield f"{name[:-2]}[*]", containers.element_of(frame, arguments[name[:-2]], made.site)
        elif name in arguments:
            yield name, arguments[name]


def _tasks(frame: Frame, row: Ships, made: Made) -> list[workers.Task]:
    """Those of the call that made the workers come first."""
    maker = made.receiver.base if type(made.receiver) is Instance else made.receiver
    earlier = frame.run.knowledge.ships.get(maker.name) if type(maker) is Made else None
    tasks = _tasks(frame, earlier, maker) if earlier and earlier.at_start and type(maker) is Made else []
    arguments = _arguments(row, made)
    wanted = (each.partition(".") for each in row.runs.split())
    return tasks + [(arguments[name], method) for name, _, method in wanted if name in arguments]


def _name_of(frame: Frame, task: Value) -> str:
    task = frame.run.process.branches.settled(task)
    if type(task) is Choice and type(task.condition) is str:
        raise Undecided(task.condition)
    if type(task) is Choice:
        return _name_of(frame, task.yes)
    if type(task) is Made and (inner := task.receiver or task.arguments.get("", 0)):
        return _name_of(frame, inner)
    named = task.function if type(task) is Method else task.cls if type(task) is Instance else task
    return named.name if isinstance(named, Definition) and named.name != "lambda" else ""


def _hidden_in(value: Value | None) -> Iterator[Definition]:
    """The definitions that it has replaced as their decorator."""
    while type(value) is Made:
        first = value.arguments.get("", 0)
        if isinstance(first, Definition) and value.site.node in getattr(first.site.node, "decorator_list", ()):
            yield first
        value = value.receiver


def _visit(frame: Frame, payload: Payload, row: Ships, made: Made) -> str:
    """Gives the root of the paths."""
    sent = list(_sent(frame, row, made))
    is_task = row.root == "task" and bool(sent)
    root = (is_task and _name_of(frame, sent[0][1])) or row.root
    for index, (name, value) in enumerate(sent):
        is_root = name == "self" or name == root or (is_task and index == 0)
        path = root if is_root else root + "." * (name[0] != "[") + name
        for definition in _hidden_in(value) if name == "self" else ():
            payload.visit_hidden(definition, path)
        payload.visit(value, path)
    return root


def _unguarded(frame: Frame, made: Made) -> Iterator[Fault]:
    top = frame.run.process.top_statement
    if any(type(each) is str and _ANOTHER_GUARD.search(each) for each in frame.run.process.branches.assumed):
        return
    if frame.run.process.is_importing and top and not top.source.is_notebook and "__main__.py" not in top.source.path:
        calls = (each for each in ast.walk(top.node) if isinstance(each, (ast.Call, ast.For)))
        node = made.site.node if not frame.run.process.stack else next(calls, top.node)
        place = place_of(top._replace(node=node), "starts workers")
        yield Fault("no-main-guard", place, "__main__", "module", "", "")


def _needless_captures(frame: Frame, payload: Payload, fix: str) -> Iterator[Fault]:
    for value, path, name in payload.captured:
        site = value.site if isinstance(value, (Unknown, Made)) and value in frame.run.process.stored_apart else None
        if site and not (type(site.node) is ast.Call and syntax.last_name(site.node) in _SMALL):
            place = place_of(site, "is assigned")
            message = f"`{name}` is passed apart, but the task reads the variable, so it is captured as well"
            yield Fault("large-capture", place._replace(name=name), path, "", message, fix)


def _examine(frame: Frame, row: Ships, made: Made, way: Way) -> None:
    process = frame.run.process
    assert process.outcome
    method, is_default = _default_start_method(frame) if way.start_method == DEFAULT else (way.start_method, False)
    if way.start_method and not method:
        return
    is_spawned = method in ("spawn", "forkserver")
    serializer = "" if row.at_start and method == "fork" else way.serializer
    marks = {made.name.partition(".")[0], *["spawned"] * is_spawned, *["at_start"] * row.at_start}
    payload = Payload(frame, made.site, serializer, marks)
    root = _visit(frame, payload, row, made)
    point = ShipPoint(place_of(made.site), row.destination, serializer, method, is_default)
    pickled = point._replace(is_default=is_default and row.at_start)
    found = [(each, point if each.code == "not-importable" else pickled) for each in payload.faults]
    rules = frame.run.knowledge.serializers[way.serializer]
    found += [(each, point) for each in _needless_captures(frame, payload, rules.large_capture_help)]
    if is_spawned and row.starts_workers:
        found += [(each, point) for each in _unguarded(frame, made)]
    misses_globals = is_spawned and not rules.by_value and bool(process.late)
    if row.runs and (misses_globals or row.has_result):
        child, result = workers.follow(frame, _tasks(frame, row, made), made.site)
        if row.has_result:
            (back := Payload(frame, made.site, way.serializer, set())).visit(result, f"{root}()")
            found += [(each._replace(notes=("it is in the task's result",)), pickled) for each in back.faults]
        found += [(each, point) for each in workers.lost_globals(process, child, root) if misses_globals]
        found += [(each, pickled) for each in workers.lost_errors(child, root) if row.has_result]
    process.outcome.faults += found
    is_counted_already = row.sent == "self" and row.at_start and type(made.receiver) is Made  # Where it was made.
    process.outcome.points |= {point} if row.sent and not is_counted_already else set()


def _each_way(frame: Frame, row: Ships, made: Made, splits: int = 6) -> None:
    branches = frame.run.process.branches
    if any(map(is_about_the_system, branches.assumed)):
        return
    way = None
    try:
        way = row.way(WrittenCall(made, branches)) if callable(row.way) else row.way
        if way:
            _examine(frame, row, made, way)
    except Undecided as undecided:
        for side in (True, False) if splits and not (way and is_about_workers(undecided.condition)) else ():
            branches.apart(lambda: _each_way(frame, row, made, splits - 1), undecided.condition, side)


def _look_again(frame: Frame, maker: Made) -> None:
    """What it holds may have been opened or closed since it was made."""
    process = frame.run.process
    if process.outcome and maker in process.unstarted:
        for each in process.unstarted[maker]:
            process.outcome.faults.remove(each)
        ship(frame, maker)
        del process.unstarted[maker]


def ship(frame: Frame, made: Made) -> None:
    process, row = frame.run.process, frame.run.knowledge.ships[made.name]
    if not process.outcome:
        return
    process.outcome.leads_on |= bool(row.runs or row.starts_workers or row.at_start or row.root == "task")
    if row.at_start:
        payload = Payload(frame, made.site, "", set())
        for name, value in _sent(frame, row, made):
            payload.visit(value, name)
        process.outcome.classes |= payload.classes
    caught = " ".join(process.handlers)
    is_direct = not row.runs and row.root != "task"  # Then the call raises by itself, and a handler is its fallback.
    if not _EXPECTS_FAILURE.search(caught) and not (is_direct and _CATCHES_FAILURE.search(caught)):
        before = len(process.outcome.faults)
        _each_way(frame, row, made)
        process.unstarted[made] = process.outcome.faults[before:]
    if not row.sent and type(made.receiver) is Made:
        _look_again(frame, made.receiver)
