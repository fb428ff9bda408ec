"""Tells the C++ walker what the serializer does with each object that is not of a built-in type."""

from __future__ import annotations

import copyreg
import functools
import pickle
import sys
import types
from collections.abc import Callable
from typing import Any

from shipscan import _advice, _by_name, _libraries, _loading
from shipscan._call import Call
from shipscan._kinds import MISSING, PERMANENT_KINDS, Kind, Kinds, is_library_file, lookup, own_attributes, own_hook
from shipscan._names import Namer
from shipscan._receiver import Receiver
from shipscan._serializers import Serializer
from shipscan._shared_memory import moved_tensors_problem, space_for
from shipscan._steps import MEMOIZE, SAVE, STATE, Expansion, Failure, follow_usual, shallow_pickler, starts_empty
from shipscan._walker import Problem

_SINGLETON_TYPES = {id(type(each)): each for each in (None, NotImplemented, ...)}


def _is_definition(obj: object) -> bool:
    return type(obj) is types.FunctionType or issubclass(type(obj), type)


def _members(cls: type) -> list[object]:
    return [*own_attributes(cls).values(), *own_attributes(cls).get("_member_map_", {}).values()]


class _Class:
    """How the instances of one class are reduced."""

    def __init__(self, kind: Kind, reducer: Any, direct: Any) -> None:
        self.kind, self.reducer, self.direct = kind, reducer, direct
        self.hook = reducer or own_hook(kind.cls)
        self.substitute = _libraries.substitute_for(direct) or _libraries.substitute_for(self.hook)
        self.shortcut: Callable[[object, Guide], Expansion | None] | None = (
            None if direct else _libraries.shortcut_for(self.hook)
        )
        self.annotators = _libraries.annotators_for(kind.lineage)
        self.is_interpreters = any(kind.cls is cls for cls in (types.FunctionType, types.CellType, types.CodeType))
        """Its reducer is the serializer's own, whose result is sure to load."""


def _is_librarys(reducer: object) -> bool:
    """A user's might not be hashable, and must not be kept."""
    return reducer is None or (type(reducer) is types.FunctionType and is_library_file(reducer.__code__.co_filename))


_permanent_class = functools.lru_cache(maxsize=64)(_Class)

# The expansions of code objects and of cloudpickle's own helpers, which never change: by pickler, protocol and id.
_settled: dict[tuple[type, int], dict[int, tuple[object, Expansion]]] = {}
_MOST_SETTLED = 512


class Guide:
    """Serves one walk."""

    def __init__(
        self, serializer: Serializer, receiver: Receiver, blamed: tuple[object, Problem] | None = None
    ) -> None:
        self.serializer = serializer
        self.receiver = receiver
        self.protocol = serializer.protocol
        self.module_dicts_by_name = serializer.name == "dill"
        self.blamed = blamed
        """An object that verification found to fail."""
        self.key_names: dict[int, str] = {}
        """Names for dict keys that are not strings, by id: an optimizer's parameters."""
        self.main_names: set[str] = set()
        """What the receiver must find in its own `__main__`."""
        self.unverifiable: dict[int, object] = {}
        """Objects that cannot be dumped or loaded on trial without harm, by id."""
        self.seen: dict[object, object] = {}
        """For the libraries' rules to remember things in."""
        self.moved_to_shared_memory: dict[int, int] = {}
        """The sizes of the storages that a real dump would move there, by address."""

        pickler = serializer.new_pickler()
        self.table = serializer.table_of(pickler)
        self.direct_table = pickler.dispatch if serializer.name == "dill" else {}
        self._override = getattr(pickler, "reducer_override", None)
        self._settled = _settled.setdefault((serializer.pickler_class, self.protocol), {})
        self._classes: dict[int, _Class] = {}
        self.kind_of = Kinds().of
        self.namer = Namer(self.kind_of)

    @functools.cached_property
    def _shallow(self) -> Any:
        return shallow_pickler(self.serializer.pickler_class, self.protocol)

    def depth_limit(self) -> int:
        return self.serializer.depth_limit()

    @staticmethod
    def too_deep() -> Problem:
        return Problem("too-deep", help="store the links in a list, or flatten them in __getstate__")

    @staticmethod
    def hashed_early(obj: object) -> Problem | None:
        return _loading.hashed_early(type(obj))

    def expand(self, obj: object) -> Expansion:
        if settled := self._settled.get(id(obj)):
            return settled[1]
        cls = type(obj)
        if cls is Call:
            return self._expand_call(obj)  # type: ignore[arg-type]
        known = self._classes.get(id(cls))
        expansion: Expansion | None = None
        try:
            known = known or self._meet_class(cls)
            if known.shortcut and (expansion := known.shortcut(obj, self)):
                return expansion
            expansion = Expansion()
            self._follow(obj, known, expansion)
            for annotate in known.annotators:
                annotate(obj, expansion, self)
            if self._never_changes(obj):
                self._settle(obj, expansion)
            return expansion
        except Failure as failure:
            problem = failure.problem
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            hook = known.hook if known and type(known.hook) is types.FunctionType else None
            users_hook = hook is not None and not is_library_file(hook.__code__.co_filename)
            problem = _advice.for_error(error, None if users_hook else self.kind_of(cls).advice, hook is not None)
        expansion = expansion or Expansion()
        expansion.failure = problem
        return expansion

    def _meet_class(self, cls: type) -> _Class:
        reducers = self.table.get(cls), self.direct_table.get(cls)
        permanent = id(cls) in PERMANENT_KINDS and _is_librarys(reducers[0]) and reducers[1] is None
        known = self._classes[id(cls)] = (_permanent_class if permanent else _Class)(self.kind_of(cls), *reducers)
        return known

    def _never_changes(self, obj: object) -> bool:
        if self._override is None or not self.serializer.by_value:
            return False
        if type(obj) is types.FunctionType:
            own = vars(sys.modules[self.serializer.pickler_class.__module__])
            return obj.__globals__ is own and own.get(obj.__qualname__) is obj
        return type(obj) is types.CodeType or obj is types.CodeType

    def _settle(self, obj: object, expansion: Expansion) -> None:
        if len(self._settled) >= _MOST_SETTLED:
            self._settled.clear()
        self._settled[id(obj)] = obj, expansion

    def _expand_call(self, call: Call) -> Expansion:
        expansion = Expansion()
        expansion.steps = [(SAVE, value) for value in call.values()]
        expansion.names = {id(value): self.namer.edge(name) for name, value in reversed(call.parts)}
        expansion.names[id(call.function)] = None
        expansion.problems = call.problems
        return expansion

    def problems_of_the_whole(self, root: object) -> list[Problem]:
        """Asked after the walk."""
        problems = []
        if self.moved_to_shared_memory and (self.receiver.start_method or self.receiver.shm_bytes is not None):
            space = space_for(self.receiver)
            if space and (problem := moved_tensors_problem(sum(self.moved_to_shared_memory.values()), space)):
                problems.append(problem)
        if self.kind_of(type(root)).is_data_loader:
            from shipscan._libraries.torch import loader_problems

            problems += loader_problems(root, self.receiver)
        return problems

    def _follow(self, obj: Any, known: _Class, expansion: Expansion) -> None:
        """In the order of the pickler's own save()."""
        cls = type(obj)
        reduction = self._override(obj) if self._override else NotImplemented
        if reduction is not NotImplemented:
            pass
        elif known.substitute:
            reduction = known.substitute(obj, self)
        elif known.direct and cls not in (set, frozenset):
            return self._follow_dill(obj, known, expansion)
        elif id(obj) in _SINGLETON_TYPES:
            reduction = (type, (_SINGLETON_TYPES[id(obj)],))
        elif _is_definition(obj) and (cls is type or cls is types.FunctionType or not known.reducer):
            reduction = obj.__qualname__
        else:
            reduction = known.reducer(obj) if known.reducer else obj.__reduce_ex__(self.protocol)

        if isinstance(reduction, str):
            return self._save_by_name(obj, reduction, expansion)
        if not isinstance(reduction, tuple) or not 2 <= len(reduction) <= 6:
            raise pickle.PicklingError("__reduce__ must return a string, or a tuple of 2 to 6 elements")
        if len(reduction) == 6 and reduction[5] is not None and not callable(reduction[5]):
            raise pickle.PicklingError("the sixth element that __reduce__ returns must be callable")
        if self.direct_table or not follow_usual(obj, expansion, self.protocol, *reduction):
            self._shallow.start(obj, expansion)
            self._shallow.save_reduce(*reduction, obj=obj)
        self._name_parts(obj, known.kind, expansion)
        if known.is_interpreters:
            return None
        if problem := _loading.load_problem(obj, reduction):
            expansion.problems.append(problem)
        expansion.plain = self._is_plain(known, reduction) and not expansion.problems
        return None

    def _check_name(self, obj: object, name: str, expansion: Expansion) -> None:
        if _by_name.resolve(obj, name, self.serializer) in _by_name.MAIN:
            self.main_names.add(name.partition(".")[0])
            if problem := _by_name.missing_from_main(name, self.serializer, self.receiver):
                expansion.problems.append(problem)

    def _save_by_name(self, obj: object, name: str, expansion: Expansion) -> None:
        self._check_name(obj, name, expansion)
        self._shallow.start(obj, expansion)
        pickle._Pickler.save_global(self._shallow, obj, name)  # type: ignore[attr-defined]
        expansion.sealed = True

    def _follow_dill(self, obj: Any, known: _Class, expansion: Expansion) -> None:
        # dill puts off what closes a cycle until the enclosing function or class is whole. Memoizing that first instead
        # reaches the same objects.
        postponed: list[Any] = []
        self._shallow.start(obj, expansion)
        self._shallow._postproc.clear()
        self._shallow._postproc[0] = postponed
        known.direct(self._shallow, obj)
        for reduction in postponed:
            self._shallow.save_reduce(*reduction)
            self._shallow.write(pickle.POP)
        if issubclass(type(obj), type) and obj is not type(None) and any(type(each) is obj for each in _members(obj)):
            # A class that holds its own instances, as an enum does, is named where they refer back to it.
            self._check_name(obj, obj.__qualname__, expansion)
        if _is_definition(obj):
            expansion.steps.sort(key=lambda step: step[0] != MEMOIZE)
        self._name_parts(obj, known.kind, expansion)

    def _name_parts(self, obj: object, kind: Kind, expansion: Expansion) -> None:
        try:  # noqa: SIM105 (suppress() would cost as much as the naming)
            self.namer.name_parts(obj, kind, expansion)
        except Exception:  # Odd names must not become the object's verdict.
            pass
        if _is_definition(obj) or issubclass(kind.cls, (types.ModuleType, functools.partial)):
            # Their state's keys are the serializer's names, not attributes.
            expansion.steps = [(SAVE if op == STATE else op, operand) for op, operand in expansion.steps]
        elif self.serializer.by_value and not kind.library:
            expansion.names[id(kind.cls)] = self.namer.edge("__class__")
            # The class goes last, so that what its methods reach is blamed on the instance's own attribute, if any.
            expansion.steps.sort(key=lambda step: step[1] is kind.cls)

    @staticmethod
    def _is_plain(known: _Class, reduction: tuple[Any, ...]) -> bool:
        cls = known.kind.cls
        return (
            reduction[0] is copyreg.__newobj__  # type: ignore[attr-defined]
            and starts_empty(cls, reduction[0])
            and not known.hook
            and not known.annotators
            and not issubclass(cls, (list, dict))
            and type(lookup(cls, "__dict__")) is types.GetSetDescriptorType
            and lookup(cls, "__getattr__") is MISSING
            and lookup(cls, "__getattribute__") is lookup(object, "__getattribute__")
            and not copyreg._slotnames(cls)  # type: ignore[attr-defined]
        )
