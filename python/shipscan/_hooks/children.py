"""Carries the hooks into other processes. One that cannot import shipscan goes on without them."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from shipscan._hooks import policy, state
from shipscan._model.faults import contained

_STARTUP = os.path.join(os.path.dirname(os.path.abspath(__file__)), "startup")
_RESUME = """
import sys
own, sys.path = sys.path, path
try:
    from shipscan._hooks import resume
    resume(settings)
except Exception:
    pass
sys.path = own
"""


class _Resume:
    def __reduce__(self) -> tuple[Any, ...]:
        return exec, (_RESUME, {"path": list(sys.path), "settings": state.for_children()})


def add_to_preparation(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Around `get_preparation_data`, whose result a spawned child loads first. It ignores unknown keys."""
    data = original(*args, **kwargs)
    with contained("reach spawned processes"):
        if not policy.current.is_dry_run:
            data["shipscan"] = _Resume()
    return data


def environment(base: Mapping[str, str]) -> dict[str, str]:
    """One in which every Python starts with the hooks."""
    path = base.get("PYTHONPATH", "")
    if _STARTUP not in path.split(os.pathsep):
        path = _STARTUP + (os.pathsep + path if path else "")
    return {**base, "PYTHONPATH": path, state.VARIABLE: state.for_children()}


@contextlib.contextmanager
def in_environment() -> Iterator[None]:
    """For a launcher that copies this process's environment. It is put back afterwards."""
    before: dict[str, str | None] = {}
    with contained("reach subprocesses"):
        if not policy.current.is_dry_run:
            changed = {name: value for name, value in environment(os.environ).items() if os.environ.get(name) != value}
            before = {name: os.environ.get(name) for name in changed}
            os.environ.update(changed)
    try:
        yield
    finally:
        for name, earlier in before.items():
            if earlier is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = earlier
