"""Puts a problem at the path of an attribute that the walker does not ask about: a number, or one left behind."""

from __future__ import annotations

from shipscan._model.classes import printable
from shipscan._model.context import Context
from shipscan._model.expansion import SAVE, Expansion
from shipscan._walker import Edge, Label, Problem


class Remark:
    """A step of no bytes, which stands for `value`. There is a subclass for each type that paths show."""

    shown: type

    def __init__(self, value: object, problem: Problem) -> None:
        self.value, self.problem = value, problem


def remark(
    expansion: Expansion, context: Context, owner: Label | None, name: str, value: object, problem: Problem
) -> None:
    # The walker keeps only pointers to the class and the edge. It counts a value once if the edges to it differ.
    if (key := (Remark, id(type(value)))) not in context.seen:
        context.seen[key] = type("Remark", (Remark,), {"shown": type(value)})
    step = context.seen[key](value, problem)
    expansion.names[id(step)] = context.seen.setdefault((Remark, id(owner), name), Edge(printable(name), owner))
    expansion.steps.append((SAVE, step))
    expansion.plain = False


def is_remarked_on(expansion: Expansion, value: object) -> bool:
    return any(issubclass(type(step), Remark) and step.value is value for _, step in expansion.steps)
