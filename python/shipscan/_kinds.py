"""What is worked out once for each class. None of it runs the class's own code, not even its metaclass's."""

from __future__ import annotations

import functools
import os
import sys
import sysconfig
import types
from collections.abc import Callable
from typing import Any

from shipscan import _advice
from shipscan._walker import Edge, Label

MISSING: Any = object()
_HOOKS = ("__reduce_ex__", "__reduce__", "__getstate__", "__getnewargs_ex__", "__getnewargs__")

# Library classes that only hold what the user gives them, so that paths go on through their public attributes.
_SEEN_THROUGH = {
    "argparse.Namespace",
    "builtins.BaseException",
    "collections.ChainMap",
    "collections.UserDict",
    "collections.UserList",
    "types.SimpleNamespace",
    "lightning.pytorch.trainer.trainer.Trainer",
    "pytorch_lightning.trainer.trainer.Trainer",
    "sklearn.base.BaseEstimator",
    "transformers.pipelines.base.Pipeline",
    "transformers.trainer.Trainer",
    "torch.utils.data.dataloader.DataLoader",
    "torch.utils.data.dataset.ConcatDataset",
    "torch.utils.data.dataset.Subset",
    "torch.utils.data.dataset.TensorDataset",
    "torchvision.transforms.transforms.Compose",
    "torchvision.transforms.v2._container.Compose",
}

# Attributes that hold a dict of further attributes.
_OPENED = {"torch.nn.modules.module.Module": ("_modules", "_parameters", "_buffers")}


_DESCRIPTORS = {
    name: vars(type)[name].__get__
    for name in ("__mro__", "__dict__", "__module__", "__name__", "__qualname__", "__flags__")
}

bases_of: Callable[[type], tuple[type, ...]] = _DESCRIPTORS["__mro__"]
own_attributes: Callable[[type], dict[str, Any]] = _DESCRIPTORS["__dict__"]


def _of_type(cls: type, name: str) -> Any:
    return _DESCRIPTORS[name](cls)


def lookup(cls: type, name: str) -> Any:
    """The class attribute as it is stored, or MISSING."""
    for base in bases_of(cls):
        if name in (attributes := own_attributes(base)):
            return attributes[name]
    return MISSING


def own_hook(cls: type) -> Any:
    """The first piece of serialization code that the class does not leave to `object`; or None."""
    hooks = ((lookup(cls, name), lookup(object, name)) for name in _HOOKS)
    return next((hook for hook, default in hooks if hook is not default), None)


def printable(text: str) -> str:
    return text if text.isascii() else text.encode(errors="replace").decode()


def module_of(cls: type) -> str:
    try:
        module = _of_type(cls, "__module__")
    except AttributeError:
        return ""
    return module if type(module) is str else ""


def full_name(cls: type) -> str:
    return printable(f"{module_of(cls)}.{_of_type(cls, '__qualname__')}")


def short_name(cls: type) -> str:
    return printable(_of_type(cls, "__name__"))


@functools.cache
def _standard_library() -> str:
    return sysconfig.get_path("stdlib") + os.sep


def is_library_file(file: str) -> bool:
    return file.startswith((_standard_library(), "<frozen ")) or "/site-packages/" in file or "/dist-packages/" in file


def _origin(cls: type) -> tuple[str, bool]:
    """The file that defines the class, and whether that is a library's."""
    name = module_of(cls)
    if not _of_type(cls, "__flags__") & (1 << 9):  # Not a heap type, so not written in Python.
        return "", True
    if name in ("__main__", "__mp_main__"):
        return "", False
    for candidate in (name, name.partition(".")[0]):
        module = sys.modules.get(candidate)
        file = vars(module).get("__file__") if issubclass(type(module), types.ModuleType) else None
        if type(file) is str:
            return printable(file), is_library_file(file)
    return "", name in sys.builtin_module_names


class Kind:
    def __init__(self, cls: type) -> None:
        self.cls = cls
        self.lineage = [full_name(base) for base in bases_of(cls)]
        file, self.library = _origin(cls)
        self.advice = _advice.for_lineage(self.lineage)
        shown = self.lineage[0] if self.library and module_of(cls) != "builtins" else short_name(cls)
        self.label = Label(shown, file, self.library, self.advice.help if self.advice and self.library else "")
        self._foreign = Label(shown, "", True, "")
        self._seen_through = not _SEEN_THROUGH.isdisjoint(self.lineage)
        self._opened = [name for base in self.lineage for name in _OPENED.get(base, ())]
        self.holds_users_objects = bool(
            self._seen_through or self._opened or "torch.utils.data.dataset.Dataset" in self.lineage
        )
        self.is_torch_data = bool(self._opened) or "torch.Tensor" in self.lineage
        self.is_data_loader = "torch.utils.data.dataloader.DataLoader" in self.lineage
        self._edges: dict[tuple[str, bool], tuple[Edge | None, bool]] = {}

    @functools.cached_property
    def stores(self) -> list[tuple[str, Any]]:
        """The descriptors of `__dict__` and of the slots."""
        found = []
        for base in bases_of(self.cls)[:-1]:
            attributes = own_attributes(base)
            if type(attributes.get("__dict__")) in (types.GetSetDescriptorType, types.MemberDescriptorType):
                found.append(("__dict__", attributes["__dict__"]))
            if "__slots__" in attributes:
                slots = (item for item in attributes.items() if type(item[1]) is types.MemberDescriptorType)
                found += (item for item in slots if item[0] != "__dict__")
        return found

    @functools.cached_property
    def _set_by_library(self) -> set[str]:
        """The names that occur in the constructors of a library's classes among this one and its bases."""
        names: set[Any] = set()
        for base in bases_of(self.cls):
            constructor = own_attributes(base).get("__init__")
            if type(constructor) is types.FunctionType and _origin(base)[1]:
                names.update(constructor.__code__.co_names, constructor.__code__.co_consts)
        return {name for name in names if type(name) is str}

    def attribute(self, name: str, opened: bool = False) -> tuple[Edge | None, bool]:
        """The edge to an attribute, if its name may be shown, and whether it holds a dict of further attributes."""
        key = (name, opened)
        if key not in self._edges:
            self._edges[key] = (self._edge(name, opened), name in self._opened and not opened)
        return self._edges[key]

    def _edge(self, name: str, opened: bool) -> Edge | None:
        if not name.isidentifier() and not (opened and name.isdigit()):
            return None
        private = name.startswith("_")
        if not self.library and not opened:
            return Edge(name, self._foreign if private and name in self._set_by_library else self.label)
        added_to_module = bool(self._opened) and name not in self._set_by_library
        return (
            Edge(name)
            if opened or (not private and (self._seen_through or added_to_module))
            else Edge(name, self.label)
        )


# These cannot change, and have no attributes of a user's to remember, so every inspection shares their records.
_ATOMS = (type(None), bool, int, float, str, bytes)
_CONTAINERS = (tuple, list, dict, set, frozenset)
_CODE = (type, types.FunctionType, types.CodeType, types.CellType, types.MethodType, types.BuiltinFunctionType)
PERMANENT_KINDS = {id(cls): Kind(cls) for cls in (*_ATOMS, *_CONTAINERS, *_CODE)}


class Kinds:
    """The records of one inspection."""

    def __init__(self) -> None:
        self._own: dict[int, Kind] = {}

    def of(self, cls: type) -> Kind:
        return PERMANENT_KINDS.get(id(cls)) or self._own.get(id(cls)) or self._own.setdefault(id(cls), Kind(cls))
