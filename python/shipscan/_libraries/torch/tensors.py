"""Tensors. Plain pickling copies each tensor's whole storage; the forking pickler moves it to shared memory."""

from __future__ import annotations

import ctypes
import functools
import math
import pickle
from typing import Any

from shipscan._libraries.multiprocessing.pickler import descriptor_handle
from shipscan._libraries.torch import descriptors
from shipscan._libraries.torch.cuda import check_device, location
from shipscan._libraries.torch.dense import describe, survives_plain_pickle
from shipscan._libraries.torch.package import torch
from shipscan._libraries.torch.shared_memory import MOVED
from shipscan._model.context import Context
from shipscan._model.expansion import Expansion, Failure
from shipscan._model.rules import SMALL
from shipscan._model.signals import ignoring
from shipscan._model.views import oversized_view
from shipscan._walker import SMALLEST_WASTE, Blob, Problem, format_bytes

_IPC_HANDLE_BYTES = 400


@functools.cache
def _wrapping_bytes() -> int:
    """What the legacy file format puts around a storage's data."""
    return len(torch.UntypedStorage(0).__reduce__()[1][0])


@functools.cache
def _untyped_storages_load() -> bool:
    with ignoring(Exception):
        return bool(pickle.loads(pickle.dumps(torch.UntypedStorage(1))).nbytes())
    return False


def _copied_storage(storage: Any, expansion: Expansion, context: Context) -> Any:
    data = getattr(storage, "_untyped_storage", storage)
    if data is storage and context.serializer.leaves_the_process and not _untyped_storages_load():
        message = "this version of torch cannot load a pickled UntypedStorage"
        expansion.problems.append(Problem("load-fails", message, "ship the tensor instead"))
    size, on_cpu = data.nbytes(), data.device.type == "cpu"
    if on_cpu and size and not context.real(data.data_ptr):  # Its reducer would crash the process.
        raise Failure(
            "unpicklable", "this storage has a size and no data", "ship an ordinary tensor", sign="data pointer"
        )
    if on_cpu and size <= SMALL:
        return context.real(storage.__reduce__)
    content = (ctypes.c_char * size).from_address(data.data_ptr()) if on_cpu and context.protocol < 3 else None
    return torch.storage._load_from_bytes, (expansion.blob(size + _wrapping_bytes(), content, context.protocol),)


def _shared_storage(storage: Any, expansion: Expansion, context: Context) -> Any:
    if storage.device.type != "cpu":
        raise Failure(
            "unpicklable",
            "only a CPU storage can be shared on its own",
            "ship the tensor instead",
            sign="Cannot pickle .* storage",
        )
    if not storage.is_shared():
        context.seen.setdefault(MOVED, {})[storage.data_ptr()] = storage.nbytes()
    descriptors.note(storage, context)
    reductions = torch.multiprocessing.reductions
    return reductions.rebuild_storage_fd, (type(storage), descriptor_handle(0), storage.nbytes())


def _shared_tensor(tensor: Any, expansion: Expansion, context: Context) -> Any:
    if tensor.requires_grad and not tensor.is_leaf:
        raise Failure("autograd-graph", sign="non-leaf tensor")
    if tensor.is_cuda:
        return _device_handle(tensor, expansion, context)
    return context.real(context.reducers[type(tensor)], tensor)


def _copied_tensor(tensor: Any, expansion: Expansion, context: Context) -> Any:
    """None for a kind that must really be tried."""
    if type(tensor) not in (torch.Tensor, torch.nn.Parameter):
        return None
    if not tensor.is_leaf:
        message, fix = "a tensor that is still part of a graph cannot be copied", "store tensor.detach() instead"
        raise Failure("autograd-graph", message, fix, sign="graph leaves")
    if tensor.layout is not torch.strided or tensor.is_nested or tensor.is_meta:
        return None
    if type(tensor) is torch.nn.Parameter:
        return bytes, (Blob(tensor.numel() * tensor.element_size()),)
    storage = tensor.untyped_storage()
    data = context.seen.setdefault(("copied", storage._cdata), Blob(storage.nbytes()))
    return max, (data, tensor.grad), vars(tensor) or None


def _device_handle(obj: object, expansion: Expansion, context: Context) -> Any:
    context.unverifiable[id(obj)] = obj
    return bytes, (Blob(_IPC_HANDLE_BYTES),)


def _name_parameters(module: Any, context: Context) -> None:
    """Modules are met from the outside in, so each hands its prefix down."""
    prefix = context.seen.get(("module", id(module)), "")
    for name, child in vars(module).get("_modules", {}).items():
        context.seen.setdefault(("module", id(child)), f"{prefix}{name}.")
    for name, parameter in vars(module).get("_parameters", {}).items():
        if parameter is not None:
            context.key_names.setdefault(id(parameter), f"{prefix}{name}")


def _check_storage(tensor: Any, expansion: Expansion, context: Context) -> None:
    storage = tensor.untyped_storage()
    key, size = ("storage", storage._cdata), storage.nbytes()
    if size < SMALLEST_WASTE:
        return
    fix = "ship view.clone(), which has a storage of its own"
    if problems := oversized_view(tensor.numel() * tensor.element_size(), size, fix, expansion.detail):
        expansion.problems += problems
        return
    if key in context.seen:
        message = f"this tensor's storage of {format_bytes(size)} is written again, for each tensor that shares it"
        expansion.problems.append(Problem("duplicated-data", message, "", expansion.detail))
    context.seen[key] = storage


def annotate(obj: Any, expansion: Expansion, context: Context) -> None:
    with torch._C.DisableTorchFunctionSubclass():  # A subclass may refuse, or answer with side effects.
        _describe(obj, expansion, context)
        if context.receiver.gpus is not None:
            check_device(obj, math.ceil(context.receiver.gpus), expansion, context)


def _describe(obj: Any, expansion: Expansion, context: Context) -> None:
    if issubclass(type(obj), torch.nn.Module):
        return _name_parameters(obj, context)
    if obj.is_nested:
        return None
    expansion.detail = describe(obj, location(obj)[0])
    if obj.is_cuda:
        context.unverifiable[id(obj)] = obj  # A forked child cannot use CUDA.
    # A parameter reduces to a plain tensor, which is checked in its turn.
    dense = type(obj) is torch.Tensor and obj.layout is torch.strided and not obj.is_meta
    if dense and context.serializer.leaves_the_process and type(obj) not in context.reducers:
        _check_storage(obj, expansion, context)
        if not obj.is_quantized and not survives_plain_pickle(obj.dtype):
            message = f"this version of torch cannot load a pickled {obj.dtype} tensor"
            expansion.problems.append(Problem("load-fails", message, "ship tensor.view(torch.uint8), and view it back"))
    return None


SUBSTITUTES = {
    "_StorageBase.__reduce__": _copied_storage,
    "TypedStorage.__reduce__": _copied_storage,
    "Tensor.__deepcopy__": _copied_tensor,
    "Parameter.__deepcopy__": _copied_tensor,
    "reduce_storage": _shared_storage,
    "reduce_tensor": _shared_tensor,
    "reduce_event": _device_handle,
}
