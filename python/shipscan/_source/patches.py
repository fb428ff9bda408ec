"""The fix that fits the member's holder, with code to paste where that is sure to apply."""

from __future__ import annotations

import ast
import builtins
import copy
import re
import sys
import textwrap
import types
from typing import Any, NamedTuple

from shipscan._model.classes import MISSING, lookup, own_attributes, own_hook, short_name
from shipscan._model.kinds import Kinds
from shipscan._model.names import stored_attributes
from shipscan._model.signals import ignoring
from shipscan._model.source import line_of, masked
from shipscan._source import reads
from shipscan._source.assignments import sources_of, uses_of_attribute
from shipscan._source.files import Function, Use, names_in, parameters, parsed
from shipscan._source.members import Member, own_classes


class Fix(NamedTuple):
    sentence: str
    code: str = ""
    is_whole: bool = False
    """It makes what is said of the value's type needless."""


class Case(NamedTuple):
    member: Member
    assignment: Use | None
    namespaces: dict[str, dict[str, Any]]
    kinds: Kinds


def _rewritten(file: str, number: int, nodes: list[Any], local: dict[str, str]) -> str | None:
    """The line, with these attributes as locals."""
    text = line_of(file, number).encode()
    for node in sorted(nodes, key=lambda each: -each.col_offset):
        if text[node.col_offset : node.end_col_offset].decode(errors="replace") != ast.unparse(node):
            return None
        text = text[: node.col_offset] + local[node.attr].encode() + text[node.end_col_offset :]
    return text.decode().strip()


def _bind_to_locals(member: Member, capture: reads.Capture) -> Fix:
    code = capture.function.__code__
    file = parsed(code.co_filename)
    definition = file.definition_of(code)
    taken = {*code.co_varnames, *vars(builtins), *capture.function.__globals__}
    taken |= {name for scope in capture.uses[0].scopes for name in names_in(scope)}
    local = {name: f"{capture.variable}_{name}" if name in taken else name for name in capture.attributes()}
    start = capture.uses[0].statement.lineno if isinstance(definition, ast.Lambda) else code.co_firstlineno
    lines = [f"# before line {start}:", *(f"{name} = {capture.variable}.{each}" for each, name in local.items())]
    around = capture.uses[0].scopes[: capture.uses[0].scopes.index(definition)] if definition else ()
    uses = [*file.variables[capture.variable], *(use for name in local for use in file.attributes[name])]
    is_sure = not any(use.is_store() and use.node.lineno > start and use.scopes == around for use in uses)
    for number in sorted({use.node.lineno for use in capture.uses}):
        nodes = [use.parent for use in capture.uses if use.node.lineno == number]
        is_sure &= (text := _rewritten(code.co_filename, number, nodes, local)) is not None
        lines += [f"# in place of line {number}:", text or ""]
    read = ", ".join(f"`{capture.variable}.{name}`" for name in local)
    sentence = (
        f"the task never reads `{member.name}`, only {read}: bind that first, so that `{capture.variable}` stays here"
    )
    return Fix(sentence, "\n".join(lines) * is_sure, True)


def _getstate(member: Member, kinds: Kinds) -> str:
    """Empty if the class keeps its state in another way than a `__dict__` that is saved whole."""
    cls = type(member.holder)
    hook, kind = own_hook(cls), kinds.of(cls)
    inherited = hook is not None and hook is lookup(cls, "__getstate__")
    if hook is not None and (
        not inherited or any("__getstate__" in own_attributes(each) for each in own_classes(cls, kinds))
    ):
        return ""
    if [name for name, _ in kind.stores] != ["__dict__"] or member.name not in dict(
        stored_attributes(member.holder, kind)
    ):
        return ""
    state = "super().__getstate__()" if inherited else "vars(self)"
    return f'def __getstate__(self):\n    state = dict({state})\n    state.pop("{member.name}", None)\n    return state'


def _is_as_new(value: object, kinds: Kinds) -> bool:
    handle = kinds.of(type(value)).handle
    with ignoring(Exception):
        return handle is None or handle.is_as_new is None or handle.is_as_new(value)
    return False


def _construction(case: Case) -> ast.expr | None:
    """The user's own expression that made the value by a call, if it is safe to make it again."""
    use, value, member = case.assignment, case.assignment and case.assignment.value(), case.member
    if use is None or value is None or member.at_fault is not member.value or not _is_as_new(member.value, case.kinds):
        return None
    sources = sources_of(value, member.value, case.namespaces[use.file], case.kinds)
    if len(sources) != 1 or not isinstance(sources[0], ast.Call):
        return None
    starts_afresh = any(
        isinstance(each, ast.Constant) and re.fullmatch(r"[wx][bt+]*|:memory:", str(each.value))
        for each in ast.walk(value)
    )
    return None if starts_afresh or any(isinstance(each, (ast.Await, ast.Yield)) for each in ast.walk(value)) else value


def _import_of(use: Use) -> str:
    statement: Any = copy.copy(use.statement)
    statement.names = [use.node]
    return ast.unparse(statement)


def _lazy_property(case: Case, getstate: str) -> Fix | None:
    name, call, use = case.member.name, _construction(case), case.assignment
    if (
        call is None
        or use is None
        or (method := use.method()) is None
        or not isinstance(use.parent, (ast.Assign, ast.AnnAssign))
    ):
        return None
    cls, function = method
    this, file = parameters(function)[0], parsed(use.file)
    holder = type(case.member.holder)
    if lookup(holder, name) is not MISSING or reads.is_set_up(case.member, getattr(function, "name", ""), case.kinds):
        return None

    def is_constant(attribute: str) -> bool:
        uses = uses_of_attribute(case.member._replace(name=attribute), case.namespaces, case.kinds)
        return sum(each.is_store() for each in uses) <= 1

    own = (each for each in ast.walk(call) if isinstance(each, ast.Attribute) and ast.unparse(each.value) == this)
    if not all(is_constant(each.attr) for each in own):
        return None
    kept, lines, body = {}, [], []
    for variable in dict.fromkeys(names_in(call)):
        stores = [each for each in file.variables[variable] if each.is_store() and function in each.scopes]
        if stores and isinstance(stores[0].node, ast.alias):
            body.append(f"    {_import_of(stores[0])}")
        elif variable != this and (stores or variable in parameters(function)):
            saved = [each.parent for each in file.variables[variable] if function in each.scopes and not stores]
            targets = [each.targets[0] for each in saved if isinstance(each, ast.Assign)]
            names = (
                each.attr for each in targets if isinstance(each, ast.Attribute) and ast.unparse(each.value) == this
            )
            attribute = next(filter(is_constant, names), None)
            kept[variable] = attribute or f"_{name.strip('_')}_{variable}"
            lines += [] if attribute else [f"{this}.{kept[variable]} = {variable}"]
    call = copy.deepcopy(call)
    for node in ast.walk(call):
        if isinstance(node, ast.Name) and node.id in kept:
            node.id = f"{this}.{kept[node.id]}"
    lines[:0] = [f"# before line {use.statement.lineno}:"] * bool(lines)
    made, slot = masked(ast.unparse(call)), f'vars({this})["{name}"]'
    handle = case.kinds.of(type(case.member.value)).handle
    if handle and handle.code == "lock":  # Threads that come at once must all get the same one.
        made = f'vars({this}).setdefault("{name}", {made})'
    if sys.version_info < (3, 12):  # A cached_property holds a lock there, so its class cannot travel by value.
        lines += [f"# in class {cls.name}:", "@property", f"def {name}({this}):", *body]
        lines += [f'    if "{name}" not in vars({this}):', f"        {slot} = {made}", f"    return {slot}"]
        lines += [f"@{name}.setter", f"def {name}({this}, value):", f"    {slot} = value", getstate]
    else:
        if "functools" not in case.namespaces[use.file]:
            lines += ["# at the top of the file:", "import functools"]
        lines += [f"# in class {cls.name}:", "@functools.cached_property", f"def {name}({this}):", *body]
        lines += [f"    return {made}", getstate]
    return Fix(f"`{name}` is used, so let each copy make its own on first use", "\n".join(lines))


def _for_attribute(case: Case) -> Fix:
    member, kinds = case.member, case.kinds
    name, cls, capture = member.name, short_name(type(member.holder)), reads.capture_of(member)
    if capture and capture.takes_only_data(member, kinds):
        return _bind_to_locals(member, capture)
    if kinds.of(type(member.holder)).library:
        return Fix(f"leave `{name}` out of this {cls}")
    getstate = _getstate(member, kinds) if member.at_fault is member.value else ""
    if getstate and not reads.is_read(member, kinds):
        return Fix(
            f"nothing that travels with it reads `{name}`, so leave it out", f"# in class {cls}:\n{getstate}", True
        )
    lazy = _lazy_property(case, getstate) if getstate else None
    if lookup(type(member.holder), "__reduce__") is not lookup(object, "__reduce__"):  # It need not ask for a state.
        return Fix(f"leave `{name}` out of what {cls}.__reduce__ returns, defining that if need be")
    return lazy or Fix(f"leave `{name}` out in {cls}.__getstate__, and make it again in __setstate__")


def _for_variable(case: Case) -> Fix:
    member, use = case.member, case.assignment
    code: types.CodeType = member.holder.__code__
    definition: Function | None = parsed(code.co_filename).definition_of(code)
    statement = ""
    if use and isinstance(use.node, ast.alias):
        statement = _import_of(use)
    elif call := _construction(case):
        shadowed = {member.name, *code.co_varnames} & set(names_in(call))
        uses = parsed(use.file).variables[member.name] if use else ()
        is_set_up = any(not each.is_store() and definition not in each.scopes for each in uses)
        statement = "" if shadowed or is_set_up else f"{member.name} = {masked(ast.unparse(call))}"
    sentence = f"{code.co_name.strip('<>')} takes `{member.name}` along, so get it inside that function instead"
    if not statement or not isinstance(definition, ast.FunctionDef):
        return Fix(sentence)
    first = definition.body[min(ast.get_docstring(definition) is not None, len(definition.body) - 1)]
    return Fix(sentence, textwrap.dedent(f"# before line {first.lineno}:\n{statement}"))


def fix_for(case: Case) -> Fix:
    if case.member.kind == "attribute":
        return _for_attribute(case)
    if case.member.kind == "class attribute":
        return Fix(
            f"the class travels whole, with `{case.member.name}`, so move the class to a module that can be imported"
        )
    return _for_variable(case) if case.member.kind != "other" else Fix("")
