"""The table of rules, by the names that source uses."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from shipscan._model import plugins
from shipscan._model.classes import full_name
from shipscan._model.rules import Handle
from shipscan._model.table import registered, table


def _spellings(name: str) -> Iterator[str]:
    """A class is usually offered by the packages above its module too."""
    *module, last = name.split(".")
    return (".".join((*module[:length], last)) for length in range(1, len(module) + 1))


def _names(lists: Iterable[str]) -> set[str]:
    return {name for each in lists for name in each.split()}


class Knowledge:
    def __init__(self, modelled: Iterable[str]) -> None:
        """`modelled` are further names whose calls are understood."""
        plugins.load()
        rules = table()
        rows = [library.in_source for library in rules.libraries]
        self.serializers = rules.serializers
        self.handles: dict[str, Handle] = {}
        for name, handle in rules.handles.items():
            self.handles |= dict.fromkeys((*_spellings(name), *handle.made_by.split()), handle)
        for named, handle in registered.values():
            name = named if isinstance(named, str) else full_name(named)  # type: ignore[arg-type]
            self.handles |= dict.fromkeys(_spellings(name), handle)
        self.ships = {name: each for row in rows for each in row.ships for name in each.calls.split()}
        self.aliases = {name: to for row in rows for names, to in row.aliases.items() for name in names.split()}
        self.keepers = _names(row.keepers for row in rows).union(*map(_spellings, rules.seen_through))
        self.chained = _names(row.chained for row in rows)
        self.stored_apart = _names(row.stored_apart for row in rows)
        self.shipped_bases = {
            name: to for row in rows for names, to in row.shipped_bases.items() for name in names.split()
        }
        self.plain_bases = _names(row.plain_bases for row in rows) | self.shipped_bases.keys()
        listed = (self.handles, self.ships, self.aliases, self.keepers, self.chained, self.plain_bases, modelled)
        self.known: set[str] = set()
        """Every name in the table, and every start of one."""
        for name in self.stored_apart.union(self.aliases.values(), *listed):
            while name and name not in self.known:
                self.known.add(name)
                name = name.rpartition(".")[0]

    def member(self, owner: str, attribute: str) -> str:
        name = f"{owner}.{attribute}"
        if name in self.known:
            return self.aliases.get(name, name)
        return self.aliases.get(f"{owner}.*", name)

    def triggers(self) -> dict[str, set[str]]:
        """The words by which a file can reach a ship point or derive from a shipped class, for each package."""
        wanted = {*self.ships, *self.shipped_bases}
        wanted |= {name.rpartition(".")[0] for name in self.ships if not name.rpartition(".")[2].isalpha()}
        spellings = [(name, name) for name in wanted] + [each for each in self.aliases.items() if each[1] in wanted]
        found: dict[str, set[str]] = {}
        for name, _ in spellings:
            if (word := name.rpartition(".")[2]).isidentifier() and not word.startswith("__"):
                found.setdefault(name.partition(".")[0], set()).add(word)
        return found
