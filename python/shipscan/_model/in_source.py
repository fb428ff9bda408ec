"""The form in which a library's module says what `lint` needs: how its objects and ship points look in source.

Everything goes by dotted names. What a call returns has the name of what was called, so the `map` of a pool is
"multiprocessing.Pool.map". Calling such an object adds ".()", indexing it ".[]", indexing it with a string ".['']", and
taking an element of it ".__next__". A list of names is one string, split at spaces.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

UNTOLD = object()
"""An argument whose value the source does not tell."""
DEFAULT = "default"
"""The start method of a program that names none at the ship point."""


class Written(Protocol):
    """A call of a library's function, as it is written."""

    @property
    def name(self) -> str: ...

    @property
    def receiver(self) -> Written | None:
        """The call that made the object whose method this is."""

    def argument(self, name: str, position: int | None = None, default: object = None) -> object:
        """A constant, the `Written` that made it, or `UNTOLD`."""

    def is_near(self, words: str) -> bool:
        """Whether its file has one of these words."""


class Way(NamedTuple):
    """How one call ships."""

    serializer: str
    start_method: str = ""
    """Empty if the workers are not this program's children, and do not import its script."""


class Ships(NamedTuple):
    """Calls that send their arguments to another process."""

    calls: str
    destination: str
    way: Way | Callable[[Written], Way | None]
    """None if this call ships nothing, or the source does not tell how."""
    parameters: str
    """The names of the positional parameters, as far as the others need them."""
    sent: str
    """Parameters. "name[]" is the elements of one, "*" all further arguments, and "self" the receiver."""
    runs: str = ""
    """What the worker calls, in order: parameters, or their methods, as in "dataset.__getitem__"."""
    root: str = "task"
    """The start of a path, unless the function that is run has a name."""
    at_start: bool = False
    """It goes to a process as that starts, so a forked one inherits it instead."""
    starts_workers: bool = False
    has_result: bool = False
    """What the worker returns or raises is pickled, and loaded here."""


class InSource(NamedTuple):
    ships: Sequence[Ships] = ()
    aliases: Mapping[str, str] = {}
    """For names, the one that the other rows use. A last part of "*" stands for any that is not listed."""
    keepers: str = ""
    """Calls whose result holds their arguments and their receiver. `Library.seen_through` counts too."""
    chained: str = ""
    """Methods that return their receiver, and functions that return their first argument."""
    stored_apart: str = ""
    """Calls that put large arguments where workers can fetch them."""
    plain_bases: str = ""
    """Classes whose subclasses are pickled with all their attributes."""
    shipped_bases: Mapping[str, str] = {}
    """For classes whose subclasses are written to be shipped: to whom."""


def under(prefixes: str, names: str) -> str:
    """Each name after each prefix."""
    return " ".join(f"{prefix}.{name}" for prefix in prefixes.split() for name in names.split())


def moved(prefixes: str, to: str, names: str) -> dict[str, str]:
    """Aliases for names that are offered in several places."""
    return {under(prefixes, name): f"{to}.{name}" for name in names.split()}
