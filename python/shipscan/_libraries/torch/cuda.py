"""Tensors on a GPU that the receiver lacks, or that it cannot use after a fork."""

from __future__ import annotations

import dis
import re
import sys
from collections.abc import Iterator
from typing import Any

from shipscan._libraries.torch.package import torch
from shipscan._model.context import Context
from shipscan._model.expansion import Expansion
from shipscan._model.rules import Device
from shipscan._model.signals import ignoring
from shipscan._walker import Problem


def _tensors_of(obj: Any) -> Iterator[Any]:
    """The tensor itself, or the parameters and buffers of a module and its children."""
    seen = {id(obj)}
    for each in (queue := [obj]):
        if issubclass(type(each), torch.Tensor):
            yield each
        elif each is not None:
            for name in ("_parameters", "_buffers", "_modules"):
                queue += (fresh := [part for part in vars(each).get(name, {}).values() if id(part) not in seen])
                seen.update(map(id, fresh))


def location(tensor: Any) -> tuple[str, int]:
    """Where loading would put the tensor, which is what its storage is tagged with; and the identity of its data."""
    if type(tensor) in (torch.Tensor, torch.nn.Parameter) and tensor.layout is torch.strided:
        with ignoring(RuntimeError):  # It has no storage, or is on a device that torch.save does not know.
            storage = tensor.untyped_storage()
            return torch.serialization.location_tag(storage), storage._cdata
    return str(tensor.device), id(tensor)


def _cuda_device(obj: Any) -> str | None:
    return next((tag for tag, _ in map(location, _tensors_of(obj)) if tag.startswith("cuda")), None)


def check_device(obj: Any, gpus: int, expansion: Expansion, context: Context) -> None:
    """A module answers for all of its tensors, and a parameter for the tensor that it reduces to."""
    missing = None
    for tensor in _tensors_of(obj):
        tag, data = location(tensor)
        if tag.startswith("cuda") and int(tag.partition(":")[2] or 0) >= gpus and ("device", data) not in context.seen:
            context.seen["device", data] = tensor
            missing = tag
    if missing:
        has = f"only {gpus} GPU{'s' * (gpus > 1)}, numbered from 0" if gpus else "no GPU"
        noun = "tensor" if issubclass(type(obj), torch.Tensor) else "module"
        message = f"this {noun} is on {missing}, and the receiver has {has}"
        fix = "move it to the receiver's device there" if gpus else context.serializer.gpu_help
        help_text = f"ship {noun}.cpu(), {'and' if gpus else 'or'} {fix}"
        expansion.problems.append(Problem("device-mismatch", message, help_text, expansion.detail))


def _is_method(step: dis.Instruction) -> bool:
    """Whether it looks up an attribute that is about to be called, unlike `options.cuda`."""
    if sys.version_info < (3, 12):
        return step.opname == "LOAD_METHOD"
    return step.opname == "LOAD_ATTR" and bool((step.arg or 0) & 1)


def _calls_for_gpu(function: Any) -> bool:
    """Whether it says `.cuda()` or names a CUDA device."""
    code = function.__code__
    texts = [each for each in code.co_consts if type(each) is str]
    if "cpu" in texts:  # It may well choose between the two.
        return False
    if any(re.fullmatch(r"cuda(:\d*)?", each) for each in texts):
        return True
    return any(_is_method(step) and step.argval == "cuda" for step in dis.get_instructions(code))


def is_started() -> bool:
    return bool(getattr(sys.modules.get("torch.cuda"), "is_initialized", bool)())


def inherited_data(obj: Any) -> Problem | None:
    if not issubclass(type(obj), (torch.Tensor, torch.nn.Module)):
        return None
    with torch._C.DisableTorchFunctionSubclass():
        device = _cuda_device(obj)
    help_text = 'keep it on the CPU and move it after the fork, or use the "spawn" start method'
    return (
        Problem("fork-after-cuda", "a forked process cannot use CUDA data", help_text, f"on {device}")
        if device
        else None
    )


AFTER_FORK = Device(
    is_started,
    inherited_data,
    _calls_for_gpu,
    Problem("fork-after-cuda", help='use the "spawn" start method, or start the workers before the first CUDA call'),
)
