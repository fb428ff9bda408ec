"""Hashes of strings that an object keeps. Each interpreter salts them in its own way."""

from __future__ import annotations

import dis
import functools
import itertools
import os
import sys
from collections.abc import Iterator, Mapping
from typing import Any

from shipscan._model.classes import bases_of, lookup, short_name
from shipscan._model.signals import ignoring
from shipscan._pickling.methods import mentioned_by, methods_of
from shipscan._platform import system
from shipscan._walker import Problem

SMALLEST = 1 << 40
"""One hash in eight million is nearer to zero."""
_MOST_PARTS = 6
_LONGEST = 10_000


@functools.cache
def _own_seed() -> str | None:
    """A script that sets the variable changes only the seed of its children."""
    with ignoring(OSError):
        return system.first_value_of("PYTHONHASHSEED")
    return os.environ.get("PYTHONHASHSEED")


def _children_hash_alike() -> bool:
    seed = os.environ.get("PYTHONHASHSEED", "")
    return seed.isdigit() and seed == _own_seed() and not sys.flags.ignore_environment


def _leaves(value: Any, depth: int = 3) -> Iterator[object]:
    if depth and any(type(value) is each for each in (tuple, frozenset, list, set, dict)) and len(value) <= _LONGEST:
        for part in list(value):
            yield from _leaves(part, depth - 1)
    else:
        yield value


def _is_text(value: Any) -> bool:
    return (type(value) is str or type(value) is bytes) and 0 < len(value) <= _LONGEST


def _is_plain(value: object) -> bool:
    """Hashing it runs no code of the user's."""
    atoms = (type(None), bool, int, float, str, bytes)
    return all(any(type(leaf) is each for each in atoms) for leaf in _leaves(value))


def _reproduces(number: int, cls: type, others: Mapping[str, object]) -> list[str]:
    """The attributes of which it is the hash."""
    plain = [name for name, value in others.items() if _is_plain(value)]
    choices = (itertools.permutations(plain[:_MOST_PARTS], size) for size in (1, 2, 3))
    for names in itertools.chain(*choices, [tuple(plain)]):
        parts = tuple(others[name] for name in names)
        if any(map(_is_text, _leaves(parts, 4))):
            for candidate in (parts[0], parts, (short_name(cls), *parts)):
                with ignoring(TypeError):  # It holds a list.
                    if hash(candidate) == number:
                        return list(names)
    return []


def _assigned_from_hash(name: str, cls: type, others: Mapping[str, object]) -> list[str]:
    """The attributes with text in them that a statement such as `self.name = hash(...)` uses."""
    for function in (each for base in bases_of(cls) for each in methods_of(base)):
        if "hash" in function.__code__.co_names and name in function.__code__.co_names:
            used: list[object] = []
            for step in dis.get_instructions(function):
                if step.opname == "STORE_ATTR" and step.argval == name and "hash" in used and "len" not in used:
                    named = (each for each in others if each in used or each.lstrip("_") in used)
                    if found := [each for each in named if any(map(_is_text, _leaves(others[each])))]:
                        return found
                if step.opname.startswith(("STORE_ATTR", "POP_JUMP")):
                    used = []
                elif step.opname.startswith("LOAD_") and step.opname != "LOAD_CONST":
                    used += step.argval if type(step.argval) is tuple else [step.argval]
    return []


def problem(cls: type, name: str, number: int, attributes: Mapping[str, object]) -> Problem | None:
    """A stored hash that is only data, such as a seed, does no harm: the worker's is the parent's."""
    if lookup(cls, "__eq__") is lookup(object, "__eq__") or lookup(cls, "__hash__") is None:
        return None  # The worker cannot make an equal key.
    if name not in mentioned_by(cls, ["__hash__", "__eq__"]) or _children_hash_alike():
        return None
    others = {key: value for key, value in attributes.items() if key != name}
    sources = _reproduces(number, cls, others) or _assigned_from_hash(name, cls, others)
    if not sources:
        return None
    return Problem(
        "stored-hash",
        f"{short_name(cls)} keeps a hash of text, which differs in the worker, so equal keys are not found there",
        f"compute it in {short_name(cls)}.__hash__, or define a __reduce__ that calls the constructor",
        f"the hash of {', '.join(sources)}",
    )
