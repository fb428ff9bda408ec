"""Finds the entries of a project by their words, follows them, and goes on to their callers.

Only a file that may lead to a ship point is walked, so most are merely parsed.
"""

from __future__ import annotations

import gc
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from shipscan._lint import calls, entries, expressions, ship_points, statements
from shipscan._lint.builtins import MODELS
from shipscan._lint.entries import Entry
from shipscan._lint.findings import Outcome
from shipscan._lint.knowledge import Knowledge
from shipscan._lint.modules import Modules
from shipscan._lint.run import Key, Run, Steps
from shipscan._lint.source import Source, words_in
from shipscan._model import faults

_LEVELS = 5
"""Of callers and subclasses."""
_MOST_FILES_PER_NAME = 200
_MOST_HELD_BYTES = 12_000_000
"""Of source whose syntax trees are kept. A tree takes about 35 times as much."""
_STEPS = Steps(statements.execute, expressions.evaluate, calls.call, ship_points.ship)


def _lines_using(source: Source, words: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    """Where one of them is called or is a base class, under its own name or an alias."""
    data = source.data
    names = b"|".join(words)
    names = b"|".join([names, *re.findall(rb"(?:%s) as (\w+)" % names, data)])
    line, counted = 1, 0
    for match in re.finditer(rb"(%s)\b" % names, data):
        start = data.rfind(b"\n", 0, match.start()) + 1
        before, after = data[start : match.start()], data[match.end() : match.end() + 2]
        is_base = before.lstrip().startswith(b"class ") or (before.isspace() and after == b",\n")
        is_use = (after.startswith(b"(") and not before.endswith(b"def ")) or is_base or b"partial(" in before
        if is_use and not re.search(rb"\w$|#|>>>|^class $", before):
            line, counted = line + data.count(b"\n", counted, start), start
            yield line, match[1]


class Search:
    def __init__(self, paths: Sequence[str], tops: Sequence[str], start_method: str) -> None:
        self._knowledge = Knowledge(MODELS)
        self._modules = Modules(self._knowledge, tops)
        self._run = Run(_STEPS, self._knowledge, self._modules, start_method)
        self.sources = [self._modules.source_at(path) for path in paths]
        self._files_with: dict[bytes, list[Source]] = defaultdict(list)
        self._functions: dict[Entry, set[Key]] = defaultdict(set)
        self.outcomes: dict[Entry, Outcome] = {}
        self.failures: list[str] = []
        """The entries that could not be followed."""

    def _index(self) -> dict[Source, set[bytes]]:
        """Gives the files that name a ship point, with its words."""
        triggers = {
            package.encode(): {word.encode() for word in words} for package, words in self._knowledge.triggers().items()
        }
        found = {}
        for source in self.sources:
            words = words_in(source.data)
            for word in words:
                self._files_with[word].append(source)
            if used := {word for package in words & triggers.keys() for word in triggers[package] & words}:
                found[source] = used
            source.release()
        self._run.choosers = [each for each in self._files_with.get(b"set_start_method", ()) if not each.is_test]
        return found

    def _users_of(self, entry: Entry) -> list[Source]:
        """The files that have its name, and that of its module or of a package above it."""
        users = self._files_with.get(entry.name.encode(), [])
        if len(users) > _MOST_FILES_PER_NAME:
            module = self._modules.of(entry.source).name.rpartition(".")[2].encode()
            naming = self._files_with.get(module, [])
            users = [entry.source, *(set(users).intersection(naming) if len(naming) <= _MOST_FILES_PER_NAME else ())]
        return [each for each in users if each is entry.source or not each.is_test]

    def _entries_in(self, source: Source, words: set[bytes], wanted: dict[bytes, list[Entry]]) -> list[Entry]:
        """Those that have something new to follow. `wanted` is what the words must stand for, if not a library's."""
        found: dict[Entry, None] = {}
        for line, word in _lines_using(source, sorted(words)):
            if not (located := entries.entry_at(source, line)):
                continue
            entry, functions = located
            if wanted and wanted.get(word) == [entry]:
                continue
            if entry not in self.outcomes or not self._functions[entry].issuperset(functions) or not functions:
                found[entry] = None
            self._functions[entry].update(functions)
            self._run.leading.update(functions)
        return list(found)

    def _follow(self, entry: Entry) -> Outcome:
        try:
            outcome = entries.follow(self._run, entry)
        except Exception as error:
            outcome = Outcome()
            cause = "it is nested too deeply" if isinstance(error, RecursionError) else faults.summary_of_own(error)
            self.failures.append(f"{entry.source.shown}:{entry.line or 1}: shipscan could not follow this: {cause}")
        self.outcomes[entry] = outcome
        return outcome

    def _make_room(self) -> None:
        if sum(map(len, (each.data for each in self._modules.parsed))) > _MOST_HELD_BYTES:
            self._modules.release()
            gc.collect()

    def run(self) -> None:
        waiting, wanted = self._index(), dict[bytes, list[Entry]]()
        climbed: set[Entry] = set()
        scripts: dict[Entry, None] = {}
        for _ in range(_LEVELS):
            callers: dict[Source, set[bytes]] = defaultdict(set)
            names: dict[bytes, list[Entry]] = defaultdict(list)
            for source in sorted(waiting, key=lambda each: each.path):
                self._make_room()
                for entry in self._entries_in(source, waiting[source], wanted):
                    if not entry.name:  # Nothing calls a script, so it waits until all ways to ship points are known.
                        scripts[entry] = None
                        continue
                    outcome = self._follow(entry)
                    if (outcome.leads_on or outcome.is_base) and entry not in climbed:
                        climbed.add(entry)
                        names[entry.name.encode()].append(entry)
                        for user in self._users_of(entry):
                            callers[user].add(entry.name.encode())
            waiting, wanted = callers, names
        for entry in sorted(scripts, key=lambda each: each.source.path):
            self._make_room()
            self._follow(entry)
        self._modules.release()
        for source in self.sources:
            if not source.was_parsed:
                source.tree  # noqa: B018
                source.release()

    def callers(self) -> dict[Entry, list[Entry]]:
        """For each entry, the others that have called one of its functions."""
        owners = {key: entry for entry, keys in self._functions.items() for key in keys}
        found: dict[Entry, list[Entry]] = defaultdict(list)
        for caller, outcome in self.outcomes.items():
            for entry in {owners[key] for key in outcome.followed if key in owners} - {caller}:
                if entry.source.is_sample or not caller.source.is_sample:
                    found[entry].append(caller)
        return found
