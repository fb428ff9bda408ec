"""Tensors. Plain pickling copies each tensor's whole storage; the forking pickler moves it to shared memory."""

from __future__ import annotations

import ctypes
import functools
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import torch

from shipscan._libraries import SMALL
from shipscan._libraries.multiprocessing import descriptor_handle
from shipscan._libraries.torch_dense import dense_tensor, describe, survives_plain_pickle
from shipscan._libraries.views import oversized_view
from shipscan._shared_memory import Pipeline, launched_ranks, space_for
from shipscan._steps import Failure
from shipscan._walker import SMALLEST_WASTE, Blob, Problem, format_bytes

if TYPE_CHECKING:
    from shipscan._guide import Guide
    from shipscan._receiver import Receiver
    from shipscan._steps import Expansion

ANNOTATED = ("torch.Tensor", "torch.nn.modules.module.Module")

_IPC_HANDLE_BYTES = 400


@functools.cache
def _wrapping_bytes() -> int:
    """What the legacy file format puts around a storage's data."""
    return len(torch.UntypedStorage(0).__reduce__()[1][0])


def _copied_storage(storage: Any, guide: Guide) -> Any:
    data = getattr(storage, "_untyped_storage", storage)
    size, on_cpu = data.nbytes(), data.device.type == "cpu"
    if on_cpu and size <= SMALL:
        return storage.__reduce__()
    content = (ctypes.c_char * size).from_address(data.data_ptr()) if on_cpu and guide.protocol < 3 else None
    return torch.storage._load_from_bytes, (Blob(size + _wrapping_bytes(), content),)


def _shared_storage(storage: Any, guide: Guide) -> Any:
    if storage.device.type != "cpu":
        raise Failure("unpicklable", "only a CPU storage can be shared on its own", "ship the tensor instead")
    if not storage.is_shared():
        guide.moved_to_shared_memory[storage.data_ptr()] = storage.nbytes()
    reductions = torch.multiprocessing.reductions
    return reductions.rebuild_storage_fd, (type(storage), descriptor_handle(0), storage.nbytes())


def _shared_tensor(tensor: Any, guide: Guide) -> Any:
    if tensor.requires_grad and not tensor.is_leaf:
        raise Failure("autograd-graph")
    return _device_handle(tensor, guide) if tensor.is_cuda else guide.table[type(tensor)](tensor)


def _device_handle(obj: object, guide: Guide) -> Any:
    guide.unverifiable[id(obj)] = obj
    return bytes, (Blob(_IPC_HANDLE_BYTES),)


def _name_parameters(module: Any, guide: Guide) -> None:
    """Modules are met from the outside in, so each hands its prefix down."""
    prefix = guide.seen.get(("module", id(module)), "")
    for name, child in vars(module).get("_modules", {}).items():
        guide.seen.setdefault(("module", id(child)), f"{prefix}{name}.")
    for name, parameter in vars(module).get("_parameters", {}).items():
        if parameter is not None:
            guide.key_names.setdefault(id(parameter), f"{prefix}{name}")


def _check_storage(tensor: Any, expansion: Expansion, guide: Guide) -> None:
    storage = tensor.untyped_storage()
    key, size = ("storage", storage._cdata), storage.nbytes()
    if size < SMALLEST_WASTE:
        return
    fix = "ship view.clone(), which has a storage of its own"
    if problems := oversized_view(tensor.numel() * tensor.element_size(), size, fix, expansion.detail):
        expansion.problems += problems
        return
    if key in guide.seen:
        message = f"this tensor's storage of {format_bytes(size)} is written again, for each tensor that shares it"
        expansion.problems.append(Problem("duplicated-data", message, "", expansion.detail))
    guide.seen[key] = storage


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


def _location(tensor: Any) -> tuple[str, int]:
    """Where loading would put the tensor, which is what its storage is tagged with; and the identity of its data."""
    if type(tensor) not in (torch.Tensor, torch.nn.Parameter) or tensor.layout is not torch.strided:
        return str(tensor.device), id(tensor)
    try:
        storage = tensor.untyped_storage()
        return torch.serialization.location_tag(storage), storage._cdata
    except RuntimeError:  # It has no storage, or is on a device that torch.save does not know.
        return str(tensor.device), id(tensor)


def cuda_device(obj: Any) -> str | None:
    return next((tag for tag, _ in map(_location, _tensors_of(obj)) if tag.startswith("cuda")), None)


def _check_device(obj: Any, gpus: int, expansion: Expansion, guide: Guide) -> None:
    """A module answers for all of its tensors, and a parameter for the tensor that it reduces to."""
    missing = None
    for tensor in _tensors_of(obj):
        tag, data = _location(tensor)
        if tag.startswith("cuda") and int(tag.partition(":")[2] or 0) >= gpus and ("device", data) not in guide.seen:
            guide.seen["device", data] = tensor
            missing = tag
    if missing:
        has = f"only {gpus} GPU{'s' * (gpus > 1)}, numbered from 0" if gpus else "no GPU"
        noun = "tensor" if issubclass(type(obj), torch.Tensor) else "module"
        message = f"this {noun} is on {missing}, and the receiver has {has}"
        fix = "move it to the receiver's device there" if gpus else guide.serializer.gpu_help
        help_text = f"ship {noun}.cpu(), {'and' if gpus else 'or'} {fix}"
        expansion.problems.append(Problem("device-mismatch", message, help_text, expansion.detail))


def loader_problems(loader: Any, receiver: Receiver) -> list[Problem]:
    if not loader.num_workers or (receiver.batch_bytes is None and receiver.shm_bytes is None):
        return []
    if receiver.batch_bytes is None:
        message = "shared memory was not checked, since measuring a batch would call the data set"
        return [Problem("not-verified", message, "pass Receiver(batch_bytes=...), or run under shipscan.install()")]
    space = space_for(receiver)
    if space is None:
        return []
    pinned = loader.pin_memory and torch.cuda.is_initialized()
    pipeline = Pipeline(space, loader.num_workers, loader.prefetch_factor, receiver.ranks or launched_ranks(), pinned)
    return [] if pipeline.fits(int(receiver.batch_bytes)) else [pipeline.problem(int(receiver.batch_bytes))]


def annotate(obj: Any, expansion: Expansion, guide: Guide) -> None:
    _describe(obj, expansion, guide)
    if guide.receiver.gpus is not None:
        _check_device(obj, math.ceil(guide.receiver.gpus), expansion, guide)


def _describe(obj: Any, expansion: Expansion, guide: Guide) -> None:
    if issubclass(type(obj), torch.nn.Module):
        return _name_parameters(obj, guide)
    if obj.is_nested:
        return None
    expansion.detail = describe(obj, _location(obj)[0])
    if obj.is_cuda:
        guide.unverifiable[id(obj)] = obj  # A forked child cannot use CUDA.
    # A parameter reduces to a plain tensor, which is checked in its turn.
    dense = type(obj) is torch.Tensor and obj.layout is torch.strided and not obj.is_meta
    if dense and type(obj) not in guide.table:
        _check_storage(obj, expansion, guide)
        if not obj.is_quantized and not survives_plain_pickle(obj.dtype):
            message = f"this version of torch cannot load a pickled {obj.dtype} tensor"
            expansion.problems.append(Problem("load-fails", message, "ship tensor.view(torch.uint8), and view it back"))
    return None


SUBSTITUTES = {
    "_StorageBase.__reduce__": _copied_storage,
    "TypedStorage.__reduce__": _copied_storage,
    "reduce_storage": _shared_storage,
    "reduce_tensor": _shared_tensor,
    "reduce_event": _device_handle,
}
SHORTCUTS = {"Tensor.__reduce_ex__": dense_tensor, "Parameter.__reduce_ex__": dense_tensor}
