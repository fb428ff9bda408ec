"""Reads and sets attributes."""

from __future__ import annotations

import ast

from shipscan._lint import syntax
from shipscan._lint.run import Frame
from shipscan._lint.source import Site
from shipscan._lint.values import (
    ABSENT,
    ANY_ARGUMENTS,
    NO_ARGUMENTS,
    UNKNOWN,
    Box,
    Choice,
    Class,
    Constant,
    Definition,
    Function,
    Instance,
    Made,
    Method,
    Module,
    Outside,
    Super,
    Value,
    for_each_option,
)
from shipscan._lint.variables import module_member, outside_member, set_global

MODULE = "builtins.module"
_NAMING = ("__name__", "__qualname__", "__module__")


def _bound(frame: Frame, member: Value, receiver: Value, site: Site) -> Value:
    if type(member) is not Function or member.binding == "staticmethod":
        return member
    if member.binding == "classmethod":
        return Method(member, receiver.cls if type(receiver) is Instance else receiver)
    if type(receiver) is not Instance:
        return member
    if member.binding not in ("property", "cached_property"):
        return Method(member, receiver)
    value = frame.run.call(frame, Method(member, receiver), NO_ARGUMENTS, site)
    if member.binding == "cached_property":
        frame.run.put(receiver.attributes, member.name, value)
    return value


def _inherited(frame: Frame, cls: Class, name: str, receiver: Value, site: Site, after: Class | None = None) -> Value:
    if (member := cls.find(name, after)) is not None:
        return _bound(frame, member, receiver, site)
    for base in cls.outside_bases():
        if name == "__init__":
            return Outside(f"{base}.__init__", receiver if type(receiver) is Instance else None)
        if (member := outside_member(frame.run, base, name, receiver)) is not UNKNOWN:
            return member
    return UNKNOWN


def _set_elsewhere(frame: Frame, instance: Instance, name: str, site: Site) -> Value:
    """A method that reads an attribute which `__init__` leaves out runs after the one that sets it."""
    frame.run.put(instance.attributes, name, UNKNOWN)
    for base in instance.cls.lineage:
        for member in base.members.values() if type(base) is Class and base.site.source.has(name) else ():
            if type(member) is Function and not member.binding and name in syntax.attributes_set_by(member.site.node):
                if not member.name.startswith("__"):
                    frame.run.call(frame, Method(member, instance), ANY_ARGUMENTS, site)
                return instance.attributes[name]
    return UNKNOWN


def _of_instance(frame: Frame, instance: Instance, name: str, site: Site) -> Value:
    if (value := instance.attributes.get(name, ABSENT)) is not ABSENT:
        return frame.run.process.branches.settled(value)
    if name == "__dict__":
        return Box("dict", instance.attributes, False)
    if name == "__class__":
        return instance.cls
    value = _inherited(frame, instance.cls, name, instance, site)
    is_missing = value is UNKNOWN and name not in instance.attributes and instance.cls.find(name) is None
    if is_missing and instance.is_supposed and frame.is_leading:
        return _set_elsewhere(frame, instance, name, site)
    return value


def attribute_of(frame: Frame, value: Value, name: str, site: Site) -> Value:
    if type(value) is Instance:
        return _of_instance(frame, value, name, site)
    if type(value) is Outside:
        if name == "__init__":
            return Outside(f"{value.name}.__init__")
        return outside_member(frame.run, value.name, name, value.receiver)
    if type(value) is Module:
        return module_member(frame.run, value, name, site)
    if type(value) is Made:
        if name in value.attributes and value.name in frame.run.knowledge.keepers:
            return value.attributes[name]
        return outside_member(frame.run, value.name, name, value)
    if type(value) is Box or (type(value) is Constant and name in ("startswith", "endswith", "lower")):
        return Outside(f"[].{name}", value)
    if type(value) is Class:
        member = _inherited(frame, value, name, value, site)
        return UNKNOWN if type(member) is Box and UNKNOWN in value.lineage else member  # It may be an enum.
    if type(value) is Super:
        cls = value.receiver.cls if type(value.receiver) is Instance else value.receiver
        return _inherited(frame, cls, name, value.receiver, site, value.after) if type(cls) is Class else UNKNOWN
    if type(value) is Choice:
        return frame.run.process.branches.each_option(value, lambda each: attribute_of(frame, each, name, site))
    return UNKNOWN


def placed(frame: Frame, value: Value, site: Site) -> Value:
    """A handle is reported at the attribute, or else the name, that first gets it in the function that made it."""
    if type(value) is Choice:
        return for_each_option(value, lambda each: placed(frame, each, site))
    is_kept = type(site.node) is not ast.Name
    if type(value) is Made and value.is_handle and frame.holds(value.site):
        if any("get_worker_info" in str(each) for each in frame.run.process.branches.assumed):
            return UNKNOWN
        made = type(value.site.node)
        is_local = made is ast.Name and frame.function is not None and value.site.node.id in frame.scope.names
        return value.moved_to(site) if made in (ast.Call, ast.Subscript) or (is_local and is_kept) else value
    return value


def _as_member(value: Value, site: Site) -> Value:
    is_module = type(value) is Module or (type(value) is Outside and value.is_module)
    return Made(MODULE, NO_ARGUMENTS, None, site, True) if is_module else value


def set_attribute(frame: Frame, holder: Value, name: str, value: Value, site: Site) -> Value:
    run = frame.run
    if type(holder) is Instance:
        member = holder.cls.find(name)
        if name == "__dict__":
            forget(frame, holder, list(holder.attributes))
        elif not (type(member) is Function and member.binding == "property"):
            run.put(holder.attributes, name, for_each_option(value, lambda each: _as_member(each, site)))
    elif type(holder) is Made:
        if type(value) is Constant and name not in holder.attributes and holder.name == "collections.defaultdict":
            holder.arguments = holder.arguments._replace(positional=[])  # Its factory is taken away.
        run.put(holder.attributes, name, value)
    elif type(holder) is Module:
        module_member(run, holder, name)  # Its own code comes first.
        set_global(run, holder, name, value, site)
    elif type(holder) is Choice:
        run.process.branches.each_option(holder, lambda each: set_attribute(frame, each, name, value, site))
    elif isinstance(holder, Definition) and name in _NAMING:
        holder.is_wrapped = True
    elif type(holder) is Class:
        run.put(holder.members, name, value if type(value) is Function else UNKNOWN)
    return UNKNOWN


def forget(frame: Frame, instance: Instance, names: list[str] | set[str]) -> None:
    for name in names:
        frame.run.put(instance.attributes, name, UNKNOWN)
