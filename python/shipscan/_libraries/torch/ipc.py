"""A CUDA tensor that a child sends through `multiprocessing` is a handle to memory that ends with that child."""

from __future__ import annotations

import dis
import re
import sys
import types
from typing import Any

from shipscan._fork.members import Members
from shipscan._hooks import placed, reporting, state
from shipscan._hooks.call_sites import call_site
from shipscan._hooks.patches import on_undo
from shipscan._hooks.shipment import Shipment
from shipscan._libraries.multiprocessing import pools, results
from shipscan._libraries.torch import cuda
from shipscan._libraries.torch.package import torch
from shipscan._model import faults
from shipscan._model.call import Call
from shipscan._model.classes import lookup
from shipscan._walker import Problem

_HANDLE = re.compile(b"rebuild_cuda_tensor")
_WAITING = {"wait", "join", "barrier", "acquire", "get", "recv", "poll", "sleep"}
_SENDING = ("put", "put_nowait", "send")
_MOST_LOOKS = 8

_looks: list[None] = []


def _is_users_function(obj: Any) -> bool:
    return type(obj) is types.FunctionType and not state.ownership().is_library(obj.__code__.co_filename)


def _users_function(process: Any) -> Any:
    """What the process runs, where a launcher may have made that its first argument."""
    fields = vars(process)
    for each in (lookup(type(process), "run"), fields.get("_target"), *fields.get("_args", ())[:1]):
        each = each.__func__ if type(each) is types.MethodType else each
        if _is_users_function(each):
            return each
    return None


def _may_wait(function: Any, process: Any) -> bool:
    """Whether it, or code of the user's that it names, has a way of outliving the receiver's use of the tensor."""
    classes = [type(process), type(getattr(vars(process).get("_target"), "__self__", None))]
    queue = [(function.__code__, function.__globals__)]
    for code, scope in queue:
        if _WAITING.intersection(code.co_names):
            return True
        named: Any = [
            each for name in code.co_names for each in (scope.get(name), *(lookup(cls, name) for cls in classes))
        ]
        found = [(each.__code__, each.__globals__) for each in named if _is_users_function(each)]
        found += [(each, scope) for each in code.co_consts if type(each) is types.CodeType]
        queue += [each for each in found if not any(each[0] is known for known, _ in queue)]
    return False


def _line_that_sends(code: types.CodeType) -> state.Site:
    """A queue pickles in a thread of its own, whose stack does not tell."""
    offset = next((step.offset for step in dis.get_instructions(code) if step.argval in _SENDING), 0)
    lines = (line for start, end, line in code.co_lines() if start <= offset < end and line)
    return code.co_filename, next(lines, code.co_firstlineno)


def _is_cuda_data(obj: Any) -> bool:
    return issubclass(type(obj), (torch.Tensor, torch.nn.Module)) and cuda.inherited_data(obj) is not None


def _verdict_on(message: object, process: Any) -> reporting.Verdict | None:
    site = call_site()
    if sent := list(results.returned(message, "forking")):
        fix, site = "return tensor.cpu() instead", None
    elif (function := _users_function(process)) and not _may_wait(function, process):
        fix = "send tensor.cpu(), or wait() on an Event here until the receiver has finished with it"
        sent = [Shipment(Call("item", type(message), (), message), "a queue or a pipe", "forking")]
        site = site or _line_that_sends(function.__code__)
    else:
        return None
    text = "this travels as a handle to a worker's GPU memory, which is gone once that worker ends"
    context = placed.new_context()
    for shipment in sent:
        if ways := list(Members(context).where(shipment.call, _is_cuda_data)):
            problem = Problem("cuda-ipc-handle", text, fix)
            return placed.verdict_on(shipment, [(way, problem) for way in ways], context, site)
    return None


def _watch(message: object, payload: Any) -> None:
    processes = sys.modules["multiprocessing.process"]
    if len(_looks) < _MOST_LOOKS and cuda.is_started() and processes.parent_process():
        with faults.contained("check for CUDA handles"):
            if _HANDLE.search(payload):
                _looks.append(None)
                verdict = _verdict_on(message, processes.current_process())
                if verdict and verdict.report.findings:
                    reporting.warn(verdict)


def attach(_: Any) -> None:
    pools.watchers.append(_watch)
    on_undo(lambda: pools.watchers.remove(_watch))
    on_undo(_looks.clear)
