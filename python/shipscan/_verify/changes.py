"""Which differences between an object and its loaded copy are findings.

A plain object cannot change by itself, so each difference is laid at the nearest holder that has serialization code.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from shipscan._model.classes import MISSING, lookup, short_name
from shipscan._model.context import Context
from shipscan._model.expansion import Expansion
from shipscan._model.names import stored_attributes
from shipscan._pickling.lost import has_users_method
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


def _parameters(cls: type) -> set[str]:
    codes = (each.__code__ for each in methods_named(cls, CONSTRUCTORS))
    return {
        name.lstrip("_") for code in codes for name in code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]
    }


def _handled_on_purpose(cls: type, expansion: Expansion) -> set[str]:
    """The attributes that `__getstate__` and `__setstate__` deal with, and those that a reducer names in quotes."""
    words = mentioned_by(cls, ["__getstate__", "__setstate__"], but=CONSTRUCTORS)
    codes = (code for each in methods_named(cls, _REDUCERS) for code in codes_in(each.__code__))
    words.update(word for code in codes for constant in code.co_consts for word in strings_in(constant))
    return words | {name for name, _ in saved_attributes(expansion.state())}


def _is_a_finding(cls: type, name: str, difference: _Difference, context: Context) -> bool:
    is_gone = difference.how in (digests.MISSING, digests.BLANK)
    if is_gone and any(key.startswith("._") for key in difference.keys[1:]):
        return False  # A cache, in a part that was made again.
    if difference.how == digests.MISSING and len(difference.keys) == 1:
        is_left_out = methods_named(cls, ["__getstate__"]) or context.kind_of(cls).library
        if is_left_out or _is_cached(cls, name):
            return False
    if name.lstrip("_") in _parameters(cls):
        return not (name.startswith("_") and context.kind_of(cls).library)
    is_reset = difference.how == digests.BLANK and len(difference.keys) == 1
    return not (is_reset or name.startswith("_") or "cache" in name or context.kind_of(cls).library)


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
            if not kind.library and not has_users_method(cls, _REDUCERS, context) and cls not in context.reducers:
                message = f"this {own} arrives as an object of another class"
                expansion.problems.append(Problem("value-changed", message, f"give {own} a __reduce_ex__ of its own"))
        elif name in stored and name not in told and _is_a_finding(cls, name, difference, context):
            told.add(name)
            if not is_remarked_on(expansion, stored[name]):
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
