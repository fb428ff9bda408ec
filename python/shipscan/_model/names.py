"""The user's own names for the values inside a reduction."""

from __future__ import annotations

import collections
import dis
import functools
import itertools
import types
from collections.abc import Iterable, Iterator
from typing import Any

from shipscan._model.classes import MISSING, contents_of, own_attributes, printable, short_name
from shipscan._model.expansion import Expansion
from shipscan._model.kinds import Kind, Kinds
from shipscan._model.ownership import Ownership
from shipscan._model.signals import ignoring
from shipscan._model.source import line_of
from shipscan._walker import Edge, Label

_ATOMS = set(map(id, (type(None), bool, int, float)))
_MOST_NESTED = 256
_COPIED = (list, tuple, dict, set)
_WRAPPERS = {
    classmethod: ("__func__",),
    staticmethod: ("__func__",),
    property: ("fget", "fset", "fdel"),
}
# Their reducers put the user's elements in a list or a dict.
_CONTAINERS: Any = (list, dict, set, frozenset, tuple, collections.deque, types.MappingProxyType, type({}.values()))


def root_name(obj: object, ownership: Ownership) -> str:
    cls = type(obj)
    if cls is types.MethodType:
        return root_name(obj.__func__, ownership)  # type: ignore[attr-defined]
    if cls is types.FunctionType:
        return printable(obj.__name__).strip("<>") or "object"  # type: ignore[attr-defined]
    if issubclass(cls, type):
        return short_name(obj)  # type: ignore[arg-type]
    return "object" if ownership.origin(cls)[1] else short_name(cls)


def stored_attributes(obj: object, kind: Kind) -> Iterator[tuple[str, object]]:
    """What is in `__dict__` and in slots. No property and no `__getattr__` runs."""
    for name, descriptor in kind.stores:
        if name == "__dict__":
            yield from ((key, value) for key, value in list(descriptor.__get__(obj).items()) if type(key) is str)
        else:
            value = MISSING
            with ignoring(AttributeError):
                value = descriptor.__get__(obj)
            if value is not MISSING:
                yield name, value


def _first_uses(code: types.CodeType) -> dict[str, tuple[int, int]]:
    """The line and column at which each global or free variable is first used, in the code or in code nested in it."""
    uses: dict[str, tuple[int, int]] = {}
    for each in (queue := [code]):
        lines = dict(dis.findlinestarts(each))
        line = each.co_firstlineno
        for instruction in dis.get_instructions(each):
            line = lines.get(instruction.offset) or line
            if instruction.opname.endswith(("_GLOBAL", "_DEREF")):
                column = getattr(getattr(instruction, "positions", None), "col_offset", None)
                place = (line, 0 if column is None else column + 1)
                uses[instruction.argval] = min(uses.get(instruction.argval, place), place)
        queue += [constant for constant in each.co_consts if type(constant) is types.CodeType]
    return uses


class _Code:
    """The edges out of the functions that share one code object."""

    def __init__(self, code: types.CodeType, library: bool) -> None:
        self.code = code
        self.uses = _first_uses(code)
        self.global_names = [name for name in self.uses if name not in code.co_freevars]
        self._file = printable(code.co_filename)
        self._library = library
        self._label = Label("function", self._file, self._library, "")
        self._edges: dict[str, Edge] = {}

    def edge(self, name: str, remark: str = "is captured") -> Edge:
        if name not in self._edges:
            line, column = self.uses.get(name, (self.code.co_firstlineno, 0))
            text = "" if self._library else line_of(self.code.co_filename, line)
            edge = Edge(printable(name), self._label, (self._file, line, column, text, remark))
            self._edges.setdefault(name, edge)  # Another thread may be using the one that it has just made.
        return self._edges[name]


# Reading a function's bytecode takes longer than all the rest of a small inspection.
_recent_codes: dict[tuple[int, bool], _Code] = {}
_MOST_RECENT_CODES = 256


def _code_record(code: types.CodeType, ownership: Ownership) -> _Code:
    key = id(code), ownership.is_library(code.co_filename)
    if known := _recent_codes.get(key):
        return known
    if len(_recent_codes) >= _MOST_RECENT_CODES:
        _recent_codes.clear()
    return _recent_codes.setdefault(key, _Code(code, key[1]))


class Namer:
    """Keeps the edges of one inspection alive."""

    def __init__(self, kinds: Kinds) -> None:
        self._kind_of, self._ownership = kinds.of, kinds.ownership
        self._codes: dict[int, _Code] = {}
        self._edges: dict[str, Edge] = {}

    def edge(self, name: str) -> Edge:
        return self._edges.get(name) or self._edges.setdefault(name, Edge(name))

    def name_parts(self, obj: Any, kind: Kind, expansion: Expansion) -> None:
        cls = type(obj)
        expansion.sealed = (kind.library or issubclass(cls, type)) and not issubclass(cls, _CONTAINERS)
        if not kind.library and kind.has_own_hook:
            self._name_nested(obj, kind, expansion)
        if expansion.only_attributes:
            return
        names = expansion.names
        for value, edge in self.parts(obj, kind):
            if id(type(value)) not in _ATOMS:
                names.setdefault(id(value), edge)
        if not expansion.sealed:
            self._name_copies(obj, kind, expansion)

    @staticmethod
    def _name_nested(obj: object, kind: Kind, expansion: Expansion) -> None:
        """An attribute keeps its name where `__getstate__` has saved it under another key, or deeper down."""
        stored = dict(stored_attributes(obj, kind))
        queue = [value for key, value in expansion.state().items() if type(key) is str and key not in stored]
        names = {id(value): name for name, value in stored.items() if id(type(value)) not in _ATOMS} if queue else {}
        for value in itertools.islice(queue, _MOST_NESTED):
            if id(value) in names and (edge := kind.attribute(names[id(value)])[0]):
                if not any(value is each for key, each in expansion.state().items() if key in stored):
                    expansion.bring_forward(value, edge)
            elif type(value) in (dict, list, tuple):
                queue += itertools.islice(value.values() if type(value) is dict else value, _MOST_NESTED)

    @staticmethod
    def _name_copies(obj: object, kind: Kind, expansion: Expansion) -> None:
        """A container that a reducer has copied from an attribute gets that attribute's name."""
        saved = [each for _, operand in expansion.steps if type(operand) is tuple for each in operand]
        copies = [each for each in saved if type(each) in _COPIED and each and id(each) not in expansion.names]
        originals: list[Any] = (
            [value for _, value in stored_attributes(obj, kind) if type(value) in _COPIED] if copies else []
        )
        for copy, original in itertools.product(copies, originals):
            same = len(copy) == len(original) and next(iter(copy)) is next(iter(original))
            if same and id(original) in expansion.names:
                expansion.names.setdefault(id(copy), expansion.names[id(original)])

    def parts(self, obj: Any, kind: Kind) -> Iterable[tuple[object, Edge | None]]:
        cls = type(obj)
        if cls is types.FunctionType:
            return self._of_function(obj)
        if cls is types.CellType:
            return [] if (contents := contents_of(obj)) is MISSING else [(contents, None)]
        if cls is types.MethodType:
            return [(obj.__self__, self.edge("self"))]
        if cls is types.BuiltinMethodType:
            return [(obj.__self__, None)]
        if issubclass(cls, functools.partial):
            return self._of_partial(obj)
        if issubclass(cls, type):
            items = (item for item in own_attributes(obj).items() if item[0] not in ("__module__", "__slotnames__"))
            return self._attributes(self._kind_of(obj), items)
        if cls is types.ModuleType:
            library = self._ownership.is_library(str(vars(obj).get("__file__")))
            return (
                []
                if library
                else [(value, self.edge(name)) for name, value in vars(obj).items() if name.isidentifier()]
            )
        for wrapper, fields in _WRAPPERS.items():
            if cls is wrapper:
                return [(getattr(obj, field), None) for field in fields]
        parts = self._attributes(kind, stored_attributes(obj, kind))
        if issubclass(cls, tuple) and type(names := getattr(cls, "_fields", None)) is tuple:
            parts += [(value, self.edge(name)) for name, value in zip(names, tuple.__iter__(obj), strict=False)]
        if issubclass(cls, collections.defaultdict):
            parts.append((obj.default_factory, self.edge("default_factory")))
        return parts

    @staticmethod
    def _attributes(kind: Kind, items: Iterable[tuple[str, object]]) -> list[tuple[object, Edge | None]]:
        edges = ((value, kind.attribute(name)[0]) for name, value in items if type(name) is str)
        return [(value, edge) for value, edge in edges if edge]

    def _of_function(self, function: types.FunctionType) -> list[tuple[object, Edge | None]]:
        code = function.__code__
        known = self._codes.get(id(code)) or self._codes.setdefault(id(code), _code_record(code, self._ownership))
        parts: list[tuple[object, Edge | None]] = []
        for index, cell in enumerate(function.__closure__ or ()):
            parts.append((cell, known.edge(code.co_freevars[index])))
        for name in known.global_names:
            if name in function.__globals__:
                parts.append((function.__globals__[name], known.edge(name)))
        if function.__defaults__ or function.__kwdefaults__:
            names = code.co_varnames[: code.co_argcount][::-1]
            positional = zip(names, (function.__defaults__ or ())[::-1], strict=False)
            for name, default in (*positional, *(function.__kwdefaults__ or {}).items()):
                parts.append((default, known.edge(name, "gets its default")))
        for name, value in function.__dict__.items():
            if type(name) is str and name.isidentifier() and name != "__wrapped__":
                parts.append((value, known.edge(name, "is an attribute of the function defined")))
        return parts

    def _of_partial(self, partial: functools.partial[Any]) -> Iterator[tuple[object, Edge]]:
        function = partial.func
        yield function, self.edge("func")
        bound = type(function) is types.MethodType
        target = function.__func__ if bound else function  # type: ignore[attr-defined]
        code = target.__code__ if type(target) is types.FunctionType else None
        parameters = code.co_varnames[bound : code.co_argcount] if code else ()
        for index, value in enumerate(partial.args):
            yield value, self.edge(parameters[index] if index < len(parameters) else f"[{index}]")
        for name, value in (*partial.keywords.items(), *vars(partial).items()):
            if name.isidentifier():
                yield value, self.edge(name)
