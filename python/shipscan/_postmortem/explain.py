"""Inspects what a failed dump was given, and keeps the one finding that accounts for the error."""

from __future__ import annotations

import traceback
import types
from collections.abc import Callable, Iterator
from typing import NamedTuple

from shipscan import _examine
from shipscan._model.call import Call
from shipscan._model.classes import is_definition
from shipscan._model.kinds import Kinds
from shipscan._model.names import root_name
from shipscan._model.ownership import Ownership
from shipscan._model.serializer import choose
from shipscan._model.signals import interruption_in
from shipscan._postmortem.dumps import Attempt, attempts_in
from shipscan._report import Report
from shipscan._source.members import Step, functions_of
from shipscan._walker import Options

_MOST_ERRORS = 8
_MOST_ATTEMPTS = 4


class Explanation(NamedTuple):
    report: Report
    frame: types.FrameType
    """That of the dump."""


def _chain(error: BaseException) -> Iterator[BaseException]:
    """With its causes, and with the error in whose handler it was raised if it quotes that one or hides it."""
    found = [error]
    for each in found:
        yield each
        context = each.__context__
        texts = [text for text in each.args if type(text) is str]
        quoted = context and any(type(part) is str and part and part in text for part in context.args for text in texts)
        is_wrapped = quoted or each.__suppress_context__ or type(each).__name__ == "PicklingError"
        linked = (each.__cause__, context if is_wrapped else None)
        found += [link for link in linked if link and not any(link is known for known in found)][
            : _MOST_ERRORS - len(found)
        ]


def _users_names(frame: types.FrameType, ownership: Ownership) -> dict[int, str]:
    """The variables of the nearest frame of the user's, by their values' ids."""
    frames = (each for each, _ in traceback.walk_stack(frame))
    nearest = next((each for each in frames if not ownership.is_library(each.f_code.co_filename)), None)
    if nearest is None:
        return {}
    used = {name: nearest.f_globals[name] for name in nearest.f_code.co_names if name in nearest.f_globals}
    variables = {**used, **nearest.f_locals}.items()
    return {id(value): name for name, value in reversed(variables) if type(name) is str and not name.startswith("_")}


def _first_of_the_users(steps: list[Step], names: dict[int, str], kinds: Kinds) -> object:
    """A framework wraps what it is given in tuples and closures, which mean nothing to the user."""
    for _, obj, _ in steps:
        if id(obj) in names:
            return obj
        if functions := functions_of(obj):
            if not kinds.ownership.is_library(functions[0].__code__.co_filename):
                return obj
        elif not kinds.of(obj if issubclass(type(obj), type) else type(obj)).library:
            return obj
    return steps[0][1]


def _account_for(
    error: BaseException, attempt: Attempt, kinds: Kinds, options_for: Callable[[str], Options]
) -> Report | None:
    ownership, names = kinds.ownership, _users_names(attempt.frame, kinds.ownership)
    is_own = not ownership.is_library(attempt.frame.f_code.co_filename)

    def blame(obj: object) -> tuple[Report, list[Step]] | None:
        serializer = choose(attempt.serializer, None, spawning=False)
        serializer.imitate(attempt.pickler, attempt.frame)
        name = attempt.name if is_own and obj is attempt.obj else ""
        if not name and not is_definition(obj) and type(obj) is not types.MethodType:
            name = names.get(id(obj), "")
        options = options_for(obj.name if type(obj) is Call else name or root_name(obj, ownership))
        return _examine.cause_of(error, obj, serializer, ownership, options)

    if (found := blame(attempt.obj)) is None:
        return None
    root = attempt.obj if is_own and attempt.name else _first_of_the_users(found[1], names, kinds)
    return (found if root is attempt.obj else blame(root) or found)[0]


def explain(error: BaseException, ownership: Ownership, options_for: Callable[[str], Options]) -> Explanation | None:
    if not isinstance(error, Exception) or interruption_in(error):
        return None
    kinds = Kinds(ownership)
    for link in _chain(error):
        for _, attempt in zip(range(_MOST_ATTEMPTS), attempts_in(link, kinds), strict=False):
            if report := _account_for(link, attempt, kinds, options_for):
                return Explanation(report, attempt.frame)
    return None
