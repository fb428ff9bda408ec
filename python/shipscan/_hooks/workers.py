"""The worker's side of the comparison: when it looks."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from typing import Any

from shipscan._compare.board import Board
from shipscan._compare.findings import Advice
from shipscan._compare.survey import Survey
from shipscan._compare.worker import Comparison, History, Terms
from shipscan._hooks import crews
from shipscan._model import faults
from shipscan._model.call import Call


def is_due(count: int) -> bool:
    return count <= 4 or count & (count - 1) == 0


class Worker:
    def __init__(self, ticket: list[Any], history: History | None = None) -> None:
        """`history` is shared by several in one process."""
        board, self._destination, advice, terms = crews.Ticket(*ticket)
        self.board, self._advice, self.terms = Board(tuple(board[0]), *board[1:]), Advice(*advice), Terms(*terms)
        self._history = history or History()
        self._comparison: Comparison | None = None
        self._begun = self._done = 0

    def note_run(self, call: Call) -> None:
        """Code that runs here, such as an initializer."""
        with faults.contained(crews.WHAT):
            self._surveyed(call)

    def _surveyed(self, call: Call) -> Survey:
        survey = crews.survey_of(call, self.terms.copies_all)
        self._history.run.update(survey.functions)
        return survey

    def _say(self, comparison: Comparison, findings: Any) -> None:
        survey = comparison.survey
        posts = [each for each in comparison.posts if each.name == survey.call.name] or comparison.posts
        site = next((each.site for each in reversed(posts) if each.site), None)  # A pool's own thread has none.
        crews.say(findings, survey, self.board, self._destination, site, self.terms.started_by, self._history.run)

    def begin(
        self, call: Callable[[], Call], occasion: str = "", draws_alike: Callable[[Survey], bool] | None = None
    ) -> None:
        """Before the first item of `call`."""
        self._comparison, self._begun, self._done = None, self._begun + 1, 0
        with faults.contained(crews.WHAT):
            if not crews.is_on() or not ((survey := self._surveyed(call())).functions or self.terms.copies_all):
                return
            terms = self.terms._replace(draws_alike=True) if draws_alike and draws_alike(survey) else self.terms
            comparison = Comparison(survey, self.board, terms, self._advice, occasion or f"{os.getpid()} {self._begun}")
            self._say(comparison, comparison.before(self._history))
            comparison.let_go()
            self._comparison = comparison if comparison.is_open() else None

    def is_watching(self) -> bool:
        return self._comparison is not None

    def has_weights(self) -> bool:
        return self._comparison is not None and self._comparison.has_weights()

    def item_done(self) -> None:
        if comparison := self._comparison:
            self._done += 1
            if is_due(self._done):
                with faults.contained(crews.WHAT):
                    self._say(comparison, comparison.after())

    def end(self) -> None:
        """After the last. It lets go of the job's objects."""
        if self._comparison:
            self._done = 0
            self.item_done()
            self._comparison = None

    @staticmethod
    def around(function: Callable[..., Any], afterwards: Callable[[], None]) -> Callable[..., Any]:
        @functools.wraps(function)
        def watched(*args: Any, **kwargs: Any) -> Any:
            try:
                return function(*args, **kwargs)
            finally:
                afterwards()

        return watched


def tap(incoming: Any, on_item: Callable[[Any], None], outgoing: Any, on_result: Callable[[], None]) -> None:
    """On this process's own copies of a worker's queues. The look precedes the result, which may be the job's last."""
    get, put = incoming.get, outgoing.put

    def get_item(*args: Any, **kwargs: Any) -> Any:
        item = get(*args, **kwargs)
        on_item(item)
        return item

    def put_result(*args: Any, **kwargs: Any) -> Any:
        on_result()
        return put(*args, **kwargs)

    incoming.get, outgoing.put = get_item, put_result
