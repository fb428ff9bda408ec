"""Inspects what a failed dump was given, and keeps the one finding that accounts for the error."""

from __future__ import annotations

import itertools
import traceback
import types
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from shipscan import _examine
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
_MOST_ATTEMPTS = 16
_MOST_HOLDERS = 4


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


def _passed_down(frame: types.FrameType, ownership: Ownership) -> list[list[object]]:
    """The arguments of each library function on the way from the user's code to the dump, from the outside in."""
    frames = (each for each, _ in traceback.walk_stack(frame))
    between = list(itertools.takewhile(lambda each: ownership.is_library(each.f_code.co_filename), frames))
    return [
        [each.f_locals.get(name) for name in each.f_code.co_varnames[: each.f_code.co_argcount]]
        for each in reversed(between)
    ]


def _is_users(obj: Any, kinds: Kinds) -> bool:
    if functions := functions_of(obj):
        return not kinds.ownership.is_library(functions[0].__code__.co_filename)
    return not kinds.of(obj if issubclass(type(obj), type) else type(obj)).library


def _account_for(
    error: BaseException, attempt: Attempt, kinds: Kinds, options_for: Callable[[str], Options]
) -> Report | None:
    """The path starts at what the user knows, which a library may have wrapped, or may be copying piece by piece."""
    ownership, names = kinds.ownership, _users_names(attempt.frame, kinds.ownership)
    passed = _passed_down(attempt.frame, ownership)

    def blame(obj: object) -> tuple[Report, list[Step]] | None:
        serializer = choose(attempt.serializer, None, spawning=False)
        serializer.imitate(attempt.pickler, attempt.frame)
        name = attempt.name if not passed and obj is attempt.obj else ""
        if not name and not is_definition(obj) and type(obj) is not types.MethodType:
            name = names.get(id(obj), "")
        return _examine.cause_of(error, obj, serializer, ownership, options_for(name or root_name(obj, ownership)))

    if (found := blame(attempt.obj)) is None:
        return None
    if attempt.name and not passed:
        return found[0]
    on_path = [obj for _, obj, _ in found[1]]
    is_as_given = not passed or any(each is attempt.obj for each in passed[0])
    roots = [obj for obj in on_path if id(obj) in names or (not is_as_given and _is_users(obj, kinds))][:1]
    if not roots and not is_as_given:
        given = (each for arguments in passed for each in arguments if each is not None)
        roots = list({id(each): each for each in given if id(each) in names or _is_users(each, kinds)}.values())
    for root in roots[:_MOST_HOLDERS]:
        if root is not attempt.obj and (better := blame(root)) and better[1][-1][1] is on_path[-1]:
            return better[0]
    return found[0]


def explain(error: BaseException, ownership: Ownership, options_for: Callable[[str], Options]) -> Explanation | None:
    if not isinstance(error, Exception) or interruption_in(error):
        return None
    kinds = Kinds(ownership)
    for link in _chain(error):
        for _, attempt in zip(range(_MOST_ATTEMPTS), attempts_in(link, kinds), strict=False):
            if report := _account_for(link, attempt, kinds, options_for):
                return Explanation(report, attempt.frame)
    return None
