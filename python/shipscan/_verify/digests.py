"""Outlines an object before its dump, and finds where a loaded copy departs from that outline.

The trial load runs this file too, so it imports nothing of shipscan's.
"""

from __future__ import annotations

import collections
import contextlib
import enum
import functools
import hashlib
import itertools
import logging
import types
from collections.abc import Callable, Iterator
from typing import Any

Part = tuple[int, str, str, int]
"""The index of the part that holds it, its key there, its digest and its id. An attribute's key starts with a dot."""

MISSING, BLANK, OTHER_TYPE, OTHER_VALUE = "missing", "blank", "type", "value"

_MOST_PARTS = 200_000
_MOST_ELEMENTS = 1000
_MOST_BYTES = 1 << 24
"""Of one buffer. What `__getstate__` leaves out may be a mapped file that is larger than memory."""
_ATOMS = {type(None), bool, int, float, complex, str, bytes}
_SEQUENCES: Any = (list, tuple, collections.deque)
_COLLECTIONS: Any = (*_SEQUENCES, dict, set, frozenset)
_SHOWN_BY_REPR = {"datetime", "decimal", "fractions", "ipaddress", "pathlib", "uuid"}


@contextlib.contextmanager
def _skipping(*classes: type[Exception]) -> Iterator[None]:
    try:
        yield
    except classes:  # Runs in a process that may lack shipscan.
        return


def _short(*pieces: Any) -> str:
    digest = hashlib.blake2b(digest_size=8)
    for piece in pieces:
        digest.update(piece.encode(errors="backslashreplace") if type(piece) is str else piece)
    return digest.hexdigest()


def _text(value: object) -> str:
    """Of an atom. Any other element is a part by itself."""
    return hex(value) if type(value) is int else repr(value) if type(value) in _ATOMS else "?"


def _is_whole(obj: object) -> bool:
    """Its digest says all there is to say."""
    cls = type(obj)
    is_named = issubclass(cls, (type, types.ModuleType, enum.Enum, logging.Logger))
    return cls in _ATOMS or is_named or str(cls.__module__).partition(".")[0] in _SHOWN_BY_REPR


def _content(obj: Any) -> list[Any]:
    cls = type(obj)
    if cls in _ATOMS:
        return [obj if cls is str or cls is bytes else _text(obj)]
    if issubclass(cls, (type, types.FunctionType, types.ModuleType)):
        return [obj.__name__]
    if issubclass(cls, logging.Logger):
        return [obj.name]
    if _is_whole(obj):
        return [str(obj._name_) if issubclass(cls, enum.Enum) else str(obj)]
    if issubclass(cls, dict):
        return sorted(f"{_text(key)}:{_text(value)}," for key, value in dict.items(obj))
    if base := next((each for each in _COLLECTIONS if issubclass(cls, each)), None):
        texts = [_text(each) + "," for each in base.__iter__(obj)]
        return ["".join(texts if base in _SEQUENCES else sorted(texts))]
    # Only a tensor is converted: a lazy array would compute or read all its data.
    view = memoryview(obj.detach().numpy() if hasattr(cls, "data_ptr") else obj)
    rows = view[: len(view) * _MOST_BYTES // view.nbytes] if view.nbytes > _MOST_BYTES else view
    return [str(view.shape)] + ([] if "O" in view.format else [rows.tobytes()])


def digest_of(obj: object) -> str:
    content = []
    with _skipping(Exception):  # Most objects have none but their attributes.
        content = _content(obj)
    return f"{_short(type(obj).__name__)} {_short(*content)}"


def _attributes(obj: Any) -> Iterator[tuple[str, object]]:
    if type(obj) is types.FunctionType:
        for name, cell in zip(obj.__code__.co_freevars, obj.__closure__ or (), strict=True):
            with _skipping(ValueError):
                yield name, cell.cell_contents
        yield from (("__defaults__", obj.__defaults__), ("__kwdefaults__", obj.__kwdefaults__))
    elif type(obj) is types.MethodType:
        yield from (("__self__", obj.__self__), ("__func__", obj.__func__))
    elif issubclass(type(obj), functools.partial):
        yield from (("func", obj.func), ("args", obj.args), ("keywords", obj.keywords))
    elif issubclass(type(obj), BaseException):
        yield "args", obj.args
    with _skipping(AttributeError, TypeError):
        yield from list(object.__getattribute__(obj, "__dict__").items())
    for base in (each for each in type(obj).__mro__ if "__slots__" in vars(each)):
        for name, slot in vars(base).items():
            with _skipping(AttributeError):
                if type(slot) is types.MemberDescriptorType:
                    yield name, slot.__get__(obj)


def _parts_of(obj: Any) -> dict[str, object]:
    if _is_whole(obj):
        return {}
    parts = {f".{name}": value for name, value in _attributes(obj) if type(name) is str}
    elements: Any = ()
    if type(obj) is types.FunctionType:
        names = {name for code in _codes_in(obj.__code__) for name in code.co_names}
        parts |= {f"global {name}": obj.__globals__[name] for name in sorted(names) if name in obj.__globals__}
    elif issubclass(type(obj), dict):
        entries, keys = enumerate(dict.items(obj)), enumerate(itertools.islice(dict.keys(obj), _MOST_ELEMENTS))
        elements = ((_short(_text(key)) if type(key) in _ATOMS else i, value) for i, (key, value) in entries)
        parts |= {f"key {i}": key for i, key in keys if type(key) not in _ATOMS}
    elif base := next((each for each in _SEQUENCES if issubclass(type(obj), each)), None):
        elements = enumerate(base.__iter__(obj))
    first = itertools.islice(elements, _MOST_ELEMENTS)
    return parts | {f"[{key}]": value for key, value in first if type(value) not in _ATOMS}


def _codes_in(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for each in code.co_consts:
        if type(each) is types.CodeType:
            yield from _codes_in(each)


def outline(root: object, is_compared: Callable[[str, object], bool]) -> list[Part]:
    """Breadth first. `is_compared` is asked of each part and its key."""
    found, objects, seen = [(-1, "", digest_of(root), id(root))], [root], set()
    digests: dict[int, str] = {}
    for index, obj in enumerate(objects):
        if id(obj) not in seen and len(found) < _MOST_PARTS:
            seen.add(id(obj))
            for key, value in _parts_of(obj).items():
                if is_compared(key, value):
                    digest = digests.get(id(value)) or digests.setdefault(id(value), digest_of(value))
                    found.append((index, key, digest, id(value)))
                    objects.append(value)
    return found


def _is_blank(obj: object) -> bool:
    base = next((each for each in (*_COLLECTIONS, str, bytes) if issubclass(type(obj), each)), None)
    return obj is None or (base is not None and not base.__len__(obj))


def differences(original: list[Part], copy: object) -> list[tuple[int, str]]:
    """The index of each part that differs, and how."""
    found = []
    alike: dict[int, object] = {}
    parts: dict[int, dict[str, object]] = {-1: {"": copy}}
    digests: dict[int, str] = {}
    for index, (holder, key, digest, _) in enumerate(original):
        if holder not in parts and holder in alike:
            parts[holder] = _parts_of(alike[holder])
        if holder not in parts:
            continue
        if key not in parts[holder]:
            found.append((index, MISSING))
            continue
        value = parts[holder][key]
        own = digests.get(id(value)) or digests.setdefault(id(value), digest_of(value))
        is_same_type = own.split()[0] == digest.split()[0]
        if own != digest:
            found.append((index, BLANK if _is_blank(value) else OTHER_VALUE if is_same_type else OTHER_TYPE))
        if is_same_type and (own == digest or not _is_blank(value)):
            alike[index] = value
    return found
