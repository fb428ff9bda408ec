"""Picks the findings that stand, and writes them in the usual JSON."""

from __future__ import annotations

import functools
import json
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

from shipscan._lint.entries import Entry
from shipscan._lint.findings import Fault, Place, ShipPoint
from shipscan._lint.search import Search
from shipscan._lint.settings import Settings
from shipscan._model.classes import printable
from shipscan._model.options import options_of
from shipscan._model.source import masked
from shipscan._walker import Label, Problem, record

_IGNORE = re.compile(r"#\s*shipscan:\s*ignore(?:\s*\[([^]]*)]|\s*(?:#|$))")
_MOST_POINTS = 3
_SPAWNED_BY_DEFAULT = "Python does not fork by default on macOS and Windows, nor on Linux from 3.14"


def _standing(search: Search) -> Iterator[tuple[Fault, ShipPoint, bool]]:
    """An entry starts from unknown arguments, so where the project calls it, those calls decide."""
    callers, outcomes = search.callers(), search.outcomes

    def stands(entry: Entry, fault: Fault, point: ShipPoint, way: frozenset[Entry]) -> bool:
        others = [each for each in callers.get(entry, ()) if each not in way]
        return not others or any(
            confirms(each, fault, point) and stands(each, fault, point, way | {each}) for each in others
        )

    def confirms(entry: Entry, fault: Fault, point: ShipPoint) -> bool:
        outcome = outcomes[entry]
        is_found = any(each.key == fault.key for each, _ in outcome.faults)
        return is_found or (not outcome.is_whole and any(each[:4] == point[:4] for each in outcome.points))

    seen = {
        key
        for entry, outcome in outcomes.items()
        for key in outcome.classes
        if key[0].is_sample or not entry.source.is_sample
    }
    for entry, outcome in outcomes.items():
        yield from ((*each, False) for each in outcome.faults if stands(entry, *each, frozenset([entry])))
    for entry, outcome in outcomes.items():
        if entry.key not in seen:
            yield from ((*each, True) for each in outcome.supposed)


@functools.cache
def _defaults(code: str) -> dict[str, Any]:
    result = record(Label("", "", False, ""), [([], Problem(code))], options_of("", None, math.inf, (), (), False), "")
    return json.loads(result.to_json())["findings"][0]  # type: ignore[no-any-return]


def _how(point: ShipPoint) -> str:
    method = point.start_method and f"start method {point.start_method}"
    return ", ".join(filter(None, (point.serializer, method)))


def _notes(points: dict[ShipPoint, bool]) -> Iterator[str]:
    shown = {(str(point.place), point.destination): point for point in points}
    for point in list(shown.values())[:_MOST_POINTS]:
        if points[point]:
            yield f"{point.place.name} ({point.place}) is of a kind that its users give to {point.destination}"
        else:
            yield f"in what goes to {point.destination} at {point.place} ({_how(point)})"
    if len(shown) > _MOST_POINTS:
        yield f"and at {len(shown) - _MOST_POINTS} more"
    if all(point.is_default and point.start_method != "fork" for point in points):
        yield _SPAWNED_BY_DEFAULT


def _finding(fault: Fault, points: dict[ShipPoint, bool]) -> dict[str, Any]:
    place = fault.place
    own = {"severity": fault.severity, "message": fault.message, "help": fault.help}
    return {
        **_defaults(fault.code),
        **{key: value for key, value in own.items() if value},
        "path": printable(fault.path),
        "type": fault.type,
        "notes": [*fault.notes, *_notes(points)],
        "location": {
            "file": place.source.shown,
            "line": place.source.line_in_file(place.line),
            "column": 0 if place.source.is_notebook else place.column,
            "name": place.name,
            "remark": place.remark,
            "source": masked(place.text.rstrip()),
        },
    }


def _is_ignored(code: str, place: Place) -> bool:
    comment = _IGNORE.search(place.text)
    return bool(comment and (comment[1] is None or code in comment[1].replace(",", " ").split()))


def _row(name: str, kind: str, detail: str, children: Sequence[object] = ()) -> dict[str, Any]:
    named = {"name": printable(name), "type": kind, "detail": detail, "kind": "named"}
    return {**named, "bytes": 0, "count": 1, "also_held_by": [], "children": children}


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def report_of(search: Search, settings: Settings, title: str) -> dict[str, Any]:
    merged: dict[object, tuple[Fault, dict[ShipPoint, bool]]] = {}
    for fault, point, is_supposed in _standing(search):
        points = merged.setdefault(fault.key, (fault, {}))[1]
        if not is_supposed or not points:
            points[point] = is_supposed
    findings: tuple[list[Any], list[Any]] = ([], [])
    for fault, points in sorted(merged.values(), key=lambda each: (each[0].place.source.path, *each[0].key[1:])):
        if not settings.excludes(fault.place.source.path):
            is_ignored = _is_ignored(fault.code, fault.place) or all(
                _is_ignored(fault.code, each.place) for each in points
            )
            findings[is_ignored or fault.code in settings.silence].append(_finding(fault, points))
    reached = {str(point.place): point for outcome in search.outcomes.values() for point in outcome.points}
    ordered = sorted(reached.values(), key=lambda point: (point.place.source.path, point.place.line))
    rows = [_row(str(point.place), point.destination, _how(point)) for point in ordered]
    unread = sum(bool(source.problem) for source in search.sources)
    counts = [_count(len(search.sources) - unread, "file"), _count(len(rows), "ship point")]
    return {
        "schema": 1,
        "ok": all(each["severity"] != "error" for each in findings[False]),
        "subject": "source",
        "serializer": "",
        "total_bytes": 0,
        "findings": sorted(findings[False], key=lambda each: each["severity"]),
        "silenced": findings[True],
        "largest": [],
        "tree": _row(title, "", ", ".join(counts + [f"{_count(unread, 'file')} not read"] * bool(unread)), rows),
    }
