"""The functions of Python and its standard library that pass values on."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from shipscan._lint import containers
from shipscan._lint.attributes import attribute_of, forget, placed, set_attribute
from shipscan._lint.run import Frame
from shipscan._lint.source import Site
from shipscan._lint.values import (
    ABSENT,
    NO_ARGUMENTS,
    TEXT,
    UNKNOWN,
    Arguments,
    Box,
    Class,
    Constant,
    Definition,
    Instance,
    Made,
    Method,
    Outside,
    Super,
    Table,
    Value,
    for_each_option,
    is_plain,
    sequence,
)

PARTIAL = "functools.partial"


class _Call(NamedTuple):
    frame: Frame
    name: str
    arguments: Arguments
    site: Site

    def at(self, position: int) -> Value:
        return self.arguments.get("", position) or UNKNOWN

    def attribute_name(self) -> str:
        name = self.at(1)
        return name.value if type(name) is Constant and type(name.value) is str else ""

    def element(self, position: int = 0) -> Value:
        return containers.element_of(self.frame, self.at(position), self.site)


def _dict(call: _Call) -> Value:
    box = Box("dict", Table(), True)
    containers.call_method(call.frame, box, "update", call.arguments, call.site)
    return box


def _collect(call: _Call) -> Value:
    kind = "list" if call.name in ("sorted", "reversed") else call.name
    if not call.arguments.positional:
        return sequence(kind, ())
    if type(call.at(0)) is Box and kind == call.name:
        return containers.copy_of(call.at(0), kind)
    return sequence(kind, [call.element()], False)


def _zip(call: _Call) -> Value:
    parts = [call.element(position) for position in range(len(call.arguments.positional))]
    row = [UNKNOWN, *parts[:1]] if call.name == "enumerate" else parts
    return sequence("list", [sequence("tuple", row, not call.arguments.is_partial)], False)


def _getattr(call: _Call) -> Value:
    name = call.attribute_name()
    return attribute_of(call.frame, call.at(0), name, call.site) if name else UNKNOWN


def _setattr(call: _Call) -> Value:
    holder, value = call.at(0), ABSENT if call.name == "delattr" else call.at(2)
    if name := call.attribute_name():
        return set_attribute(call.frame, holder, name, placed(call.frame, value, call.site), call.site)
    if type(holder) is Instance and (value is ABSENT or type(value) is Constant):
        forget(call.frame, holder, list(holder.attributes))
    return UNKNOWN


def _hasattr(call: _Call) -> Value:
    holder, name = call.at(0), call.attribute_name()
    is_there = type(holder) is Instance and (holder.cls.find(name) or not is_plain(holder.attributes.get(name, ABSENT)))
    return Constant(True) if is_there else UNKNOWN


def _isinstance(call: _Call) -> Value:
    classes = containers.members_of(listed) if type(listed := call.at(1)) is Box else [listed]
    builtins = {each.name.removeprefix("builtins.") for each in classes if type(each) is Outside}
    are_simple = len(builtins) == len(classes) and builtins <= {"str", "bytes", "int", "float", "list", "tuple", "dict"}

    def of_option(value: Value) -> Value:
        if type(value) is Instance and any(each in value.cls.lineage for each in classes if type(each) is Class):
            return Constant(True)
        if type(value) is Instance and UNKNOWN not in value.cls.lineage and {*map(type, classes)} == {Class}:
            return Constant(False)
        if are_simple and type(value) in (Box, Constant):
            return Constant((value.kind if type(value) is Box else type(value.value).__name__) in builtins)  # type: ignore[attr-defined]
        is_handle = type(value) is Made and value.is_handle
        return Constant(False) if are_simple and (is_handle or isinstance(value, (Definition, Method))) else UNKNOWN

    return for_each_option(call.at(0), of_option)


def _super(call: _Call) -> Value:
    frame = call.frame
    owner, receiver = (frame.function and frame.function.owner), frame.receiver
    after = call.at(0) if call.arguments.positional else owner
    return Super(after, receiver) if type(after) is Class and receiver else UNKNOWN


def _len(call: _Call) -> Value:
    if type(sized := call.at(0)) is Instance and sized.cls.find("__len__"):  # It may open what it measures.
        call.frame.run.call(call.frame, attribute_of(call.frame, sized, "__len__", call.site), NO_ARGUMENTS, call.site)
    return UNKNOWN


def _copy(call: _Call) -> Value:
    def of_option(value: Value) -> Value:
        if type(value) is not Instance:
            return value if isinstance(value, Definition) else containers.copy_of(value)
        if any(value.cls.find(name) for name in ("__copy__", "__deepcopy__", "__getstate__", "__reduce__")):
            return UNKNOWN
        copy = Instance(value.cls, value.site, value.arguments)
        copy.attributes, copy.base = Table(value.attributes), value.base
        return copy

    return for_each_option(call.at(0), of_option)


def _rename(call: _Call) -> Value:
    if isinstance(wrapper := call.at(0), Definition):
        wrapper.is_wrapped = True
    return wrapper


def _globals(call: _Call) -> Value:
    """What is defined here may be made a global by that way, and a worker may set any global."""
    call.frame.run.process.skipped += 1
    for value in call.frame.scope.names.values():
        if isinstance(value, Definition):
            value.is_wrapped = True
    return UNKNOWN


def _min(call: _Call) -> Value:
    return next((each for each in call.arguments.positional if type(each) is Constant and each.value == 0), UNKNOWN)


def _run_in_executor(call: _Call) -> Value:
    submit = attribute_of(call.frame, call.at(0), "submit", call.site)
    call.frame.run.call(call.frame, submit, Arguments(call.arguments.positional[1:], {}), call.site)
    return UNKNOWN


def _set_start_method(call: _Call) -> Value:
    call.frame.run.process.start_method = call.arguments.get("method", 0) or UNKNOWN
    return UNKNOWN


_BUILTINS: dict[str, Callable[[_Call], Value]] = {
    "builtins.dict collections.OrderedDict": _dict,
    "builtins.list builtins.tuple builtins.set builtins.sorted builtins.reversed": _collect,
    "builtins.zip builtins.enumerate": _zip,
    "builtins.iter": lambda call: sequence("list", [call.element()], False),
    "builtins.next": lambda call: call.element(),
    "builtins.getattr": _getattr,
    "builtins.setattr builtins.delattr": _setattr,
    "builtins.hasattr": _hasattr,
    "builtins.isinstance": _isinstance,
    "builtins.vars": lambda call: attribute_of(call.frame, call.at(0), "__dict__", call.site),
    "builtins.super": _super,
    "builtins.len": _len,
    "builtins.min": _min,
    "asyncio.get_event_loop.run_in_executor asyncio.get_running_loop.run_in_executor": _run_in_executor,
    "builtins.str": lambda _: TEXT,
    "builtins.globals": _globals,
    "copy.copy copy.deepcopy": _copy,
    "functools.wraps.() functools.update_wrapper": _rename,
    "multiprocessing.set_start_method": _set_start_method,
}
MODELS = {name: model for names, model in _BUILTINS.items() for name in names.split()}


def call_builtin(frame: Frame, name: str, arguments: Arguments, site: Site) -> Value:
    return MODELS[name](_Call(frame, name.rpartition(".")[2], arguments, site))
