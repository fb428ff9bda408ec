"""How much memory a forked process copies by reading a container, since that writes to each reference count."""

from __future__ import annotations

import collections
import sys
from typing import Any

from shipscan._compare.digests import ATOMS, container_of, sample_of
from shipscan._model.kinds import Kinds
from shipscan._model.names import stored_attributes

_FEWEST_ELEMENTS = 10_000
_PAGE = 4096
_MOST_PARTS = 200
_MOST_ELEMENTS = 8


def _size(obj: Any) -> int:
    """Of a large object only the first page is written to. No `__sizeof__` of the user's runs."""
    base: Any = type(obj) if id(type(obj)) in ATOMS else container_of(obj)
    return min(
        sys.getsizeof(obj) if base is type(obj) else vars(base or object).get("__sizeof__", object.__sizeof__)(obj),
        _PAGE,
    )


def _sizes_in(element: object, kinds: Kinds) -> dict[int, float]:
    sizes: dict[int, float] = {}
    for obj, times in (queue := [(element, 1.0)]):
        if id(obj) in sizes or len(sizes) == _MOST_PARTS or callable(obj):
            continue
        sizes[id(obj)] = _size(obj) * times
        if base := container_of(obj):
            sample = [each for _, each in sample_of(obj, _MOST_ELEMENTS)]
            parts = [part for item in sample for part in item] if base is dict else sample
            queue += [(part, times * base.__len__(obj) / len(sample)) for part in parts]
        elif not (kind := kinds.of(type(obj))).library:
            queue += [(part, times) for _, part in stored_attributes(obj, kind)]
    return sizes


def copied_bytes(container: Any, kinds: Kinds) -> int:
    """An estimate from a sample. What two elements have in common does not count."""
    base = container_of(container)
    if base is None or (length := base.__len__(container)) < _FEWEST_ELEMENTS:
        return 0
    elements = [each for _, each in sample_of(container)]
    samples = [_sizes_in(each[1] if base is dict else each, kinds) for each in elements]
    holders = collections.Counter(key for each in samples for key in each)
    own = sum(size for each in samples for key, size in each.items() if holders[key] == 1)
    return int(own * length / len(samples))
