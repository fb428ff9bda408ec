"""Arrays. Their reducer copies the data, unless it can hand a contiguous buffer to protocol 5."""

from __future__ import annotations

import operator
import sys
from typing import Any

from shipscan._model.classes import bases_of, lookup, module_of
from shipscan._model.context import Context
from shipscan._model.expansion import Expansion
from shipscan._model.rules import SMALL, Compared, Library, Standing
from shipscan._pickling import lost
from shipscan._walker import Blob

_NUMPYS_BASES = {"numpy", "builtins", "typing", "abc"}
_DTYPE_AND_SHAPE = operator.attrgetter("dtype.__class__", "itemsize", "shape")


def _numpy() -> Any:
    return sys.modules["numpy"]


def _plain(obj: Any) -> Any:
    """A view through which no code of a subclass runs."""
    return _numpy().ndarray.view(obj, _numpy().ndarray)


def _is_simply_reduced(array: Any) -> bool:
    return bool(array.nbytes <= SMALL or array.dtype.hasobject or array.dtype.kind == "T")


def _without_copy(obj: Any, expansion: Expansion, context: Context, *more_state: object) -> Any:
    array = _plain(obj)
    content = array.ravel("K").view("uint8") if array.flags.forc else None
    state = 1, array.shape, array.dtype, array.flags.fnc, expansion.blob(array.nbytes, content, context.protocol)
    return _numpy().empty(0).__reduce__()[0], (type(obj), (0,), b"b"), (*state, *more_state)


def in_band(obj: Any, expansion: Expansion, context: Context) -> Any:
    """As `ndarray.__reduce__` gives it."""
    return context.real(obj.__reduce__) if _is_simply_reduced(_plain(obj)) else _without_copy(obj, expansion, context)


def _array(obj: Any, expansion: Expansion, context: Context) -> Any:
    np, array, reducer = _numpy(), _plain(obj), lookup(type(obj), "__reduce__")
    out_of_band = context.protocol >= 5 and type(obj) is np.ndarray and array.flags.forc and array.dtype.kind in "biufc"
    if not out_of_band and not _is_simply_reduced(array):
        if reducer is np.ndarray.__reduce__:
            return _without_copy(obj, expansion, context)
        if getattr(reducer, "__qualname__", "") == "MaskedArray.__reduce__":
            mask = Blob(array.size * np.ma.make_mask_descr(array.dtype).itemsize)
            return _without_copy(obj, expansion, context, mask, obj._fill_value)
    if type(obj) is np.ndarray and array.nbytes <= SMALL and array.dtype.kind in "biufcSU":
        expansion.likeness = _DTYPE_AND_SHAPE
    return context.reduce(obj)


def _copied_array(obj: Any, expansion: Expansion, context: Context) -> Any:
    array = _plain(obj)
    return (list, (array.ravel().tolist(),)) if array.dtype.hasobject else (bytes, (Blob(array.nbytes),))


def _saves_itself(cls: type, context: Context) -> bool:
    """By a reducer of the user's, or of a library that builds on NumPy."""
    is_masked = "numpy.ma" in sys.modules and issubclass(cls, _numpy().ma.MaskedArray)
    methods = ("__reduce__", "__reduce_ex__", *["__getstate__"] * is_masked)
    packages = {module_of(base).partition(".")[0] for base in bases_of(cls) if context.kind_of(base).library}
    return cls in context.reducers or bool(lost.users_methods(cls, methods, context) or packages - _NUMPYS_BASES)


def _check_subclass(obj: Any, expansion: Expansion, context: Context) -> None:
    cls = type(obj)
    if context.kind_of(cls).library or not context.serializer.leaves_the_process or _saves_itself(cls, context):
        return
    names = {"filename", "offset", "mode"} if issubclass(cls, _numpy().memmap) else set()
    if any(type(step) is tuple and step and step[-1] is getattr(obj, "__dict__", step) for _, step in expansion.steps):
        names |= set(vars(obj))  # dill saves it.
    if (key := (_check_subclass, id(cls))) not in context.seen:
        context.seen[key] = lost.set_by(cls, "__array_finalize__", None)
    is_default = context.seen[key]
    fix = "give {cls} a __reduce__ that adds {name} to the array's state, and a __setstate__ that takes it out again"
    why = "NumPy saves only the data"
    lost.report_lost(obj, expansion, context, lambda name, value: name in names or is_default(name, value), why, fix)


def _annotate(obj: Any, expansion: Expansion, context: Context) -> None:
    array = _plain(obj)
    dtype = array.dtype.name if array.dtype.names is None else "record"
    expansion.detail = f"{dtype}[{', '.join(map(str, array.shape))}]"
    if issubclass(type(obj), _numpy().memmap):
        expansion.detail += ", shipped as a copy of the file's data"
    if array.dtype.hasobject:
        expansion.sealed = False
    if type(obj) is not _numpy().ndarray:
        _check_subclass(obj, expansion, context)


def sample_of(array: Any) -> object:
    """None if its memory is not an array's own, since that may be shared."""
    plain, owner = _numpy().ndarray, array
    if type(array) is not plain or array.dtype.kind not in "biufcSUMm":
        return None
    while type(owner.base) is plain:
        owner = owner.base
    is_private = type(owner.base) in (type(None), bytes)
    return (array.shape, array.flat[:: array.size // 64 + 1].tobytes()) if is_private else None


def _state_of(state: Any) -> object:
    if type(state) is dict:
        return [_state_of(each) for each in state.values()]
    return state.tobytes() if hasattr(state, "tobytes") else state


LIBRARY = Library(
    "numpy",
    substitutes={"ndarray.__reduce_ex__": _array, "ndarray.__deepcopy__": _copied_array},
    annotators={"numpy.ndarray": _annotate},
    compared=[
        Compared("numpy.ndarray", "data", sample_of),
        Compared("numpy.generic numpy.dtype", "data", str),
        Compared("numpy.random._generator.Generator", "generator", lambda each: _state_of(each.bit_generator.state)),
        Compared("numpy.random.mtrand.RandomState", "generator", lambda each: _state_of(each._bit_generator.state)),
    ],
    standing=[
        Standing(
            "NumPy's global generator",
            "numpy.random.mtrand",
            lambda module: module._rand,
            "random resample rvs sample shuffle",
        )
    ],
    outlines={"numpy.ndarray": lambda array: max(array.nbytes.bit_length() - 20, 0)},
)
