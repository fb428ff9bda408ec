"""The worker's half: it compares itself with its parent before it runs an item, and with its siblings afterwards."""

from __future__ import annotations

import os
import threading
import types
from collections.abc import Iterator
from typing import Any, NamedTuple

from shipscan._compare.board import Board
from shipscan._compare.changes import Changes, differing
from shipscan._compare.digests import digest
from shipscan._compare.findings import Advice, Found
from shipscan._compare.offsets import Offset
from shipscan._compare.spot import Spot
from shipscan._compare.survey import Survey

# Code with one of these decides by itself what is drawn.
_SEEDING = {"init_process_group", "manual_seed", "seed", "seed_everything", "set_seed", "set_state", "setstate"}
_READING = ("load", "read", "readinto", "readline", "readlines")
_KNOWS_ITS_PLACE = ("current_process", "get_worker_info", "getpid")


class Terms(NamedTuple):
    """What a worker is told as it starts."""

    serial: int | None = None
    """Of the parent's post for it, unless its tasks come later."""
    started_by: str = "spawn"
    forked_at: float | None = None
    draws_alike: bool = False
    """Equal draws are what is wanted, as when ranks build one model."""
    copies_all: bool = False
    """Whatever generator it has, its siblings have one of the same origin."""
    repeats_epochs: bool = False
    """It goes through its data in order, as to validate, so drawing as in the last epoch may be wanted."""


class Post(NamedTuple):
    serial: int | None
    time: float
    name: str
    site: Any
    digests: dict[str, str]
    copied: list[str]
    private: dict[str, int]


class History:
    """Of one worker process. What it has changed by itself is not the parent's to decide."""

    def __init__(self) -> None:
        self.run: set[types.CodeType] = set()
        """The user's code that it has run, or is about to."""
        self.first_seen: dict[str, str] = {}


class Comparison:
    """Of one survey, from before an item runs until nothing is left to watch."""

    def __init__(self, survey: Survey, board: Board, terms: Terms, advice: Advice, occasion: str) -> None:
        """Draws are repeats only if their `occasion` differs."""
        self.survey, self._board, self._terms, self._advice, self._occasion = survey, board, terms, advice, occasion
        posts = [Post(*row) for row in board.rows("sent")]
        self.posts = [each for each in posts if each.serial == terms.serial]
        is_seeded = terms.draws_alike or not _SEEDING.isdisjoint(survey.names)
        generators = [] if is_seeded else survey.with_role("generator")
        # A library's pipeline draws even to decide on a step that it always takes, as all do in validation.
        generators = [each for each in generators if not (terms.repeats_epochs and each.is_foreign)]
        self._generators = [(each, digest(each.read())) for each in generators]
        takes_turns = terms.forked_at is None or bool(survey.with_role("guard"))
        files = [] if takes_turns else [Offset(each) for each in survey.with_role("file") if not self._is_chosen(each)]
        self._files = [each for each in files if each.start is not None and self._is_read(each)]
        private = {key: number for post in self.posts for key, number in post.private.items()}
        weights = ((each, each.read()) for each in survey.with_role("weights") if digest(each.key) in private)
        self._weights = [(spot, private[digest(spot.key)], now.steps) for spot, now in weights if now and now.is_shared]

    def has_weights(self) -> bool:
        return bool(self._weights)

    def is_open(self) -> bool:
        return bool(self._generators or self._files or self._weights)

    def let_go(self) -> None:
        """The job may count on an object's end, as to close a pipe."""
        spots = [each[0] for each in self._generators] + [each[0] for each in self._weights]
        for spot in (*spots, *(each.spot for each in self._files)):
            spot.let_go()
        self.survey.let_go()

    def before(self, history: History) -> Iterator[Found]:
        yield from self._held_locks(history)
        yield from self._differences(history)

    def _held_locks(self, history: History) -> Iterator[Found]:
        is_alone = self._terms.forked_at is not None and threading.active_count() == 1
        for spot in self.survey.with_role("lock") if is_alone else ():
            is_a_waiters = spot.is_foreign and not spot.name
            if spot.read() and not is_a_waiters and not Changes(spot, history.run, self.survey.kinds).by_worker:
                fix = "make a new one in the child, with os.register_at_fork(after_in_child=...), or spawn"
                yield Found(spot, "fork-held-lock", "", fix, "held as the child starts")

    def _differences(self, history: History) -> Iterator[Found]:
        forked_at, survey = self._terms.forked_at, self.survey
        later = [each for each in self.posts if forked_at is None or each.time > forked_at]
        theirs = {key: found for post in later for key, found in post.digests.items()}
        if not survey.is_complete() or (not theirs and self._terms.serial is not None):
            return
        ours = survey.digests(only_module_level=True).items()
        unchanged = {key: each for key, each in ours if history.first_seen.setdefault(key, each[1]) == each[1]}
        for spot in differing(unchanged, theirs):
            changes = Changes(spot, history.run, survey.kinds)
            if changes.by_worker or not (change := changes.in_parent(after_start=forked_at is not None)):
                continue
            if forked_at is not None:
                fix = "pass the value as an argument, or change it before the workers start"
                yield Found(spot, "stale-copy", "", fix, "changed in the parent since the fork", change)
            else:
                what, fix = spot.key if spot.is_standing else "this", self._advice.for_global
                message = f"the worker has {what} as importing leaves it, not as the parent has set it"
                yield Found(spot, "global-changed", message, fix, "differs in the worker", change)

    def after(self) -> Iterator[Found]:
        yield from self._draws()
        yield from self._reads()
        yield from self._steps()

    def _draws(self) -> Iterator[Found]:
        for spot, start in list(self._generators):
            if (end := digest(spot.read())) == start:
                continue
            self._generators.remove((spot, start))
            self._board.post("drew", start, self._occasion, end)
            others = [each for occasion, each in self._board.rows("drew", start) if occasion != self._occasion]
            is_copy = self._terms.copies_all or spot.is_module_level
            is_copy = is_copy or any(start in Post(*row).copied for row in self._board.rows("sent"))
            # A library may seed it anew for each item, and then the ends differ.
            if others and is_copy and (end in others or not spot.is_foreign):
                message = f"{spot.key} gives the same random numbers again" if spot.is_standing else ""
                fix = self._advice.for_librarys_generator if spot.is_standing else self._advice.for_generator
                yield Found(spot, "repeated-draws", message, fix, "two copies have drawn from the same state")

    def _reads(self) -> Iterator[Found]:
        for offset in list(self._files):
            if (has_moved := offset.has_moved()) is None:
                continue
            file = self._terms.serial if self._terms.copies_all else None, offset.descriptor, offset.inode
            self._board.post("read", *file, os.getpid(), has_moved)
            if has_moved:
                self._files.remove(offset)
            readers = self._board.rows("read", *file)
            if len({process for process, _ in readers}) > 1 and any(each for _, each in readers):
                yield Found(offset.spot, "shared-offset", "", self._advice.for_file, "its offset is the parent's too")

    def _is_read(self, offset: Offset) -> bool:
        """Unlike a log, which may have been opened for both."""
        return offset.spot.is_foreign or not offset.is_writable() or not self.survey.names.isdisjoint(_READING)

    def _is_chosen(self, spot: Spot) -> bool:
        """As one of several, from which each worker may take its own."""
        is_element = any(type(each.way) is tuple for each in spot.chain())
        return is_element and not self.survey.names.isdisjoint(_KNOWS_ITS_PLACE)

    def _steps(self) -> Iterator[Found]:
        for spot, number, steps in list(self._weights):
            if (now := spot.read()) and now.is_shared and now.has_gradient and now.steps != steps:
                self._weights = [each for each in self._weights if spot not in each[0].chain()]
                self._board.post("stepped", number, os.getpid())
                if len({process for (process,) in self._board.rows("stepped", number)}) > 1:
                    fix = "train a copy.deepcopy() of it in each process; to share it, call share_memory() first"
                    yield Found(
                        spot, "shared-weights", "", fix, "starting them moved it there, and two have stepped it"
                    )
                return
