"""Whether a spawned worker, which imports the script as `__mp_main__`, would come to where this thread is now.

A line counts as guarded wherever a condition on the way to it may tell the worker from its parent.
"""

from __future__ import annotations

import ast
import sys
import traceback
from collections.abc import Callable, Iterator
from typing import Any

from shipscan._model.signals import ignoring
from shipscan._model.source import lines_of


def _parts(node: ast.AST) -> Iterator[tuple[ast.AST, list[ast.expr]]]:
    """Each child, with the conditions in `node` that decide whether it runs."""
    for field, value in ast.iter_fields(node):
        conditions = []
        if isinstance(node, (ast.If, ast.IfExp, ast.While)) and field != "test":
            conditions.append(node.test)
        if isinstance(node, ast.Match) and field == "cases":
            conditions.append(ast.Compare(node.subject, [], []))
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST):
                yield child, list(conditions)
            if isinstance(node, ast.BoolOp) and isinstance(child, ast.expr):
                conditions.append(child)
            if isinstance(child, ast.If) and any(isinstance(each, ast.Return) for each in child.body + child.orelse):
                conditions.append(child.test)


class _File:
    def __init__(self, source: str, is_script: bool) -> None:
        self._tree, self._is_script = ast.parse(source), is_script
        self._flags = {"current_process"}
        """Names that tell the two apart, as after `is_main = __name__ == "__main__"`."""
        for node in ast.walk(self._tree):
            if isinstance(node, (ast.Assign, ast.AnnAssign)) and node.value and self._tells_apart(node.value):
                targets = node.targets if isinstance(node, ast.Assign) else [node.target]
                self._flags.update(each.id for each in targets if isinstance(each, ast.Name))
            elif isinstance(node, ast.FunctionDef) and any(
                isinstance(each, ast.Return) and self._tells_apart(each) for each in ast.walk(node)
            ):
                self._flags.add(node.name)

    def _tells_apart(self, expression: ast.AST) -> bool:
        for node in ast.walk(expression):
            if getattr(node, "id", getattr(node, "attr", None)) in self._flags:
                return True
            if self._is_script and isinstance(node, ast.Compare):
                words = {getattr(each, "id", getattr(each, "value", None)) for each in ast.walk(node)}
                if "__name__" in words and not {"__main__", "__mp_main__"} <= words:
                    return True
        return False

    def guards(self, line: int) -> bool:
        pending: list[ast.AST] = [self._tree]
        while pending:
            for child, conditions in _parts(pending.pop()):
                if getattr(child, "lineno", line) <= line <= getattr(child, "end_lineno", line):
                    if any(map(self._tells_apart, conditions)):
                        return True
                    pending.append(child)
        return False


def _may_be_guarded(file: str, line: int, is_script: bool) -> bool:
    with ignoring(SyntaxError, ValueError, RecursionError):
        source = "".join(lines_of(file))
        return _File(source, is_script).guards(line) if source else is_script
    return is_script


def unguarded_line(script: dict[str, Any], is_library: Callable[[str], bool]) -> tuple[str, int] | None:
    """The line of the script's top level that has led here, unless there is a guard on the way.

    `script` is its globals. On a thread that the script has started, no such line is known.
    """
    found = None
    for frame, line in traceback.walk_stack(sys._getframe()):
        file, is_script = frame.f_code.co_filename, frame.f_globals is script
        if (is_script or not is_library(file)) and _may_be_guarded(file, line, is_script):
            return None
        if is_script and frame.f_code.co_name == "<module>":
            found = file, line
    return found
