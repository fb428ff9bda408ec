"""What an expression can stand for. Whatever the source does not tell is an `Unknown`, about which nothing is said."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Hashable, Iterable
from typing import Any, NamedTuple

from shipscan._lint.source import Site, Source

clock = itertools.count()
_MOST_OPTIONS = 32


class Value:
    __slots__ = ()


class Table(dict[Any, Value]):
    """Variables, attributes or elements. They change only through `Branches.put`."""

    __slots__ = ("born",)

    def __init__(self, items: Any = ()) -> None:
        dict.__init__(self, items)
        self.born = next(clock)


class Unknown(Value):
    """One with a site is the result of that expression, and can be told from others."""

    __slots__ = ("is_given", "site")

    def __init__(self, site: Site | None = None, is_given: bool = False) -> None:
        self.site = site
        self.is_given = is_given
        """It is taken to be true and not None, as a new object is, or an argument in place of a default of None."""


UNKNOWN = Unknown()
ABSENT = Unknown()
"""In a table: deleted, or not set on this path."""
GIVEN = Unknown(is_given=True)
TEXT = Unknown()
"""A string."""


class Constant(Value):
    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = value


NONE = Constant(None)


class Choice(Value):
    """One of two values, by a condition. Choices with the same condition go the same way."""

    __slots__ = ("condition", "no", "size", "yes")

    def __init__(self, condition: Hashable, yes: Value, no: Value, size: int) -> None:
        self.condition, self.yes, self.no, self.size = condition, yes, no, size


def either(condition: Hashable, yes: Value, no: Value) -> Value:
    if yes is no:
        return yes
    if type(yes) is Unknown and type(no) is Unknown:
        return no if yes is ABSENT else yes if no is ABSENT else UNKNOWN
    size = (yes.size if type(yes) is Choice else 1) + (no.size if type(no) is Choice else 1)
    return Choice(condition, yes, no, size) if size <= _MOST_OPTIONS else UNKNOWN


def any_of(values: Iterable[Value]) -> Value:
    options = list(itertools.islice(values, _MOST_OPTIONS))
    found = options.pop() if options else UNKNOWN
    for option in reversed(options):
        found = either(next(clock), option, found)
    return found


def for_each_option(value: Value, change: Callable[[Value], Value]) -> Value:
    if type(value) is Choice:
        return either(value.condition, for_each_option(value.yes, change), for_each_option(value.no, change))
    return change(value)


class Deferred(Value):
    """An import, a decorated definition or a module's variable, which is worked out when it is first read."""

    __slots__ = ("make", "value")

    def __init__(self, make: Callable[[], Value]) -> None:
        self.make: Callable[[], Value] | None = make
        self.value: Value = UNKNOWN

    def get(self) -> Value:
        if make := self.make:
            self.make = None  # One that needs itself is unknown.
            self.value = make()
        return self.value


class Box(Value):
    """A list, tuple, set, dict or generator. An element whose key is not known has one that nothing equals."""

    __slots__ = ("is_exact", "items", "kind", "site")

    def __init__(self, kind: str, items: Table, is_exact: bool, site: Site | None = None) -> None:
        self.kind, self.items, self.is_exact, self.site = kind, items, is_exact, site


def sequence(kind: str, values: Iterable[Value], is_exact: bool = True, site: Site | None = None) -> Box:
    return Box(kind, Table(enumerate(values)), is_exact, site)


class Scope:
    __slots__ = ("declared", "module", "names", "parent", "title")

    def __init__(self, module: Module, parent: Scope | None, title: str = "") -> None:
        self.module, self.parent = module, parent
        self.title = title
        """The function that this is, or lies in."""
        self.names = Table()
        self.declared: dict[str, Scope] = {}
        """For its `global` and `nonlocal` names, where they live."""


class Module(Value):
    """One of the project's. A folder with no `__init__.py` has no source."""

    __slots__ = ("folder", "is_main", "is_started", "name", "scope", "source", "stars")

    def __init__(self, name: str, source: Source | None, folder: str, is_main: bool = False) -> None:
        self.name, self.source, self.folder, self.is_main = name, source, folder, is_main
        self.is_started = is_main
        self.scope = Scope(self, None)
        self.stars: list[Deferred] = []
        """The modules from which it imports everything."""


class Definition(Value):
    __slots__ = ("is_guarded", "is_wrapped", "key", "scope", "site")

    def __init__(self, site: Site, scope: Scope, is_guarded: bool = False) -> None:
        self.site, self.scope = site, scope
        self.key: tuple[Source, int] = site.source, site.node.lineno
        self.is_guarded = is_guarded
        """It stands under the script's main guard."""
        self.is_wrapped = False
        """A decorator or an assignment may have changed how it is pickled."""

    @property
    def name(self) -> str:
        return getattr(self.site.node, "name", "lambda")


class Function(Definition):
    __slots__ = ("binding", "defaults", "owner")

    def __init__(self, site: Site, scope: Scope, is_guarded: bool = False, owner: Class | None = None) -> None:
        super().__init__(site, scope, is_guarded)
        self.owner = owner
        self.binding = ""
        """The decorator that says what its first argument is, such as "classmethod"."""
        self.defaults: dict[str, Value] = {}
        """Those of a nested function that were worked out at its definition."""


class Class(Definition):
    __slots__ = ("is_record", "lineage", "members")

    def __init__(self, site: Site, scope: Scope, is_guarded: bool = False) -> None:
        super().__init__(site, scope, is_guarded)
        self.lineage: list[Value] = [self]
        """Itself and its bases, in the order in which they are searched."""
        self.members = Table()
        self.is_record = False
        """Its constructor is made from its annotations."""

    def find(self, name: str, after: Class | None = None) -> Value | None:
        for base in self.lineage[self.lineage.index(after) + 1 :] if after in self.lineage else self.lineage:
            if type(base) is Class and name in base.members:
                member = base.members[name]
                return member.get() if type(member) is Deferred else member
        return None

    def outside_bases(self) -> list[str]:
        return [base.name for base in self.lineage if type(base) is Outside]


class Instance(Value):
    __slots__ = ("arguments", "attributes", "base", "cls", "is_supposed", "site")

    def __init__(self, cls: Class, site: Site, arguments: Arguments) -> None:
        self.cls, self.site, self.arguments = cls, site, arguments
        self.attributes = Table()
        self.base: Made | None = None
        """The call of the constructor of a library's base class."""
        self.is_supposed = False
        """The source does not show which of its methods have been called."""


class Method(Value):
    __slots__ = ("function", "receiver")

    def __init__(self, function: Function, receiver: Value) -> None:
        self.function, self.receiver = function, receiver


class Super(Value):
    __slots__ = ("after", "receiver")

    def __init__(self, after: Class, receiver: Value) -> None:
        self.after, self.receiver = after, receiver


class Outside(Value):
    """Something of a library's, by its name in the table. `is_module` if an `import` statement says so."""

    __slots__ = ("is_module", "name", "receiver")

    def __init__(self, name: str, receiver: Value | None = None, is_module: bool = False) -> None:
        self.name, self.receiver, self.is_module = name, receiver, is_module


class Arguments(NamedTuple):
    positional: list[Value]
    named: dict[str, Value]
    is_partial: bool = False
    """There may be more, from a `*` or `**` whose content is not known."""

    def get(self, name: str, position: int | None = None) -> Value | None:
        if position is not None and position < len(self.positional):
            return self.positional[position]
        return self.named.get(name)

    def after(self, first: Value) -> Arguments:
        return Arguments([first, *self.positional], self.named, self.is_partial)


ANY_ARGUMENTS = Arguments([], {}, True)
NO_ARGUMENTS = Arguments([], {})


class Made(Value):
    """What a call of something in the table has returned."""

    __slots__ = ("arguments", "attributes", "is_handle", "name", "receiver", "site")

    def __init__(self, name: str, arguments: Arguments, receiver: Value | None, site: Site, is_handle: bool) -> None:
        self.is_handle = is_handle
        self.name, self.arguments, self.receiver, self.site = name, arguments, receiver, site
        self.attributes = Table(arguments.named)

    def moved_to(self, site: Site) -> Made:
        moved = Made(self.name, self.arguments, self.receiver, site, self.is_handle)
        moved.attributes = self.attributes
        return moved


def is_plain(value: Value) -> bool:
    """Whether following it could find nothing."""
    if type(value) is Choice:
        return is_plain(value.yes) and is_plain(value.no)
    return type(value) in (Unknown, Constant)
