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


def test_for(failure: Failure | Refusal) -> Test:
    if isinstance(failure, Failure):
        sign = failure.sign
        return lambda error: bool(sign and re.search(sign, f"{type(error).__name__}: {' '.join(_texts(error))}"))
    cls, texts, origin = type(failure.error), _texts(failure.error), _origin(failure.error)
    return lambda error: type(error) is cls and (_texts(error) == texts or _origin(error) == origin)


def test_for_rebuilding(cls: type) -> Test:
    """`deepcopy` loads as it goes, so its error may also be that of a load."""

    def test(error: BaseException) -> bool:
        copies = [frame for frame in frames_of(error) if frame.f_code is copy.deepcopy.__code__]
        return bool(copies) and type(copies[-1].f_locals.get("x")) is cls

    return test
