"""The way back: what a worker of a pool or an executor returns or raises."""

from __future__ import annotations

import itertools
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from shipscan._hooks import reporting, uncaught
from shipscan._hooks.call_sites import in_place
from shipscan._hooks.patches import patch
from shipscan._hooks.shipment import Shipment, call_of, examine
from shipscan._model import faults
from shipscan._model.call import Call
from shipscan._model.classes import short_name
from shipscan._model.serializer import Serializer
from shipscan._receiver import Receiver

_MOST_CLASSES, _MOST_PARTS = 32, 32
_looked_at: set[int] = set()


def _outcome(message: Any) -> list[Any] | None:
    """The value or the exception in a worker's message, as a list of one; None for any other message."""
    if type(message) is tuple and len(message) == 3 and type(message[0]) is int and type(message[2]) is tuple:
        return [message[2][1]] if len(message[2]) == 2 and type(message[2][0]) is bool else None
    if short_name(type(message)) == "_ResultItem":
        return [message.result if message.exception is None else message.exception]
    return None


def _running_task() -> tuple[Any, bool] | None:
    """The user's function, from the worker's loop, and whether its results come in a list."""
    for frame, _ in traceback.walk_stack(sys._getframe()):
        variables = frame.f_locals if frame.f_code.co_name in ("worker", "_process_worker") else {}
        if "inqueue" in variables and "func" in variables:
            is_map = getattr(variables["func"], "__name__", "") in ("mapstar", "starmapstar")
            return (variables["args"][0][0], True) if is_map else (variables["func"], False)
        if "call_item" in variables:
            function = variables["call_item"].fn
            if getattr(getattr(function, "func", None), "__name__", "") == "_process_chunk":
                return function.args[0], True
            batch = getattr(function, "func", function)
            return (batch.items[0][0], True) if short_name(type(batch)) == "BatchedCalls" else (function, False)
    return None


def _unwrapped(value: Any) -> Any:
    return vars(value)["exc"] if short_name(type(value)).endswith("ExceptionWithTraceback") else value


def way_back(task: str, value: object, serializer: str | type[Serializer]) -> Shipment:
    """The path starts with the call of the task, as in `parse().fields`."""
    is_raised = issubclass(type(value := _unwrapped(value)), BaseException)
    destination = f"the parent, as {task} {'raises' if is_raised else 'returns'} it"
    call = (
        Call(f"{task}()", type(value), [("exception", value)])
        if is_raised
        else Call(f"{task}()", type(value), (), value)
    )
    return Shipment(call, destination, serializer, Receiver(), on_purpose=True)


def _classes_in(value: Any) -> dict[int, type]:
    """Near the top, where a task puts an exception that it returns."""
    for each in itertools.islice(queue := [_unwrapped(value)], _MOST_PARTS):
        if type(each) in (dict, list, tuple):
            queue += itertools.islice(each.values() if type(each) is dict else each, _MOST_PARTS)
    return {id(cls): cls for cls in map(type, queue)}


def warn_if_unloadable(shipments: Callable[[], Iterable[Shipment]], value: Any) -> None:
    """The parent would hang or lose its pool, and could not say why. It looks only when a class is new."""
    new = [cls for key, cls in _classes_in(value).items() if key not in _looked_at]
    if not new or (len(_looked_at) >= _MOST_CLASSES and not any(issubclass(cls, BaseException) for cls in new)):
        return
    wanted = set(map(id, new))
    _looked_at.update(wanted)
    for sent in shipments():
        held = {key for each in sent.call.values() for key in _classes_in(each)}
        if held & wanted:
            wanted -= held
            verdict = examine(sent, None)
            if any(each.code == "load-fails" for each in verdict.report.findings):
                reporting.warn(verdict)


def returned(message: object, serializer: str | type[Serializer]) -> Iterator[Shipment]:
    if (outcome := _outcome(message)) is not None and (task := _running_task()) is not None:
        name = call_of(task[0]).name
        yield from (way_back(name, each, serializer) for each in (task[1] and in_place(outcome[0])) or outcome)


def after_dump(message: object, serializer: str | type[Serializer]) -> None:
    if (outcome := _outcome(message)) is not None:
        with faults.contained("check a worker's result"):
            warn_if_unloadable(lambda: returned(message, serializer), outcome[0])


def _wrapping(original: Callable[..., Any], /, wrapper: Any, error: BaseException, *rest: Any) -> None:
    """It turns the traceback into text, which would show the note a second time."""
    uncaught.annotate(error, lambda: original(wrapper, error, *rest))


def _replacing(original: Callable[..., Any], /, replacement: Any, error: object, *rest: Any) -> None:
    original(replacement, error, *rest)
    if isinstance(error, BaseException):
        vars(replacement).update(item for item in vars(error).items() if item[0].startswith(("shipscan_", "__notes__")))


def explain_raised(wrapper_class: Any) -> None:
    """For the class in which a worker sends a task's exception."""
    patch(wrapper_class, "__init__", _wrapping)


def attach_to_pool(module: Any) -> None:
    explain_raised(module.ExceptionWithTraceback)
    patch(module.MaybeEncodingError, "__init__", _replacing)
