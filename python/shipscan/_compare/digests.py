"""Digests that are equal in all processes for equal values. Each covers one level of an object, by a sample."""

from __future__ import annotations

import collections
import enum
import hashlib
import itertools
import types
from typing import Any

from shipscan._model.classes import full_name

ATOMS = set(map(id, (type(None), bool, int, float, complex, str, bytes)))
SAMPLE = 32
_LONGEST_TEXT = 1000


def digest(plain: object) -> str:
    return hashlib.blake2b(repr(plain).encode(errors="replace"), digest_size=8).hexdigest()


def as_in_parent(name: str) -> str:
    return name.replace("__mp_main__", "__main__")


def container_of(value: object) -> Any:
    """The built-in class through which its elements can be read with none of the user's code, or None."""
    return next(
        (each for each in (list, tuple, dict, set, frozenset, collections.deque) if issubclass(type(value), each)), None
    )


def sample_of(container: Any, count: int = SAMPLE) -> list[tuple[int, Any]]:
    """Positions and elements, spread over a list or a tuple, else from the start. A dict gives its items."""
    base = container_of(container)
    if base in (list, tuple):
        length = base.__len__(container)
        return [(i, base.__getitem__(container, i)) for i in range(0, length, -(-length // count) or 1)]
    return list(enumerate(itertools.islice(dict.items(container) if base is dict else base.__iter__(container), count)))


def token(value: Any, depth: int = 2) -> object:
    """What stands for a value, without its attributes."""
    cls = type(value)
    if cls is str or cls is bytes:
        return len(value), value[:_LONGEST_TEXT]
    if id(cls) in ATOMS:
        return hex(value) if cls is int else value
    if cls is types.FunctionType:
        return value.__qualname__, value.__code__.co_firstlineno
    if issubclass(cls, type):
        return as_in_parent(full_name(value))
    if issubclass(cls, enum.Enum):
        return vars(value).get("_name_")
    if (base := container_of(value)) is None:
        return as_in_parent(full_name(cls))
    length = base.__len__(value)
    is_ordered = base not in (set, frozenset, dict)  # A dict may have been filled from a set.
    if not depth or not (is_ordered or length <= SAMPLE):
        return length
    parts = [repr(token(each, depth - (base is not dict))) for _, each in sample_of(value)]
    return length, parts if is_ordered else sorted(parts)
