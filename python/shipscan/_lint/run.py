"""The state of following one entry: a function, a class or a script."""

from __future__ import annotations

import ast
import contextlib
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from shipscan._lint.branches import Branches
from shipscan._lint.knowledge import Knowledge
from shipscan._lint.modules import Modules
from shipscan._lint.repeats import Repeats
from shipscan._lint.source import Site, Source
from shipscan._lint.values import Arguments, Function, Instance, Made, Module, Scope, Table, Value

if TYPE_CHECKING:
    from shipscan._lint.findings import Fault, Outcome, ShipPoint

Key = tuple[Source, int]
"""A definition's file and line. Line 0 is the file as a script."""
Global = tuple[Module, str]

FUEL = 250
"""How many statements the calls in one statement may take, unless they lead to a ship point."""


class Frame:
    __slots__ = ("function", "is_leading", "receiver", "returns", "run", "scope", "source")

    def __init__(self, run: Run, scope: Scope, source: Source, function: Function | None = None) -> None:
        self.run, self.scope, self.source, self.function = run, scope, source, function
        self.is_leading = function is None
        self.receiver: Value | None = None
        self.returns: list[tuple[dict[Hashable, bool], Value]] = []
        """Each with the conditions on the way to it."""

    def site(self, node: ast.AST) -> Site:
        return tuple.__new__(Site, (self.source, node))  # Without the Python code of its constructor.

    def holds(self, site: Site) -> bool:
        """Whether the site lies in this function, or in this file if it is none."""
        node = self.function and self.function.site.node
        return site.source is self.source and (not node or node.lineno <= site.node.lineno <= node.end_lineno)


class Steps(NamedTuple):
    """Expressions hold calls, which hold statements, which hold expressions. They reach each other through here."""

    execute: Callable[[Frame, list[ast.stmt]], object]
    evaluate: Callable[[Frame, ast.expr], Value]
    call: Callable[[Frame, Value, Arguments, Site], Value]
    ship: Callable[[Frame, Made], None]


class Worker(NamedTuple):
    """What a task has been seen to do."""

    parents: Table
    """The globals that its parent has set since the import."""
    reads: dict[Global, Site]
    raised: list[tuple[Instance, Site, str]]
    """Each with the text of the handlers around it."""


class Process:
    """What each of the followed program's processes has for itself."""

    def __init__(
        self, outcome: Outcome | None = None, is_importing: bool = False, worker: Worker | None = None
    ) -> None:
        self.outcome = outcome
        """Where findings go. With none, ship points are passed over."""
        self.is_importing = is_importing
        """A spawned worker would run this code too, as it imports the script."""
        self.worker = worker
        self.branches = Branches()
        self.stack: list[Frame] = []
        self.running: set[ast.AST] = set()
        self.late = Table()
        """The globals that have been set since the import."""
        self.late_sites: dict[Global, Site] = {}
        self.top_statement: Site | None = None
        self.start_method: Value | None = None
        self.fuel = FUEL
        self.steps = 0
        self.skipped = 0
        """Calls that were not followed, for want of fuel."""
        self.calls: Counter[Key] = Counter()
        self.handlers: list[str] = []
        """The exceptions that enclosing statements catch or expect."""
        self.unused: dict[Any, Value] = {}
        """Functions and methods that lead to a ship point, and that nothing has called so far."""
        self.unstarted: dict[Made, list[tuple[Fault, ShipPoint]]] = {}
        """For what ships only once it is started, such as a loader: what was found as it was made."""
        self.stored_apart: list[Value] = []
        """What has been put where workers can fetch it."""


class Run:
    def __init__(self, steps: Steps, knowledge: Knowledge, modules: Modules, start_method: str) -> None:
        self.execute, self.evaluate, self.call, self.ship = steps
        self.knowledge, self.modules = knowledge, modules
        self.start_method = start_method
        self.choosers: list[Source] = []
        """The files that set the start method."""
        self.process = Process()
        self.leading: set[Key] = set()
        """The functions from which a ship point may be reached."""
        self.repeats = Repeats()

    @contextlib.contextmanager
    def inside(self, process: Process) -> Iterator[Process]:
        before, self.process = self.process, process
        try:
            yield process
        finally:
            self.process = before

    def importing(self) -> contextlib.AbstractContextManager[Process]:
        """For what a module does as it is imported, whichever path first needs that."""
        return self.inside(Process(is_importing=True))

    def put(self, table: Table, key: Any, value: Value) -> None:
        self.process.branches.put(table, key, value)
