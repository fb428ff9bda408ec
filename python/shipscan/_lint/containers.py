"""The elements of lists, tuples, sets and dicts, and their methods."""

from __future__ import annotations

from collections.abc import Iterable

from shipscan._lint.attributes import attribute_of
from shipscan._lint.run import Frame
from shipscan._lint.source import Site
from shipscan._lint.values import (
    ABSENT,
    NO_ARGUMENTS,
    NONE,
    TEXT,
    UNKNOWN,
    Arguments,
    Box,
    Choice,
    Constant,
    Instance,
    Made,
    Table,
    Value,
    any_of,
    for_each_option,
    is_plain,
    sequence,
)
from shipscan._lint.variables import outside_member

_MOST_ITEMS = 200


def entries_of(box: Box) -> list[tuple[Value, Value]]:
    items = box.items.items()
    return [(UNKNOWN if type(key) is object else Constant(key), each) for key, each in items if each is not ABSENT]


def members_of(box: Box) -> list[Value]:
    """What iterating over it gives."""
    if box.kind == "dict":
        return [key for key, _ in entries_of(box)]
    return [each for each in box.items.values() if each is not ABSENT]


def _derived(frame: Frame, made: Value, name: str, site: Site) -> Value:
    if type(made) is Instance:
        member = attribute_of(frame, made, name, site)
    else:
        member = outside_member(frame.run, made.name, name, made)  # type: ignore[attr-defined]
    return UNKNOWN if member is UNKNOWN else frame.run.call(frame, member, NO_ARGUMENTS, site)


def element_of(frame: Frame, value: Value, site: Site) -> Value:
    """Any one, as a loop over it would get."""
    if type(value) is Box:
        return any_of([*members_of(value), *([] if value.is_exact else [UNKNOWN])])
    if type(value) is Choice:
        return frame.run.process.branches.each_option(value, lambda each: element_of(frame, each, site))
    if type(value) is Made or (type(value) is Instance and value.base):
        _derived(frame, value, "__iter__", site)
        return _derived(frame, value, "__next__", site) if type(value) is Made else UNKNOWN
    return UNKNOWN


def item_of(frame: Frame, holder: Value, key: Value, site: Site) -> Value:
    if type(holder) is Choice or type(key) is Choice:
        branches = frame.run.process.branches
        return branches.each_option(
            holder, lambda one: branches.each_option(key, lambda k: item_of(frame, one, k, site))
        )
    if type(holder) is Box:
        if holder.kind == "dict" and type(key) is Constant:
            return holder.items.get(key.value, UNKNOWN)
        if holder.kind != "dict" and holder.is_exact and type(key) is Constant and type(key.value) is int:
            return holder.items.get(key.value + len(holder.items) * (key.value < 0), UNKNOWN)
        is_alike = len(holder.items) == 1 or (holder.kind != "tuple" and type(key) is not Constant)
        return any_of([*holder.items.values(), UNKNOWN]) if is_alike else UNKNOWN
    if type(holder) is Made:
        is_text = key is TEXT or (type(key) is Constant and type(key.value) is str)
        return _derived(frame, holder, "['']" if is_text else "[]", site)
    if type(holder) is Instance and holder.cls.find("__getitem__"):
        return frame.run.call(frame, attribute_of(frame, holder, "__getitem__", site), Arguments([key], {}), site)
    return UNKNOWN


def _clear(frame: Frame, box: Box) -> None:
    box.is_exact = False
    for key in list(box.items):
        frame.run.put(box.items, key, ABSENT)


def _add(frame: Frame, box: Box, values: Iterable[Value]) -> None:
    box.is_exact = False
    for value in values:
        if not is_plain(value) and len(box.items) < _MOST_ITEMS:
            frame.run.put(box.items, object(), value)


def set_item(frame: Frame, holder: Value, key: Value, value: Value) -> Value:
    """`ABSENT` deletes it."""
    if type(holder) is Choice:
        frame.run.process.branches.each_option(holder, lambda each: set_item(frame, each, key, value))
    elif type(holder) is Box and type(key) is Constant and holder.kind == "dict":
        frame.run.put(holder.items, key.value, value)
    elif type(holder) is Box and is_plain(value):
        _clear(frame, holder)  # It may replace any element.
    elif type(holder) is Box:
        _add(frame, holder, [value])
    return UNKNOWN


def update(frame: Frame, box: Box, other: Value) -> Value:
    if type(other) is Choice:
        frame.run.process.branches.each_option(other, lambda each: update(frame, box, each))
    elif type(other) is Box and other.kind == "dict":
        box.is_exact &= other.is_exact
        for key, value in list(other.items.items()):
            if value is not ABSENT:
                frame.run.put(box.items, key, value)
    else:
        box.is_exact = False
    return box


def overwrite(frame: Frame, box: Box, other: Value) -> Value:
    """As `dict.update`, where entries that are not known may replace any."""
    if type(other) is not Choice and not (type(other) is Box and other.kind == "dict" and other.is_exact):
        _clear(frame, box)
    return update(frame, box, other)


def copy_of(value: Value, kind: str = "") -> Value:
    if type(value) is Choice:
        return for_each_option(value, lambda each: copy_of(each, kind))
    if type(value) is not Box:
        return UNKNOWN
    if value.kind == "dict" and kind in ("", "dict"):
        return Box("dict", Table(value.items), value.is_exact)
    return UNKNOWN if kind == "dict" else sequence(kind or value.kind, members_of(value), value.is_exact)


def joined(left: Value, right: Value) -> Value:
    boxes = [each for each in (left, right) if type(each) is Box and each.kind in ("list", "tuple")]
    members = [member for box in boxes for member in members_of(box)]
    return sequence(boxes[0].kind, members[:_MOST_ITEMS], False) if boxes else UNKNOWN


def _call_dict_method(frame: Frame, box: Box, name: str, arguments: Arguments, site: Site) -> Value:
    first, second = arguments.get("", 0), arguments.get("", 1) or NONE
    if name in ("keys", "values", "items"):
        entries = entries_of(box)
        members = [sequence("tuple", each) if name == "items" else each[name == "values"] for each in entries]
        return sequence(f"dict_{name}", members, box.is_exact, site)
    if name == "update":
        if first:
            overwrite(frame, box, first)
        return update(frame, box, Box("dict", Table(arguments.named), not arguments.is_partial))
    if first is None or name not in ("get", "pop", "setdefault"):
        return UNKNOWN
    is_missing = type(first) is Constant and box.items.get(first.value, ABSENT) is ABSENT
    found = second if is_missing and box.is_exact else item_of(frame, box, first, site)
    if name == "pop" or (name == "setdefault" and is_missing):
        set_item(frame, box, first, ABSENT if name == "pop" else found)
    return found


def call_method(frame: Frame, box: Box, name: str, arguments: Arguments, site: Site) -> Value:
    if name == "copy":
        return copy_of(box)
    if name in ("clear", "remove", "discard", "popitem") or (name == "pop" and box.kind != "dict"):
        _clear(frame, box)
    elif box.kind == "dict":
        return _call_dict_method(frame, box, name, arguments, site)
    elif name in ("append", "add", "insert"):
        _add(frame, box, arguments.positional[-1:])
    elif name in ("extend", "update") and arguments.positional:
        _add(frame, box, [element_of(frame, arguments.positional[0], site)])
    elif name in ("sort", "reverse"):
        box.is_exact = False
    return UNKNOWN
