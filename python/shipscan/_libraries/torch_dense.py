"""What pickling does with an ordinary CPU tensor or parameter, worked out from its shape.

torch's reducers take tens of microseconds for each. This rule is used only for the dtypes on which it agrees with them.
"""

from __future__ import annotations

import pickle
from collections import OrderedDict
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import torch

from shipscan._steps import DATA, MEMOIZE, SAVE, SKIP, Expansion
from shipscan._walker import SMALLEST_WASTE, is_oversized

if TYPE_CHECKING:
    from shipscan._guide import Guide

_Tensor, _Parameter = torch.Tensor, torch.nn.Parameter
_has_names = getattr(_Tensor, "has_names", lambda tensor: False)
_WITH_OWN_RULES = ("forking", "dill")
_PARTS = (_Tensor, torch.TypedStorage, torch.UntypedStorage, OrderedDict)
_Answer = TypeVar("_Answer")


class _Reducers(NamedTuple):
    parameter: object
    tensor: object
    storage: object
    wrapping: int
    """The bytes that the legacy file format puts around the data, without its key and its count."""


def describe(tensor: Any, location: str) -> str:
    return f"{str(tensor.dtype).removeprefix('torch.')}[{', '.join(map(str, tensor.shape))}] on {location}"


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
    try:
        pickle.loads(pickle.dumps(torch.empty(0, dtype=dtype, device="cpu")))
    except Exception:
        return False
    return True


def _number_bytes(number: int) -> int:
    return len(pickle.dumps(number, 2)) - 3


@_once_it_works
def _reducers(dtype: Any) -> _Reducers | None:
    try:
        sample = torch.empty(2, dtype=dtype, device="cpu")
        parameter, (data, *of_parameter) = _Parameter(sample, False).__reduce_ex__(4)
        tensor, (storage, *of_tensor) = data.__reduce_ex__(4)
        load, (saved,) = storage.__reduce__()
    except Exception:
        return None
    if of_parameter != [False, {}] or of_tensor != [0, (2,), (1,), False, {}] or not survives_plain_pickle(dtype):
        return None
    key = len(str(sample.untyped_storage()._cdata))
    return _Reducers(parameter, tensor, load, len(saved) - sample.nbytes - 2 * key - _number_bytes(2))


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
    if type(tensor) is _Parameter:
        expansion.steps = [(SAVE, reducers.parameter), *expansion.steps, (SKIP, 1), *hooks]
        expansion.opcodes += 5
    expansion.steps.append((MEMOIZE, False))
    return expansion


def dense_tensor(tensor: Any, guide: Guide) -> Expansion | None:
    cls = type(tensor)
    if (cls is not _Tensor and cls is not _Parameter) or guide.protocol < 4 or guide.serializer.name in _WITH_OWN_RULES:
        return None
    if not tensor.is_cpu or tensor.layout is not torch.strided or tensor.is_nested or tensor.is_quantized:
        return None
    if tensor.__dict__ or tensor.is_conj() or tensor.is_neg() or _has_names(tensor):
        return None
    if (usual := guide.seen.get("usual reducers")) is None:
        usual = guide.seen["usual reducers"] = not any(part in guide.table for part in _PARTS)
    if not usual or tensor._is_zerotensor() or torch._is_functional_tensor(tensor):
        return None
    storage = tensor.untyped_storage()
    if torch.serialization.location_tag(storage) != "cpu":
        return None
    size, identity = storage.nbytes(), storage._cdata
    large = size >= SMALLEST_WASTE
    if large and (("storage", identity) in guide.seen or is_oversized(size, tensor.nbytes)):
        return None
    key_digits = len(str(identity))
    key = (cls, tensor.dtype, tensor.shape, tensor.stride(), tensor.storage_offset(), size, key_digits)
    expansion: Any = guide.seen.get(key) or guide.seen.setdefault(key, _expansion(tensor, size, key_digits))
    if large and expansion:
        guide.seen["storage", identity] = storage
    return expansion  # type: ignore[no-any-return]
