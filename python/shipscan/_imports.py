"""Late work that a fork may split. The thread that does it is gone in the child, which must not wait for its locks.

The fork does not wait for it instead: other modules' fork handlers hold locks that it may need.
"""

from __future__ import annotations

import contextlib
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar

from shipscan._platform import system

_Value = TypeVar("_Value")
_importers: list[int] = []


@contextlib.contextmanager
def importing() -> Iterator[None]:
    """Goes around every import that is not at the top of a module."""
    thread = threading.get_ident()
    try:
        _importers.append(thread)
        yield
    finally:
        if thread in _importers:
            _importers.remove(thread)


def _forget_split_imports() -> None:
    """The child then imports those modules anew."""
    gone = set(_importers) - {threading.get_ident()}
    _importers[:] = [each for each in _importers if each not in gone]
    locks = sys.modules["_frozen_importlib"]._module_locks if gone else {}
    for name, reference in list(locks.items()):
        if (lock := reference()) and lock.owner in gone:
            del locks[name]
            for module in [each for each in sys.modules if f"{each}.".startswith(f"{name}.")]:
                del sys.modules[module]


system.after_fork(_forget_split_imports)


class lazy(Generic[_Value]):
    """`functools.cached_property`, without the lock that it holds before Python 3.12."""

    def __init__(self, method: Callable[[Any], _Value]) -> None:
        self._method = method

    def __get__(self, instance: object, owner: type | None = None) -> _Value:
        return vars(instance).setdefault(self._method.__name__, self._method(instance))  # type: ignore[no-any-return]
