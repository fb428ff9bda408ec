"""Which differences between an object and its loaded copy are findings.

A plain object cannot change by itself, so each difference is laid at the nearest holder that has serialization code.
"""

from __future__ import annotations

import functools
import os
import types
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from shipscan._model.classes import MISSING, lookup, short_name
from shipscan._model.context import Context
from shipscan._model.expansion import Expansion
from shipscan._model.names import stored_attributes
from shipscan._pickling import hashes
from shipscan._pickling.lost import users_methods, words_of_libraries
from shipscan._pickling.methods import CONSTRUCTORS, codes_in, mentioned_by, methods_named, strings_in
from shipscan._pickling.remarks import is_remarked_on, remark
from shipscan._pickling.values import saved_attributes
from shipscan._verify import digests
from shipscan._walker import Problem

_REDUCERS = ("__reduce__", "__reduce_ex__")
_EVIDENCE = {
    digests.MISSING: "the copy has none",
    digests.BLANK: "the copy's is None or empty",
    digests.OTHER_TYPE: "the copy's has another type",
    digests.OTHER_VALUE: "the copy's has another value",
}


class _Difference(NamedTuple):
    keys: list[str]
    """From the holder on."""
    how: str


def _by_holder(
    outline: Sequence[digests.Part], found: Sequence[tuple[int, str]], met: dict[int, object], context: Context
) -> Iterator[tuple[object, _Difference]]:
    for index, how in found:
        keys: list[str] = []
        # A part that has become something else is its holder's doing, unless that is plain.
        skips_itself = how in (digests.MISSING, digests.BLANK)
        while index >= 0:
            above, key, _, identity = outline[index]
            if identity in met and (keys or not skips_itself) and _has_code(type(met[identity]), context):
                yield met[identity], _Difference(keys[::-1], how)
                break
            keys.append(key)
            index = above


def _has_code(cls: type, context: Context) -> bool:
    if cls in (list, tuple, dict, set, frozenset, int, float, str, bytes):
        return False
    return context.kind_of(cls).has_own_hook or lookup(cls, "__setstate__") is not MISSING or cls in context.reducers


def _takes(constructors: Iterable[types.FunctionType], name: str) -> bool:
    codes = (each.__code__ for each in constructors)
    parameters = (each for code in codes for each in code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount])
    return any(each.lstrip("_") == name.lstrip("_") for each in parameters)


def _handled_on_purpose(cls: type, expansion: Expansion) -> set[str]:
    """The attributes that `__getstate__` and `__setstate__` deal with, and those that a reducer names in quotes."""
    words = mentioned_by(cls, ["__getstate__", "__setstate__"], but=CONSTRUCTORS)
    codes = (code for each in methods_named(cls, _REDUCERS) for code in codes_in(each.__code__))
    words.update(word for code in codes for constant in code.co_consts for word in strings_in(constant))
    return words | {name for name, _ in saved_attributes(expansion.state())}


def _is_of_the_process(cls: type, name: str, value: object) -> bool:
    """A process id, or a hash that the constructor has rightly made anew."""
    if type(value) is not int:
        return False
    return value == os.getpid() or (abs(value) >= hashes.SMALLEST and name in mentioned_by(cls, ["__hash__"]))


def _is_a_finding(cls: type, name: str, difference: _Difference, context: Context) -> bool:
    """What the user's constructor takes counts even if it is private or emptied. The rest may well be a cache."""
    constructors = users_methods(cls, CONSTRUCTORS, context)
    is_gone, is_itself = difference.how in (digests.MISSING, digests.BLANK), len(difference.keys) == 1
    if is_gone and any(key.startswith("._") for key in difference.keys[1:]):
        return False  # A cache, in a part that was made again.
    if difference.how == digests.MISSING and is_itself:
        # A library's __getstate__ cannot have meant to drop what a subclass's constructor sets.
        is_set_up = any(name in each.__code__.co_names for each in constructors)
        is_chosen = (
            users_methods(cls, ("__getstate__",), context) if is_set_up else methods_named(cls, ["__getstate__"])
        )
        if is_chosen or _is_cached(cls, name):
            return False
    if _takes(constructors, name):
        return True
    if name.startswith("_") or "cache" in name or (difference.how == digests.BLANK and is_itself):
        return False
    if context.kind_of(cls).library or name in words_of_libraries(cls, context):
        # One with no __setstate__ is looked up by name, as a logger is, or is a handle.
        is_rebuilt = bool(methods_named(cls, ["__setstate__"]))
        return is_rebuilt and not is_gone and _takes(methods_named(cls, CONSTRUCTORS), name)
    return True


def _is_cached(cls: type, name: str) -> bool:
    default = lookup(cls, name)
    return lookup(type(default), "__get__") is not MISSING and lookup(type(default), "__set__") is MISSING


def _add(holder: Any, differences: list[_Difference], expansion: Expansion, context: Context) -> None:
    cls, kind = type(holder), context.kind_of(type(holder))
    stored = dict(stored_attributes(holder, kind)) | ({"args": holder.args} if issubclass(cls, BaseException) else {})
    told, own = _handled_on_purpose(cls, expansion), short_name(cls)
    for difference in differences:
        name = difference.keys[0][1:] if difference.keys and difference.keys[0].startswith(".") else ""
        if not difference.keys and difference.how == digests.OTHER_TYPE:
            is_meant = kind.library or users_methods(cls, _REDUCERS, context) or cls in context.reducers
            if not is_meant and not expansion.problems:
                message = f"this {own} arrives as an object of another class"
                expansion.problems.append(Problem("value-changed", message, f"give {own} a __reduce_ex__ of its own"))
        elif name in stored and name not in told and _is_a_finding(cls, name, difference, context):
            told.add(name)
            if not is_remarked_on(expansion, stored[name]) and not _is_of_the_process(cls, name, stored[name]):
                inner = "".join(key if key.startswith(".") else "[*]" for key in difference.keys[1:])
                is_shown = all(key[1:].isidentifier() for key in difference.keys if key.startswith("."))
                detail = _EVIDENCE[difference.how] + f", in {name}{inner}" * (bool(inner) and is_shown)
                message = f"the loaded copy of this {own} differs from the original in {name}"
                fix = f"add {name} to the arguments or the state that {own} saves, or set it again on the worker"
                remark(expansion, context, None, name, stored[name], Problem("value-changed", message, fix, detail))


def amendments(
    outline: Sequence[digests.Part], found: Sequence[tuple[int, str]], met: dict[int, object], context: Context
) -> dict[int, Callable[[Expansion, Context], None]]:
    """For the next walk, by the holder's id: what adds its findings to its expansion."""
    holders: dict[int, list[_Difference]] = {}
    for holder, difference in _by_holder(outline, found, met, context):
        holders.setdefault(id(holder), []).append(difference)
    return {key: functools.partial(_add, met[key], differences) for key, differences in holders.items()}
