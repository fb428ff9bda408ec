"""What shipscan knows of single libraries. Each module is imported only once an object of its library turns up.

A module may define:

- `SUBSTITUTES`: for a reducer that copies data or has side effects, by its qualified name, a function
  `(obj, guide)` that returns a reduction of the same size instead.
- `SHORTCUTS`: for a reducer that is too slow for how common its objects are, a function `(obj, guide)` that returns
  the whole expansion, annotations included, or None if the object is not an ordinary one.
- `annotate(obj, expansion, guide)`, for instances of the classes in `ANNOTATED`: adds a shape, names or warnings.
"""

from __future__ import annotations

import functools
import importlib
import types
from collections.abc import Iterable
from typing import Any

SMALL = 4096
"""Up to this many bytes, a reducer that only copies is simply called."""

_MODULES = {
    "builtins": "buffers",
    "array": "buffers",
    "_io": "buffers",
    "cloudpickle": "files",
    "collections": "collections",
    "dill": "files",
    "lightning": "lightning",
    "multiprocessing": "multiprocessing",
    "numpy": "numpy",
    "pandas": "pandas",
    "pyarrow": "pyarrow",
    "pytorch_lightning": "lightning",
    "ray": "ray",
    "sklearn": "sklearn",
    "torch": "torch",
}


@functools.cache
def _import(name: str) -> Any:
    return importlib.import_module(f"{__name__}.{name}")


def _module_for(qualified_name: str) -> Any:
    vendored = ".cloudpickle." in qualified_name  # Ray has a copy of its own.
    name = _MODULES.get("cloudpickle" if vendored else qualified_name.partition(".")[0])
    return name and _import(name)


def _rule_for(reducer: Any, table: str) -> Any:
    if type(reducer) is types.MethodDescriptorType:
        module = reducer.__objclass__.__module__
    elif type(reducer) is types.FunctionType or type(reducer).__name__ == "cython_function_or_method":
        module = reducer.__module__
    else:
        return None
    return getattr(_module_for(str(module)), table, {}).get(reducer.__qualname__)


def substitute_for(reducer: Any) -> Any:
    return _rule_for(reducer, "SUBSTITUTES")


def shortcut_for(reducer: Any) -> Any:
    return _rule_for(reducer, "SHORTCUTS")


def annotators_for(lineage: Iterable[str]) -> list[Any]:
    modules = {module: None for name in lineage if name in getattr(module := _module_for(name), "ANNOTATED", ())}
    return [module.annotate for module in modules]
