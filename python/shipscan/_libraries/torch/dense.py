"""What pickling does with an ordinary CPU tensor or parameter, worked out from its shape.

torch's reducers take tens of microseconds for each. This rule is used only for the dtypes on which it agrees with them.
"""

from __future__ import annotations

import pickle
from collections import OrderedDict
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from shipscan._libraries.torch.package import torch
from shipscan._model.context import Context
from shipscan._model.expansion import DATA, MEMOIZE, SAVE, SKIP, Expansion
from shipscan._model.signals import ignoring, pass_on
from shipscan._walker import SMALLEST_WASTE, is_oversized

_WITH_OWN_RULES = ("forking", "dill")
_Answer = TypeVar("_Answer")


class _Reducers(NamedTuple):
    parameter: object
    tensor: object
    storage: object
    wrapping: int
    """The bytes that the legacy file format puts around the data, without its key and its count."""


def describe(tensor: Any, location: str) -> str:
    return f"{str(tensor.dtype).removeprefix('torch.')}[{', '.join(map(str, torch.Tensor.size(tensor)))}] on {location}"


def _once_it_works(probe: Callable[[Any], _Answer]) -> Callable[[Any], _Answer]:
    """A failure is not remembered: it may come from a mode that the caller is in, such as `skip_data`."""
    answers: dict[Any, _Answer] = {}

    def ask(dtype: Any) -> _Answer:
        if answer := answers.get(dtype) or probe(dtype):
            answers[dtype] = answer
        return answer

    return ask


@_once_it_works
def survives_plain_pickle(dtype: Any) -> bool:
    """The file format inside a plain pickle is older than some dtypes."""
    with ignoring(Exception):
        pickle.loads(pickle.dumps(torch.empty(0, dtype=dtype, device="cpu")))
        return True
    return False


def _number_bytes(number: int) -> int:
    return len(pickle.dumps(number, 2)) - 3


@_once_it_works
def _reducers(dtype: Any) -> _Reducers | None:
    try:
        sample = torch.empty(2, dtype=dtype, device="cpu")
        parameter, (data, *of_parameter) = torch.nn.Parameter(sample, False).__reduce_ex__(4)
        tensor, (storage, *of_tensor) = data.__reduce_ex__(4)
        load, (saved,) = storage.__reduce__()
    except Exception as error:
        pass_on(error)
        return None
    if of_parameter != [False, {}] or of_tensor != [0, (2,), (1,), False, {}] or not survives_plain_pickle(dtype):
        return None
    key = len(str(sample.untyped_storage()._cdata))
    return _Reducers(
        parameter, tensor, load, len(saved) - sample.untyped_storage().nbytes() - 2 * key - _number_bytes(2)
    )


def _expansion(tensor: Any, size: int, key_digits: int) -> Expansion | None:
    reducers = _reducers(tensor.dtype)
    if reducers is None:
        return None
    size += reducers.wrapping + 2 * key_digits + _number_bytes(size // tensor.element_size())
    numbers = (tensor.storage_offset(), *tensor.shape, *tensor.stride())
    shapes = 2 if tensor.dim() else 0  # An empty tuple is not memoized.
    expansion = Expansion()
    expansion.sealed = True
    expansion.detail = describe(tensor, "cpu")
    # The storage's call takes 2 opcodes, the flag 1, the hooks' call 2, and the tensor's own 3.
    expansion.opcodes = 8 + sum(map(_number_bytes, numbers)) + 2 * (1 if tensor.dim() <= 3 else 2)
    hooks = [(SAVE, OrderedDict), (SKIP, 2)]  # They, and the arguments that they end.
    expansion.steps = [(SAVE, reducers.tensor), (SAVE, reducers.storage), (DATA, size), (SKIP, 3 + shapes), *hooks]
    if type(tensor) is torch.nn.Parameter:
        expansion.steps = [(SAVE, reducers.parameter), *expansion.steps, (SKIP, 1), *hooks]
        expansion.opcodes += 5
    expansion.steps.append((MEMOIZE, False))
    return expansion


def dense_tensor(tensor: Any, context: Context) -> Expansion | None:
    cls = type(tensor)
    if (
        (cls is not torch.Tensor and cls is not torch.nn.Parameter)
        or context.protocol < 4
        or context.serializer.name in _WITH_OWN_RULES
    ):
        return None
    if not tensor.is_cpu or tensor.layout is not torch.strided or tensor.is_nested or tensor.is_quantized:
        return None
    if tensor.__dict__ or tensor.is_conj() or tensor.is_neg() or getattr(tensor, "has_names", bool)():
        return None
    if (usual := context.seen.get("usual reducers")) is None:
        parts = (torch.Tensor, torch.TypedStorage, torch.UntypedStorage, OrderedDict)
        usual = context.seen["usual reducers"] = not any(part in context.reducers for part in parts)
    if not usual or tensor._is_zerotensor() or torch._is_functional_tensor(tensor):
        return None
    storage = tensor.untyped_storage()
    if torch.serialization.location_tag(storage) != "cpu":
        return None
    size, identity = storage.nbytes(), storage._cdata
    large = size >= SMALLEST_WASTE
    if large and (("storage", identity) in context.seen or is_oversized(size, tensor.numel() * tensor.element_size())):
        return None
    key_digits = len(str(identity))
    key = (cls, tensor.dtype, tensor.shape, tensor.stride(), tensor.storage_offset(), size, key_digits)
    expansion: Any = context.seen.get(key) or context.seen.setdefault(key, _expansion(tensor, size, key_digits))
    if large and expansion:
        context.seen["storage", identity] = storage
    return expansion  # type: ignore[no-any-return]
