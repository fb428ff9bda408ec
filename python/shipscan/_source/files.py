"""The user's source files, parsed, with an index of where each name is bound and used."""

from __future__ import annotations

import ast
import collections
import functools
import types
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from shipscan._model.signals import ignoring
from shipscan._model.source import lines_of

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Scope = Function | ast.ClassDef


class Use(NamedTuple):
    """Of a variable or an attribute."""

    file: str
    node: ast.Name | ast.Attribute | ast.alias
    parent: ast.AST
    statement: ast.stmt
    scopes: tuple[Scope, ...]
    """From the outside in."""

    def is_store(self) -> bool:
        return isinstance(self.node, ast.alias) or isinstance(self.node.ctx, ast.Store)

    def value(self) -> ast.expr | None:
        """What is assigned, if it is one expression's whole value."""
        if isinstance(self.parent, ast.withitem):
            return self.parent.context_expr
        return self.parent.value if isinstance(self.parent, (ast.Assign, ast.AnnAssign, ast.NamedExpr)) else None

    def method(self) -> tuple[ast.ClassDef, Function] | None:
        """For an attribute of a method's first parameter."""
        owner = getattr(getattr(self.node, "value", None), "id", None)
        for outer, inner in zip(self.scopes, self.scopes[1:], strict=False):
            if (
                isinstance(outer, ast.ClassDef)
                and not isinstance(inner, ast.ClassDef)
                and parameters(inner)[:1] == [owner]
            ):
                return outer, inner
        return None


def parameters(function: Function) -> list[str]:
    given = function.args
    return [
        each.arg for each in (*given.posonlyargs, *given.args, given.vararg, *given.kwonlyargs, given.kwarg) if each
    ]


class File:
    def __init__(self, name: str, text: str) -> None:
        self.variables: dict[str, list[Use]] = collections.defaultdict(list)
        self.attributes: dict[str, list[Use]] = collections.defaultdict(list)
        self._functions: dict[int, list[Function]] = collections.defaultdict(list)
        tree = ast.Module([], [])
        with ignoring(SyntaxError, ValueError, RecursionError):
            tree = ast.parse(text)
        pending: list[tuple[ast.AST, ast.AST, ast.stmt, tuple[Scope, ...]]] = [(s, tree, s, ()) for s in tree.body]
        for node, parent, statement, scopes in pending:
            statement = node if isinstance(node, ast.stmt) else statement
            if isinstance(node, ast.Attribute):
                self.attributes[node.attr].append(Use(name, node, parent, statement, scopes))
            elif isinstance(node, (ast.Name, ast.alias)):
                bound = node.id if isinstance(node, ast.Name) else node.asname or node.name.partition(".")[0]
                if not (isinstance(parent, ast.AnnAssign) and parent.value is None):
                    self.variables[bound].append(Use(name, node, parent, statement, scopes))
            if isinstance(node, Function):
                self._functions[min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))].append(node)
            inner = (*scopes, node) if isinstance(node, Scope) else scopes
            pending += ((child, node, statement, inner) for child in ast.iter_child_nodes(node))

    def definition_of(self, code: types.CodeType) -> Function | None:
        """None if it is one of several lambdas on a line, or if the file has changed."""
        found = [
            each
            for each in self._functions.get(code.co_firstlineno, ())
            if getattr(each, "name", "<lambda>") == code.co_name
        ]
        return found[0] if len(found) == 1 else None


_parsed = functools.lru_cache(maxsize=64)(File)


def parsed(file: str) -> File:
    return _parsed(file, "".join(lines_of(file)))


def mentioning(name: str, files: Iterable[str]) -> Iterator[File]:
    """Only these are parsed: a notebook can have thousands of cells."""
    word = name.strip("_").rpartition("__")[2]  # A private name is written without its class.
    return (_parsed(file, text) for file in files if word in (text := "".join(lines_of(file))))


def names_in(node: ast.AST) -> Iterator[str]:
    return (each.id for each in ast.walk(node) if isinstance(each, ast.Name))
