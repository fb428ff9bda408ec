"""Tells whether a failure that the walk has met is the one behind a real dump's exception."""

from __future__ import annotations

import copy
import re
from collections.abc import Callable

from shipscan._model.expansion import Failure, Refusal
from shipscan._model.signals import frames_of

Test = Callable[[BaseException], bool]


def _texts(error: BaseException) -> list[str]:
    return [each for each in error.args if type(each) is str]


def _origin(error: BaseException) -> object:
    entry = error.__traceback__
    while entry and entry.tb_next:
        entry = entry.tb_next
    return entry and (entry.tb_frame.f_code, entry.tb_lineno)


def being_copied(error: BaseException) -> list[object]:
    """The objects that `deepcopy` was in when it failed, from the outside in."""
    return [frame.f_locals.get("x") for frame in frames_of(error) if frame.f_code is copy.deepcopy.__code__]


def being_rebuilt(error: BaseException) -> object:
    """The one whose copy failed as it was put together, since `deepcopy` loads as it goes; or None."""
    steps = [frame.f_code.co_name for frame in frames_of(error) if frame.f_globals is vars(copy)]
    is_its_own = steps[-1:] == ["_reconstruct"] and not isinstance(error, (MemoryError, RecursionError))
    return being_copied(error)[-1] if is_its_own and "deepcopy" in steps else None


def _test_for_text(failure: Failure | Refusal) -> Test:
    if isinstance(failure, Failure):
        sign = failure.sign
        return lambda error: bool(sign and re.search(sign, f"{type(error).__name__}: {' '.join(_texts(error))}"))
    cls, texts, origin = type(failure.error), _texts(failure.error), _origin(failure.error)
    return lambda error: type(error) is cls and (_texts(error) == texts or _origin(error) == origin)


def test_for(failure: Failure | Refusal, obj: object, is_copied: bool) -> Test:
    """`deepcopy` may have been told to share an object that fails alike."""
    fits = _test_for_text(failure)
    return lambda error: fits(error) and (not is_copied or any(each is obj for each in being_copied(error)))


def test_for_rebuilding(cls: type) -> Test:
    return lambda error: any(type(each) is cls for each in being_copied(error)[-1:])
