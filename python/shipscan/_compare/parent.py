"""The parent's half: what it tells its workers, and what it can see by itself."""

from __future__ import annotations

import functools
import time
import types
import weakref
from collections.abc import Callable, Iterator
from typing import Any

from shipscan._compare.board import Board
from shipscan._compare.changes import Changes, differing
from shipscan._compare.digests import container_of, digest
from shipscan._compare.findings import Found
from shipscan._compare.footprint import copied_bytes
from shipscan._compare.survey import Survey
from shipscan._model.signals import ignoring
from shipscan._walker import format_bytes

_MOST_KEPT = 64
_LEAST_COPIED = 16_000_000
_LEAST_COPIED_BY_ALL = 64_000_000


class Ledger:
    """What one group of workers has been sent."""

    def __init__(self, board: Board) -> None:
        self._board = board
        self._kept: list[Callable[[], object]] = []
        self._posted: dict[str, str] = {}

    def _number_of(self, value: object) -> tuple[int, bool]:
        """And whether that very object has been sent before."""
        for number, kept in enumerate(self._kept):
            if kept() is value:
                return number, True
        reference: Callable[[], object] = functools.partial(lambda held: held, value)  # NumPy's generators need that.
        with ignoring(TypeError):
            reference = weakref.ref(value)
        self._kept += [reference] * (len(self._kept) < _MOST_KEPT)
        return len(self._kept) - 1, False

    def post(self, survey: Survey, site: object, to_several: bool, serial: int | None, is_forked: bool = False) -> None:
        """`serial` is for workers that get it as they start. Running ones are told only what is new."""
        digests = {} if is_forked else digests_of(survey, only_module_level=True)
        generators = (each for each in survey.with_role("generator") if not each.is_standing)
        copied = [digest(each.read()) for each in generators if self._number_of(each.value)[1] or to_several]
        private = {}
        for spot in survey.with_role("weights") if serial is not None else ():
            weights = spot.read()
            if weights and (not weights.is_shared or any(each() is spot.value for each in self._kept)):
                private[digest(spot.key)] = self._number_of(spot.value)[0]
        news = {**digests, survey.call.name: digest((site, copied))}
        if serial is not None or not news.items() <= self._posted.items():
            self._posted |= news
            self._board.post("sent", serial, time.monotonic(), survey.call.name, site, digests, copied, private)


def digests_of(survey: Survey, only_module_level: bool = False) -> dict[str, str]:
    return {key: found for key, (_, found) in survey.digests(only_module_level).items()}


def changed_since(before: dict[str, str], survey: Survey, also_run: list[types.CodeType]) -> Iterator[Found]:
    """For workers that got their copy when `before` was taken."""
    now = survey.digests(only_module_level=False) if survey.is_complete() else {}
    for spot in differing(now, before):
        changes = Changes(spot, [*survey.functions, *also_run], survey.kinds)
        change = changes.in_parent(after_start=True)
        may_be_a_cache = spot.is_foreign or container_of(spot.value) is not None
        if not changes.by_worker and (change or not may_be_a_cache):
            fix = "set persistent_workers=False, or keep it in a multiprocessing.Value and change that in place"
            yield Found(spot, "stale-copy", "", fix, "changed in the parent since the workers started", change)


def copied_by_reading(survey: Survey, copies: int) -> Iterator[Found]:
    """`copies` is how many forked workers will come to touch all of the data."""
    containers: dict[int, Any] = {id(each.value): each for each in survey.spots[::-1] if container_of(each.value)}
    sizes = {spot: copied_bytes(spot.value, survey.kinds) for spot in containers.values()}
    large = [spot for spot, size in sizes.items() if size >= max(_LEAST_COPIED, _LEAST_COPIED_BY_ALL / copies)]
    for spot in sorted(large, key=sizes.__getitem__)[-1:]:
        size = sizes[spot]
        evidence = f"about {format_bytes(size * copies)}" + f", {format_bytes(size)} in each of {copies} workers" * (
            copies > 1
        )
        fix = "keep it in NumPy arrays, tensors or an Arrow table, which hold no Python objects"
        yield Found(spot, "copy-on-read", "", fix, evidence)
