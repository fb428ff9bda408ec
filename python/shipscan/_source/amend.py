"""Adds to each finding the line to change, and the fix that fits its holder."""

from __future__ import annotations

import ast
import os
from collections.abc import Callable, Sequence

from shipscan._model import faults
from shipscan._model.kinds import Kinds
from shipscan._model.signals import ignoring
from shipscan._model.source import line_of
from shipscan._source.assignments import assignment_of
from shipscan._source.files import Use
from shipscan._source.members import Step, member_of, namespaces_around
from shipscan._source.patches import Case, Fix, fix_for
from shipscan._walker import Result

Trail = tuple[list[Step], int]

_MOST_AMENDED = 20
# For these the way out is to leave the value behind, and how depends on what holds it.
_LEFT_BEHIND = {
    *("connection", "device-handle", "file-handle", "lock", "opaque-pointer"),
    *("socket", "thread", "tls-context", "unpicklable", "reducer-raised"),
}


def _remark(use: Use) -> str:
    is_declared = (
        bool(use.scopes) and isinstance(use.scopes[-1], ast.ClassDef) and isinstance(use.parent, ast.AnnAssign)
    )
    return "is imported" if isinstance(use.node, ast.alias) else "is declared" if is_declared else "is assigned"


def _with_line(result: Result, index: int, has_location: bool, use: Use, name: str, source_lines: bool) -> Result:
    line = getattr(use.node, "end_lineno", use.node.lineno)
    text = line_of(use.file, line) if source_lines else ""
    if not has_location:
        column = (use.node.end_col_offset or 0) - len(name.encode()) + 1
        return result.amended(index, (use.file, line, max(column, 0), text, name, _remark(use)))
    file = use.file
    with ignoring(OSError):
        file = file.removeprefix(os.getcwd() + os.sep)
    return result.amended(index, notes=[f"`{name}` {_remark(use)} at {file}:{line}" + f": {text.strip()}" * bool(text)])


def _help(of_type: str, fix: Fix, source_lines: bool) -> str:
    sentence = "; ".join(filter(None, ("" if fix.is_whole else of_type, fix.sentence)))
    return f"{sentence}:\n{fix.code}" if fix.code and source_lines else sentence


def amended(
    result: Result,
    trails: Sequence[Trail | None],
    kinds: Kinds,
    source_lines: bool,
    instead: str = "",
    may_have_run: Callable[[Use], bool] = lambda _: True,
) -> Result:
    """`instead` replaces the help for a value that must be left behind."""
    for index, (row, trail) in enumerate(zip(result.findings(False)[:_MOST_AMENDED], trails, strict=False)):
        code, help_text, location = row[0], row[6], row[7]
        if trail is None or code in ("estimated-size", "not-verified"):
            continue
        with faults.contained("find the line of a finding"):
            member = member_of(trail[0][: trail[1]], kinds)
            namespaces = namespaces_around(member, kinds) if member.kind != "other" else {}
            if use := assignment_of(member, namespaces, kinds, may_have_run):
                result = _with_line(result, index, location is not None, use, member.name, source_lines)
            at_fault = kinds.of(type(member.at_fault))
            has_own_way = at_fault.handle is not None and at_fault.handle.has_own_fix
            has_own_way = has_own_way and not (instead and code == "lock")  # No lock can be copied.
            if code in _LEFT_BEHIND and at_fault.library and not has_own_way:
                fix = fix_for(Case(member, use, namespaces, kinds))
                # The help for a lock deep inside a library's object is of no use to its owner.
                is_inner = at_fault.handle is None and code == "lock" and len(trail[0]) > trail[1]
                of_type = instead or ("create it where it is used" if is_inner else help_text)
                result = result.amended(index, help=_help(of_type, fix, source_lines))
    return result
