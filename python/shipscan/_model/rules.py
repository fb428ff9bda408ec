"""The form in which a module of `_libraries` says what it knows. A list of names is one string, split at spaces."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from shipscan._model.in_source import InSource, Written

if TYPE_CHECKING:
    from shipscan._model.context import Context
    from shipscan._model.expansion import Expansion
    from shipscan._model.serializer import Serializer
    from shipscan._walker import Problem

Substitute = Callable[[Any, "Expansion", "Context"], Any]

SMALL = 4096
"""Up to this many bytes, a reducer that only copies is simply called."""


class SharedByFork(NamedTuple):
    """A handle that two processes cannot both use."""

    is_open: Callable[[Any], bool]
    """An exception means no."""
    what: str
    help: str


class Handle(NamedTuple):
    """Classes whose instances belong to one process, and their subclasses."""

    types: str
    code: str
    """Used where the object itself refuses. Otherwise the causes inside it decide."""
    help: str
    message: str = ""
    made_by: str = ""
    """The functions that return one, besides the classes themselves."""
    after_fork: SharedByFork | None = None
    reconnects: bool = False
    """It notices a fork by itself, so the connections inside it are no concern."""
    whole: bool = False
    """Whatever fails inside it is blamed on it, with this code, even if its class is the user's."""
    is_as_new: Callable[[Any], bool] | None = None
    """Whether the call that made it can be repeated with no harm and no loss. An exception means no."""
    has_own_fix: bool = False
    """Its help ends the fault whatever holds it, so no advice on leaving it behind is added."""
    travels_with: str | Callable[[Written], str] = ""
    """For `lint`, which cannot try: what may accept it after all. That is a serializer's name, a ship point's package,
    "at_start" for the arguments of a new process, or "*" for anything. A function gets the call that made it."""


class Dump(NamedTuple):
    """Functions that serialize, by which the post-mortem finds the object in a traceback."""

    module: str
    """Or, for compiled methods, their class."""
    functions: str
    variable: str
    """That holds the object. Empty for compiled functions, whose first argument it is."""
    serializer: str


class Device(NamedTuple):
    """A runtime that a child cannot use if its parent had started it before the fork."""

    is_started: Callable[[], bool]
    problem_of: Callable[[Any], Problem | None]
    """For any object that the child inherits."""
    is_used_by: Callable[[Any], bool]
    """For a function of the user's that the child runs."""
    problem: Problem
    """For a child that needs the device."""


class Compared(NamedTuple):
    """Classes whose instances the comparison of parent and worker reads, and their subclasses."""

    types: str
    role: Literal["data", "generator", "file", "lock", "guard", "weights", "opaque"]
    """A "guard" is a lock between processes. Only "weights" are searched further."""
    read: Callable[[Any], Any] = lambda _: None
    """Plain data that stands for its state, or None. It must change nothing.

    For a file that is its descriptor, for a lock whether another thread holds it, and for weights a `Weights`.
    """


class Weights(NamedTuple):
    is_shared: bool
    steps: int
    """Grows when this process changes them."""
    has_gradient: bool


class Standing(NamedTuple):
    """A setting, a registry or a generator that a library keeps for the whole process."""

    name: str
    module: str
    get: Callable[[Any], object]
    """Takes the module, if that has been imported."""
    read_by: str
    """It counts for a worker whose code has one of these names."""
    set_by: str = ""


class Library(NamedTuple):
    packages: str
    """The names that it is imported by."""
    handles: Sequence[Handle] = ()
    seen_through: str = ""
    """Classes that only hold what the user gives them, so that paths go on through their public attributes."""
    holders: str = ""
    """Further classes in which a forked child can find the user's objects."""
    opened: Mapping[str, Sequence[str]] = {}
    """For a class, the attributes that hold a dict of further attributes."""
    serializers: Sequence[type[Serializer]] = ()
    substitutes: Mapping[str, Substitute] = {}
    """For a reducer that copies data or has side effects, by its qualified name: a reduction of the same size.

    Where it cannot be sure of the size, it adds `estimated-size` to the expansion.
    """
    shortcuts: Mapping[str, Callable[[Any, Context], Expansion | None]] = {}
    """For a reducer that is too slow for how common its objects are: the whole expansion of an ordinary one."""
    annotators: Mapping[str, Callable[[Any, Expansion, Context], None]] = {}
    """For classes: adds a shape, names or warnings to an instance's expansion."""
    conclusion: Callable[[Any, Context], Iterable[Problem]] | None = None
    """After a walk, given its root: the problems of the payload as a whole."""
    device: Device | None = None
    compared: Sequence[Compared] = ()
    standing: Sequence[Standing] = ()
    dumps: Sequence[Dump] = ()
    outlines: Mapping[str, Callable[[Any], Hashable]] = {}
    """For an exact class: a rough size, whose change makes a hook look at a call site again."""
    hooks: Mapping[str, Callable[[Any], None]] = {}
    """Its ship points: once the module has been imported, the function is called with it."""
    recent_modules: str = ""
    """Those of `hooks` that older releases lack. The lack of any other is warned of."""
    in_source: InSource = InSource()
