"""The way back: what a worker of a pool or an executor returns or raises."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Callable, Hashable
from typing import Any

from shipscan._hooks import reporting, uncaught
from shipscan._hooks.call_sites import in_place, outline
from shipscan._hooks.patches import patch
from shipscan._hooks.shipment import Shipment, call_of, examine
from shipscan._model import faults
from shipscan._model.call import Call
from shipscan._model.classes import short_name
from shipscan._model.serializer import Serializer
from shipscan._receiver import Receiver

_MOST_LOOKS = 16
_looked_at: set[Hashable] = set()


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


def way_back(task: str, value: object, serializer: str | type[Serializer], in_list: bool = False) -> Shipment:
    """The path starts with the call of the task, as in `parse().fields`."""
    if short_name(type(value)).endswith("ExceptionWithTraceback"):
        value = vars(value)["exc"]
    is_raised = issubclass(type(value), BaseException)
    if in_list and len(in_place(value)) == 1:
        [value] = in_place(value)
    destination = f"the parent, as {task} {'raises' if is_raised else 'returns'} it"
    call = (
        Call(f"{task}()", type(value), [("exception", value)])
        if is_raised
        else Call(f"{task}()", type(value), (), value)
    )
    return Shipment(call, destination, serializer, Receiver(), on_purpose=True)


def warn_if_unloadable(shipment: Callable[[], Shipment | None], value: Any) -> None:
    """The parent would hang or lose its pool, and could not say why. Each kind of value is looked at once."""
    value = vars(value)["exc"] if short_name(type(value)).endswith("ExceptionWithTraceback") else value
    key = outline(None, in_place(value)[:1]) if type(value) in (list, tuple) else id(type(value))
    if key in _looked_at or (len(_looked_at) >= _MOST_LOOKS and not issubclass(type(value), BaseException)):
        return
    _looked_at.add(key)
    verdict = (sent := shipment()) and examine(sent, None)
    if verdict and any(each.code == "load-fails" for each in verdict.report.findings):
        reporting.warn(verdict)


def returned(message: object, serializer: str | type[Serializer]) -> Shipment | None:
    if (outcome := _outcome(message)) is None or (task := _running_task()) is None:
        return None
    return way_back(call_of(task[0]).name, outcome[0], serializer, task[1])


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
