"""What only `shipscan check` needs of multiprocessing: another platform's default, and word of each start."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from shipscan._hooks import policy
from shipscan._hooks.patches import patch
from shipscan._libraries.multiprocessing.processes import start_method
from shipscan._model import faults


def _get_context(original: Callable[..., Any], /, context: Any, method: Any = None) -> Any:
    """`set_start_method` comes here too."""
    if type(method) is str:
        policy.current.on_start_method_named(method)
    return original(context, method)


def attach_to_package(package: Any) -> None:
    if not policy.current.is_dry_run:
        return
    contexts = sys.modules["multiprocessing.context"]
    if default := policy.current.default_start_method:
        # Unlike set_start_method(), this leaves the script free to make its own choice.
        contexts._default_context._default_context = contexts._concrete_contexts[default]
        patch(package, "get_all_start_methods", lambda original: sorted(original(), key=lambda each: each != default))
    patch(contexts.BaseContext, "get_context", _get_context)


def _start(original: Callable[..., Any], /, process: Any, *args: Any, **kwargs: Any) -> Any:
    """For a process that is no ship point, such as a manager's."""
    with faults.contained("check the main guard"):
        policy.current.on_start("a new process", getattr(process, "_start_method", None) or start_method(), True)
    return original(process, *args, **kwargs)


def attach_to_process(module: Any) -> None:
    if policy.current.is_dry_run:
        patch(module.BaseProcess, "start", _start)


def _start_only_threads(original: Callable[..., Any], /, ctx: Any, process: Any, *args: Any, **kwargs: Any) -> Any:
    if process is not sys.modules["multiprocessing.pool"].Pool.Process or not policy.current.is_dry_run:
        return original(ctx, process, *args, **kwargs)
    with faults.contained("check the main guard"):
        policy.current.on_start("a pool's workers", start_method(ctx), False)
    return None


def attach_to_pool(module: Any) -> None:
    if policy.current.is_dry_run:
        patch(module.Pool, "_repopulate_pool_static", _start_only_threads)
