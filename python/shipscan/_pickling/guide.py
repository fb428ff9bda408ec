"""Tells the C++ walker what the serializer does with each object that is not of a built-in type."""

from __future__ import annotations

import copyreg
import functools
import pickle
import sys
import types
from collections.abc import Callable
from typing import Any

from shipscan._imports import lazy
from shipscan._model import advice, faults
from shipscan._model.call import Call
from shipscan._model.classes import MISSING, is_definition, lookup, own_hook
from shipscan._model.context import Context
from shipscan._model.expansion import SAVE, STATE, Expansion, Failure, Refusal
from shipscan._model.kinds import PERMANENT_CLASSES, Kind, Kinds, permanent_kinds
from shipscan._model.ownership import MAIN, Ownership
from shipscan._model.serializer import Serializer
from shipscan._model.signals import pass_on
from shipscan._model.table import table
from shipscan._pickling import by_name, causes, forms, loading, modules
from shipscan._pickling.remarks import Remark
from shipscan._pickling.steps import follow_usual, shallow_pickler, starts_empty
from shipscan._pickling.values import Values
from shipscan._receiver import Receiver
from shipscan._walker import Outcome, Problem

_SINGLETON_TYPES = {id(type(each)): each for each in (None, NotImplemented, ...)}


class _Class:
    """How the instances of one class are reduced."""

    def __init__(self, kind: Kind, reducer: Any, saver: Any, substitute: Any = None) -> None:
        rules = table()
        self.kind, self.reducer, self.saver = kind, reducer, saver
        self.hook = reducer or own_hook(kind.cls)
        self.substitute = substitute or rules.substitute_for(saver) or rules.substitute_for(self.hook)
        self.shortcut = None if saver or substitute else rules.shortcut_for(self.hook)
        self.annotators = rules.annotators_for(kind.lineage)
        self.is_interpreters = any(kind.cls is cls for cls in (types.FunctionType, types.CellType, types.CodeType))
        """Its reducer is the serializer's own, whose result is sure to load."""


_permanent_class = functools.lru_cache(maxsize=64)(_Class)

# The expansions of code objects and of the serializer's own helpers, which never change: by pickler, protocol and id.
_settled: dict[tuple[type, int], dict[int, tuple[object, Expansion]]] = {}
_MOST_SETTLED = 512


class Guide:
    """Serves one walk."""

    permanent_kinds = permanent_kinds
    """The walker looks here before it calls `kind_of`, and in `settled` before it calls `expand`."""

    def __init__(
        self,
        serializer: Serializer,
        receiver: Receiver,
        ownership: Ownership,
        blamed: tuple[object, Problem] | None = None,
    ) -> None:
        self.serializer = serializer
        self.protocol = serializer.protocol
        self.module_dicts_by_name = serializer.module_dicts_by_name
        self.blamed = blamed
        """An object that verification found to fail."""
        self.causes: dict[int, tuple[object, causes.Test]] | None = None
        """If it is set, it gets each object that fails, by id."""
        self.amendments: dict[int, Callable[[Expansion, Context], None]] = {}
        """For objects whose copies verification found to differ, by id."""
        self.main_names: set[str] = set()
        """What the receiver must find in its own `__main__`."""

        pickler = serializer.new_pickler()
        self.context = context = Context(Kinds(ownership), receiver)
        context.serializer, context.protocol = serializer, self.protocol
        context.reducers = serializer.table_of(pickler)
        self.key_names, self._namer = context.key_names, context.namer
        self._savers = serializer.savers_of(pickler)
        self._override = getattr(pickler, "reducer_override", None)
        self.settled = _settled.setdefault((serializer.pickler_class, self.protocol), {})
        self._classes: dict[int, _Class] = {}
        self._values = Values(context, self._override)
        self._checked_modules: set[str] = set()

    def kind_of(self, cls: type) -> Kind:
        return self.context.kind_of(cls.shown if issubclass(cls, Remark) else cls)

    @lazy
    def _shallow(self) -> Any:
        return self.serializer.configure(shallow_pickler(self.serializer.pickler_class, self.protocol))

    @lazy
    def _loader(self) -> loading.Loader:
        return loading.Loader(self.serializer.leaves_the_process)

    def depth_limit(self) -> int:
        return self.serializer.depth_limit()

    @staticmethod
    def too_deep() -> Problem:
        return Problem("too-deep", help="store the links in a list, or flatten them in __getstate__")

    @staticmethod
    def hashed_early(obj: object) -> Problem | None:
        return loading.hashed_early(type(obj))

    def problems_of_the_whole(self, root: object) -> list[Problem]:
        """Asked after the walk."""
        return self.context.conclusions(root)

    def expand(self, obj: object, outcome: Outcome | None = None) -> Expansion:
        """`outcome` is given if the walker has already called the reducer."""
        if type(obj) is Call:
            return self._expand_call(obj)
        expansion, known = Expansion(), self._classes.get(id(type(obj)))
        if known is None and issubclass(type(obj), Remark):
            expansion.problems.append(obj.problem)  # type: ignore[attr-defined]
            return expansion
        try:
            known = known or self._meet_class(type(obj))
            if known.shortcut and (whole := self._try_shortcut(obj, known)):
                return whole
            healthy = self._follow(obj, known, expansion, outcome)
            for annotate in known.annotators:
                annotate(obj, expansion, self.context)
            if id(obj) in self.amendments:
                self.amendments[id(obj)](expansion, self.context)
            if self._never_changes(obj):
                self._settle(obj, expansion)
            if type(healthy) is tuple and self._may_learn(known, expansion):
                expansion.form = forms.form_of(known.kind, known.reducer, healthy, expansion, self.context)
        except Exception as error:
            pass_on(error)
            if self.causes is not None and isinstance(error, (Failure, Refusal)):
                self.causes[id(obj)] = obj, causes.test_for(error, obj, not self.serializer.leaves_the_process)
            if type(error) is Failure:
                expansion.failure = error.problem
            elif type(error) is Refusal and known:
                expansion.failure = self._problem_behind(error.error, known)
            else:
                expansion.problems.append(advice.for_own_fault(faults.summary_of_own(error)))
        return expansion

    def _try_shortcut(self, obj: object, known: _Class) -> Expansion | None:
        try:
            return known.shortcut(obj, self.context)  # type: ignore[no-any-return,misc]
        except Exception as error:  # The long way gives the same answer.
            pass_on(error)
            return None

    def _problem_behind(self, error: BaseException, known: _Class) -> Problem:
        ownership = self.context.ownership
        hook = known.hook if type(known.hook) is types.FunctionType else None
        handle = known.kind.handle
        is_users = hook is not None and not ownership.is_library(hook.__code__.co_filename)
        if is_users and not (handle and handle.whole):
            handle = None
        if handle and not self.serializer.leaves_the_process:
            handle = handle._replace(message="this cannot be copied")
        return advice.for_error(faults.summary(error, ownership), handle, hook is not None, is_users)

    def _meet_class(self, cls: type) -> _Class:
        reducer, saver = self.context.reducers.get(cls), self._savers.get(cls)
        # A user's reducer might not be hashable, and must not be kept.
        may_keep = reducer is None or (
            type(reducer) is types.FunctionType and self.context.ownership.is_library(reducer.__code__.co_filename)
        )
        substitute = self.serializer.substitute_for(cls)
        if id(cls) in PERMANENT_CLASSES and may_keep and saver is None and substitute is None:
            known = _permanent_class(self.kind_of(cls), reducer, None)
        else:
            known = _Class(self.kind_of(cls), reducer, saver, substitute)
        self._classes[id(cls)] = known
        return known

    def _may_learn(self, known: _Class, expansion: Expansion) -> bool:
        if not self._values.has_seen_enough_of(known.kind.cls) or expansion.plain or expansion.problems:
            return False
        has_rules = known.shortcut or ((known.substitute or known.annotators) and not expansion.likeness)
        # cloudpickle overrides only the reducers of functions and classes. Another pickler may look at any value.
        is_usual = not self._savers and (self.serializer.by_value or not self._override)
        return is_usual and not has_rules and self.protocol >= 2 and self.serializer.leaves_the_process

    def _never_changes(self, obj: object) -> bool:
        if self._override is None or not self.serializer.by_value:
            return False
        if type(obj) is types.FunctionType:
            own = vars(sys.modules[self.serializer.pickler_class.__module__])
            return obj.__globals__ is own and own.get(obj.__qualname__) is obj
        return type(obj) is types.CodeType or obj is types.CodeType

    def _settle(self, obj: object, expansion: Expansion) -> None:
        if len(self.settled) >= _MOST_SETTLED:
            self.settled.clear()
        self.settled[id(obj)] = obj, expansion

    def _expand_call(self, call: Call) -> Expansion:
        expansion = Expansion()
        expansion.steps = [(SAVE, value) for value in call.values()]
        expansion.names = {id(value): self._namer.edge(name) for name, value in reversed(call.parts)}
        expansion.names[id(call.function)] = None
        expansion.problems = call.problems
        self._values.look_at_arguments(call, expansion)
        return expansion

    def _follow(self, obj: Any, known: _Class, expansion: Expansion, outcome: Outcome | None) -> Any:
        """In the order of the pickler's own save(). Gives the reduction of an instance that has no problem."""
        cls, real = type(obj), self.context.real
        if is_definition(obj):
            self._values.definitions.append(obj)
        reduction = real(self._override, obj) if self._override else NotImplemented
        if reduction is not NotImplemented:
            expansion.problems += loading.of_class_sent_whole(obj, reduction)
        elif known.substitute:
            if (reduction := known.substitute(obj, expansion, self.context)) is None and expansion.steps:
                return self._name_parts(obj, known.kind, expansion)
        elif known.saver and cls not in (set, frozenset):
            self._shallow.start(obj, expansion)
            if real(self.serializer.run_saver, known.saver, self._shallow, obj, expansion):
                self._check_name(obj, obj.__qualname__, expansion)
            return self._name_parts(obj, known.kind, expansion)
        elif id(obj) in _SINGLETON_TYPES:
            reduction = (type, (_SINGLETON_TYPES[id(obj)],))
        elif is_definition(obj) and (cls is type or cls is types.FunctionType or not known.reducer):
            reduction = real(getattr, obj, "__qualname__")
        elif outcome:
            reduction = real(outcome.take)
        else:
            reduction = real(known.reducer, obj) if known.reducer else self.context.reduce(obj)

        if isinstance(reduction, str):
            return self._save_by_name(obj, reduction, expansion)
        real(self._save_reduction, obj, reduction, expansion)
        self._name_parts(obj, known.kind, expansion)
        if cls is types.CellType:
            self._values.look_at_variable(obj, expansion)
        elif cls is types.ModuleType and len(reduction[1]) == 1 and type(reduction[1][0]) is str:
            self._check_module(reduction[1][0], expansion)
        if known.is_interpreters:
            return None
        if problem := self._loader.problem(obj, reduction, expansion):
            expansion.problems.append(loading.in_a_library(problem, cls) if known.kind.library else problem)
            if self.causes is not None and not self.serializer.leaves_the_process:
                self.causes[id(obj)] = obj, causes.test_for_rebuilding(cls)
        wants_more = self._values.look_at(obj, known.kind, reduction, expansion)
        expansion.plain = not wants_more and not expansion.problems and self._is_plain(known, reduction)
        return None if expansion.problems else reduction

    def _save_reduction(self, obj: object, reduction: Any, expansion: Expansion) -> None:
        if not isinstance(reduction, tuple) or not 2 <= len(reduction) <= 6:
            raise pickle.PicklingError("__reduce__ must return a string, or a tuple of 2 to 6 elements")
        if len(reduction) == 6 and reduction[5] is not None and not callable(reduction[5]):
            raise pickle.PicklingError("the sixth element that __reduce__ returns must be callable")
        if self._savers or not follow_usual(obj, expansion, self.protocol, *reduction):
            self._shallow.start(obj, expansion)
            self._shallow.save_reduce(*reduction, obj=obj)

    def _check_name(self, obj: object, name: str, expansion: Expansion) -> None:
        if (module := self.context.real(by_name.resolve, obj, name, self.serializer)) in MAIN:
            self.main_names.add(name.partition(".")[0])
            if problem := by_name.missing_from_main(module, name, self.serializer, self.context.receiver):
                expansion.problems.append(problem)
        else:
            self._check_module(module, expansion)

    def _check_module(self, module: str, expansion: Expansion) -> None:
        """Each is blamed once, on the first object that needs it."""
        if module not in self._checked_modules and self._values.is_for_a_new_interpreter:
            self._checked_modules.add(module)
            expansion.problems += filter(None, [modules.problem(module, self.context)])

    def _save_by_name(self, obj: object, name: str, expansion: Expansion) -> None:
        self._check_name(obj, name, expansion)
        self._shallow.start(obj, expansion)
        self.context.real(pickle._Pickler.save_global, self._shallow, obj, name)  # type: ignore[attr-defined]
        expansion.sealed = True

    def _name_parts(self, obj: object, kind: Kind, expansion: Expansion) -> None:
        try:
            self._namer.name_parts(obj, kind, expansion)
        except Exception as error:  # Odd names must not become the object's verdict.
            pass_on(error)
        if is_definition(obj) or issubclass(kind.cls, (types.ModuleType, functools.partial)):
            # Their state's keys are the serializer's names, not attributes.
            expansion.steps = [(SAVE if op == STATE else op, operand) for op, operand in expansion.steps]
        elif self.serializer.by_value and not kind.library:
            expansion.names[id(kind.cls)] = self._namer.edge("__class__")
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
            and lookup(cls, "__deepcopy__") is MISSING
            and not issubclass(cls, (list, dict))
            and type(lookup(cls, "__dict__")) is types.GetSetDescriptorType
            and lookup(cls, "__getattr__") is MISSING
            and lookup(cls, "__getattribute__") is lookup(object, "__getattribute__")
            and not copyreg._slotnames(cls)  # type: ignore[attr-defined]
        )
