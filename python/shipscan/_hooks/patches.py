"""Replaces a framework's functions, and puts them back."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any


class _Patch:
    def __init__(self, owner: Any, name: str, around: Callable[..., Any]) -> None:
        getattr(owner, name)
        self.owner, self.name, self.active = owner, name, True
        self.stored = vars(owner).get(name)  # None if it is inherited.
        wrapper = type(self.stored) if isinstance(self.stored, (staticmethod, classmethod)) else None
        original = self.stored.__func__ if wrapper else getattr(owner, name)

        # With the original's name, it is pickled as the original was: a worker needs no shipscan to load it.
        @functools.wraps(original)
        def hook(*args: Any, **kwargs: Any) -> Any:
            return around(original, *args, **kwargs) if self.active else original(*args, **kwargs)

        self.replacement = wrapper(hook) if wrapper else hook
        setattr(owner, name, self.replacement)

    def undo(self) -> None:
        self.active = False  # Someone else may have imported it by name, or wrapped it in turn.
        if vars(self.owner).get(self.name) is not self.replacement:
            return
        if self.stored is None:
            delattr(self.owner, self.name)
        else:
            setattr(self.owner, self.name, self.stored)


_undo: list[Callable[[], object]] = []


def patch(owner: Any, name: str, around: Callable[..., Any], *aliases: Any) -> None:
    """`around(original, /, *args, **kwargs)` runs instead. `aliases` are modules that import the function by name."""
    made = _Patch(owner, name, around)

    def swap(old: object, new: object) -> None:
        for alias in aliases:
            if vars(alias).get(name) is old:
                setattr(alias, name, new)

    swap(made.stored, made.replacement)
    _undo.extend((made.undo, lambda: swap(made.replacement, made.stored)))


def in_turn(*hooks: Callable[[Any], None]) -> Callable[[Any], None]:
    """One hook for a module that has several. The last one's patches are the outermost."""

    def attach(module: Any) -> None:
        for hook in hooks:
            hook(module)

    return attach


def undo_all() -> None:
    while _undo:
        _undo.pop()()


def on_undo(action: Callable[[], object]) -> None:
    _undo.append(action)
