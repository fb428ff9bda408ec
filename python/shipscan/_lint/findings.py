"""What following an entry has shown. None of it holds a syntax tree."""

from __future__ import annotations

import ast
from typing import NamedTuple

from shipscan._lint import syntax
from shipscan._lint.run import Key
from shipscan._lint.source import Site, Source


class Place(NamedTuple):
    source: Source
    line: int
    column: int
    """From 1."""
    text: str
    name: str
    remark: str

    def __str__(self) -> str:
        return f"{self.source.shown}:{self.source.line_in_file(self.line)}"


def place_of(site: Site, remark: str = "") -> Place:
    source, node = site
    if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)):
        name, usual = getattr(node, "name", "lambda"), "is defined"
    elif isinstance(node, ast.alias):
        name, usual = node.asname or node.name, "is imported"
    elif isinstance(node, (ast.Name, ast.Attribute)):
        name, usual = syntax.last_name(node), "is assigned"
    else:
        name, usual = syntax.last_name(node) or "for", "is used" if isinstance(node, ast.Subscript) else "makes it"
    text = source.lines[node.lineno - 1]
    start = len(text.encode()[: node.col_offset].decode(errors="replace"))
    return Place(source, node.lineno, max(text.find(name, start), start) + 1, text, name, remark or usual)


class ShipPoint(NamedTuple):
    place: Place
    destination: str
    serializer: str
    """Empty if a forked worker inherits the objects."""
    start_method: str
    is_default: bool
    """The program does not choose its start method, and another would not pickle this."""


class Fault(NamedTuple):
    code: str
    place: Place
    path: str
    type: str
    message: str
    """Empty for the code's own."""
    help: str
    notes: tuple[str, ...] = ()
    severity: str = ""

    @property
    def key(self) -> tuple[Source, int, str]:
        return self.place.source, self.place.line, self.code


class Outcome:
    """Of one entry."""

    def __init__(self) -> None:
        self.faults: list[tuple[Fault, ShipPoint]] = []
        self.points: set[ShipPoint] = set()
        self.followed: set[Key] = set()
        """The functions on the way to ship points that it has called."""
        self.classes: set[Key] = set()
        """Those whose instances it has given to a call that could ship them."""
        self.supposed: list[tuple[Fault, ShipPoint]] = []
        """Of a class that is written to be shipped."""
        self.is_whole = True
        """No call was skipped."""
        self.leads_on = False
        """Its callers may tell more."""
        self.is_base = False
        """It is a class whose subclasses are written to be shipped."""
