"""Lets the job's own interruptions through.

A signal's handler runs between any two instructions, and may raise anything: `SystemExit` on SIGTERM, `TimeoutError` on
an alarm. So every `except` in the package starts with `pass_on`, which `./dev lint` enforces.
"""

from __future__ import annotations

import functools
import itertools
import signal
import types
from collections.abc import Iterator
from typing import Any

_VARIADIC = 0x04
_LONGEST_CHAIN = 16


def frames_of(error: BaseException) -> Iterator[types.FrameType]:
    """From the one that caught it to the one that raised it."""
    entry = error.__traceback__
    while entry:
        yield entry.tb_frame
        entry = entry.tb_next


def _code_of(handler: Any) -> object:
    while type(handler) in (functools.partial, types.MethodType):
        handler = handler.func if type(handler) is functools.partial else handler.__func__
    if type(handler) is not types.FunctionType:
        handler = type(handler).__call__
    return handler.__code__ if type(handler) is types.FunctionType else None


def _was_given_its_caller(frame: types.FrameType) -> bool:
    """As a handler is, after a number. This tells one that has taken itself off before it raised."""
    code = frame.f_code
    values = [frame.f_locals.get(name) for name in code.co_varnames[: code.co_argcount]]
    if code.co_flags & _VARIADIC:
        rest = frame.f_locals.get(code.co_varnames[code.co_argcount + code.co_kwonlyargcount])
        values += rest if type(rest) is tuple else ()
    pairs = itertools.pairwise(values)
    return frame.f_back is not None and any(other is frame.f_back and type(one) is int for one, other in pairs)


_SIGNALS = tuple(map(int, signal.valid_signals()))
_handler_of: Any = signal._signal.getsignal  # type: ignore[attr-defined]  # The public one has an `except` of its own.


def _is_from_handler(error: BaseException) -> bool:
    if isinstance(error, KeyboardInterrupt):
        return True
    below = list(frames_of(error))[1:]
    if not below:
        return False
    handlers = [_code_of(handler) for handler in map(_handler_of, _SIGNALS) if callable(handler)]
    return any(any(frame.f_code is code for code in handlers) or _was_given_its_caller(frame) for frame in below)


def interruption_in(error: BaseException) -> BaseException | None:
    """The error itself if a handler raised it, or the handler's exception that other code has wrapped in it."""
    frames = set(frames_of(error))
    link: BaseException | None = error
    for _ in range(_LONGEST_CHAIN):
        if link is None or (link is not error and next(frames_of(link), None) not in frames):
            break  # That one was being handled before shipscan was called.
        if _is_from_handler(link):
            return link
        frames.update(frames_of(link))
        link = link.__context__
    return None


def pass_on(error: BaseException) -> None:
    if (interruption := interruption_in(error)) is not None:
        raise interruption


class ignoring:
    """`contextlib.suppress`, except for interruptions."""

    def __init__(self, *classes: type[BaseException]) -> None:
        self._classes = classes

    def __enter__(self) -> None:
        pass

    def __exit__(self, cls: object, error: BaseException | None, traceback: object) -> bool:
        if error is None or not isinstance(error, self._classes):
            return False
        pass_on(error)
        return True
