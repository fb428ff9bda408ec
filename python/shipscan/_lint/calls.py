"""Follows a call, whatever is called."""

from __future__ import annotations

from shipscan._lint import containers
from shipscan._lint.attributes import attribute_of
from shipscan._lint.builtins import MODELS, PARTIAL, call_builtin
from shipscan._lint.functions import call_function
from shipscan._lint.instances import instantiate
from shipscan._lint.run import Frame
from shipscan._lint.source import Site
from shipscan._lint.values import (
    UNKNOWN,
    Arguments,
    Box,
    Choice,
    Class,
    Constant,
    Function,
    Instance,
    Made,
    Method,
    Outside,
    Value,
)
from shipscan._lint.variables import outside_member


def _construct_base(frame: Frame, callee: Outside, arguments: Arguments, site: Site) -> Value:
    instance = callee.receiver or arguments.get("", 0)
    if type(instance) is Instance:
        own = arguments if callee.receiver else arguments._replace(positional=arguments.positional[1:])
        instance.base = Made(callee.name.removesuffix(".__init__"), own, None, site, False)
        if instance.base.name in frame.run.knowledge.ships:
            frame.run.ship(frame, instance.base)
    return UNKNOWN


def _call_text_method(text: object, name: str, arguments: Arguments) -> Value:
    given = [each.value for each in arguments.positional if type(each) is Constant and type(each.value) is str]
    is_known = type(text) is str and len(given) == len(arguments.positional) == (name != "lower")
    return Constant(getattr(text, name)(*given)) if is_known else UNKNOWN


def _call_outside(frame: Frame, callee: Outside, arguments: Arguments, site: Site) -> Value:
    name, receiver, knowledge = callee.name, callee.receiver, frame.run.knowledge
    if type(receiver) is Box:
        return containers.call_method(frame, receiver, name.rpartition(".")[2], arguments, site)
    if type(receiver) is Constant:
        return _call_text_method(receiver.value, name.rpartition(".")[2], arguments)
    if name in MODELS:
        return call_builtin(frame, name, arguments, site)
    if name.endswith(".__init__"):
        return _construct_base(frame, callee, arguments, site)
    if name not in knowledge.known:
        return UNKNOWN
    made = Made(name, arguments, receiver, site, name in knowledge.handles)
    if name in knowledge.stored_apart:
        frame.run.process.stored_apart += [*arguments.positional, *arguments.named.values()]
    if name in knowledge.ships:
        frame.run.ship(frame, made)
    return (receiver or arguments.get("", 0) or UNKNOWN) if name in knowledge.chained else made


def _call_partial(frame: Frame, partial: Made, arguments: Arguments, site: Site) -> Value:
    first, *fixed = partial.arguments.positional or [UNKNOWN]
    is_partial = arguments.is_partial or partial.arguments.is_partial
    joined = Arguments(fixed + arguments.positional, partial.arguments.named | arguments.named, is_partial)
    return call(frame, first, joined, site)


def call(frame: Frame, callee: Value, arguments: Arguments, site: Site) -> Value:
    if type(callee) is Outside:
        return _call_outside(frame, callee, arguments, site)
    if type(callee) is Method:
        return call_function(frame, callee.function, arguments.after(callee.receiver), site)
    if type(callee) is Function:
        return call_function(frame, callee, arguments, site)
    if type(callee) is Class:
        return instantiate(frame, callee, arguments, site)
    if type(callee) is Made and callee.name == PARTIAL:
        return _call_partial(frame, callee, arguments, site)
    if type(callee) is Made:
        return call(frame, outside_member(frame.run, callee.name, "()", callee), arguments, site)
    if type(callee) is Instance and type(callee.cls.find("__call__")) is Function:
        return call(frame, attribute_of(frame, callee, "__call__", site), arguments, site)
    if type(callee) is Choice:
        return frame.run.process.branches.each_option(callee, lambda each: call(frame, each, arguments, site))
    return UNKNOWN
