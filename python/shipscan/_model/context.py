"""All that a library's rule can see of the walk."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from shipscan._model import advice, faults
from shipscan._model.expansion import Failure, Refusal
from shipscan._model.kinds import Kinds
from shipscan._model.names import Namer
from shipscan._model.signals import pass_on
from shipscan._model.table import table
from shipscan._receiver import Receiver
from shipscan._walker import Problem

if TYPE_CHECKING:
    from shipscan._model.serializer import Serializer


class Context:
    serializer: Serializer
    """Not set if the receiver is forked, where only `conclusion` is asked."""
    protocol: int
    reducers: Mapping[type, Any]
    """The pickler's table."""

    def __init__(self, kinds: Kinds, receiver: Receiver) -> None:
        self.receiver = receiver
        self.kinds, self.ownership, self.kind_of = kinds, kinds.ownership, kinds.of
        self.namer = Namer(kinds)
        self.seen: dict[object, Any] = {}
        """For rules to remember things in, until the walk ends."""
        self.key_names: dict[int, str] = {}
        """Names for dict keys that are not strings, by id."""
        self.unverifiable: dict[int, object] = {}
        """Objects that cannot be dumped or loaded on trial without harm, by id."""
        self.blame: tuple[object, Problem] | None = None
        """Set by a conclusion whose problem belongs to one member. The walk is then repeated, to place it there."""

    @staticmethod
    def real(function: Callable[..., Any], *arguments: object) -> Any:
        """Calls code that a real dump calls too. Any other exception in a rule is shipscan's fault, not the user's."""
        try:
            return function(*arguments)
        except BaseException as error:
            pass_on(error)
            if type(error) in (Failure, Refusal):
                raise
            raise Refusal(error) from None

    def reduce(self, obj: Any) -> Any:
        """The object's own reduction."""
        return self.real(lambda: obj.__reduce_ex__(self.protocol))

    def conclusions(self, root: object) -> list[Problem]:
        problems: list[Problem] = []
        for conclude in table().conclusions:
            try:
                problems += conclude(root, self)
            except Exception as error:
                pass_on(error)
                problems.append(advice.for_own_fault(faults.summary_of_own(error)))
        return problems
