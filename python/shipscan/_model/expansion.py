"""What the serializer does with one object, as the C++ walker reads it."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any

from shipscan._walker import Blob, Edge, Problem

# As in expansion.hpp. PAIRS takes a list of 2-tuples, or an OrderedDict that is in the order of its dict. For a rule
# that leaves temporary objects out, SKIP memoizes that many, and DATA writes a `bytes` of that size. PREPAID makes the
# next meeting with an object free, since it has been saved ahead of its turn.
SAVE, MEMOIZE, STATE, ITEMS, PAIRS, SKIP, DATA, PREPAID = range(8)


class Expansion:
    opcodes = 0
    """The bytes that are written between the steps."""
    sealed = False
    """Whether values without a name are internals, so that a problem in one is the object's."""
    plain = False
    """Whether every other instance of the class is saved as the class and a `__dict__`."""
    form: object = None
    """A `Form`, if the walker need not ask about other instances whose reduction is like this one's."""
    likeness: Callable[[Any], Hashable] | None = None
    """Set by a substitute that has only called the object's reducer. It gives a key, and promises that the library's
    rules treat all instances of this class alike whose keys are equal. It must run no code of the user's."""
    only_attributes = False
    """Whether this one is saved as its class and a dict, whose keys are all the names that it needs."""
    detail = ""
    failure: Problem | None = None
    """Set if the object cannot be saved at all."""

    def __init__(self) -> None:
        self.steps: list[tuple[int, Any]] = []
        self.names: dict[int, Edge | None] = {}
        """The user's names for values in the steps, by id. None marks a value that stands for the object itself."""
        self.problems: list[Problem] = []

    def state(self) -> dict[str, Any]:
        """The attributes that the reducer really saves."""
        return next((operand for op, operand in self.steps if op == STATE and type(operand) is dict), {})

    def blob(self, size: int, content: object, protocol: int) -> Blob:
        """Stands for a copy of `content`, which is None if it cannot be read in place."""
        if content is None and protocol < 3:
            fix = "use protocol 3 or later, which writes bytes as they are"
            self.problems.append(Problem("estimated-size", help=fix))
        return Blob(size, content)

    def bring_forward(self, part: object, edge: Edge) -> None:
        """Names a part that lies deep inside the state, and that is sure to be saved with it."""
        if part is not None and type(part) is not str and id(part) not in self.names:
            self.names[id(part)] = edge
            position = next(i for i, (op, _) in enumerate(self.steps) if op == STATE)
            self.steps[position:position] = [(SAVE, part), (PREPAID, part)]


class Failure(Exception):
    """An object's failure that is already understood. `sign` is a pattern for the real "ErrorClass: text"."""

    def __init__(self, code: str, message: str = "", help: str = "", *, sign: str) -> None:
        super().__init__(message)
        self.sign = sign
        self.problem = Problem(code, message, help)


class Refusal(Exception):
    """The serializer's or the object's own code has raised `error`, so a real dump fails too."""

    def __init__(self, error: BaseException) -> None:
        super().__init__()
        self.error = error
