"""Finds the project's modules in the file system, as `import` would."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Iterator, Sequence

from shipscan._lint.knowledge import Knowledge
from shipscan._lint.source import Source
from shipscan._lint.values import UNKNOWN, Module, Outside, Value
from shipscan._model.installs import is_site_folder


class Modules:
    def __init__(self, knowledge: Knowledge, tops: Sequence[str]) -> None:
        """`tops` are the folders above which no import is looked for, apart from a package's own root."""
        self._knowledge, self._tops = knowledge, tuple(os.path.join(top, "") for top in tops)
        self.sources: dict[str, Source] = {}
        self.parsed: list[Source] = []
        """Those whose syntax trees are held."""
        self._modules: dict[str, Module] = {}
        self._listing = functools.cache(self._list)
        self._roots = functools.cache(self._roots_of)

    def source_at(self, path: str) -> Source:
        return self.sources.get(path) or self.sources.setdefault(path, Source(path, self.parsed))

    def release(self) -> None:
        self._modules.clear()
        while self.parsed:
            self.parsed.pop().release()

    @staticmethod
    def _list(folder: str) -> frozenset[str]:
        try:
            return frozenset(os.listdir(folder))
        except OSError:
            return frozenset()

    def _above_packages(self, folder: str) -> str:
        while "__init__.py" in self._listing(folder) and folder != os.path.dirname(folder):
            folder = os.path.dirname(folder)
        return folder

    def _roots_of(self, folder: str) -> list[str]:
        roots = [self._above_packages(folder)]
        while (above := os.path.dirname(roots[-1])) != roots[-1] and os.path.join(above, "").startswith(self._tops):
            roots.append(above)
        return [*roots, *(os.path.join(root, "src") for root in roots if "src" in self._listing(root))]

    def of(self, source: Source, is_main: bool = False) -> Module:
        """As it is when imported, or a new one for running it as the script."""
        if is_main or source.path not in self._modules:
            folder, file = os.path.split(source.path)
            stem = folder if file == "__init__.py" else os.path.splitext(source.path)[0]
            name = stem.removeprefix(os.path.join(self._above_packages(folder), "")).replace(os.sep, ".")
            module = Module(name, source, folder if file == "__init__.py" else "", is_main)
            if is_main:
                return module
            self._modules[source.path] = module
        return self._modules[source.path]

    def inside(self, folder: str, name: str) -> Module | None:
        names = self._listing(folder)
        path = os.path.join(folder, name)
        if name in names and "__init__.py" in self._listing(path):
            return self.of(self.source_at(os.path.join(path, "__init__.py")))
        if f"{name}.py" in names:
            return self.of(self.source_at(f"{path}.py"))
        return Module(name, None, path) if name in names and self._listing(path) else None

    def _candidates(self, name: str, importer: Source) -> Iterator[Module]:
        folder, is_known = os.path.dirname(importer.path), name in self._knowledge.known
        # A script inside a package imports its neighbours by their bare names.
        for root in self._roots(folder) if is_known else (*self._roots(folder), folder):
            found = self.inside(root, name)
            if found and found.source is not importer and not (is_known and is_site_folder(root)):
                yield found

    def top_level(self, name: str, importer: Source, first_member: str = "") -> Value:
        """A bare folder counts only if it has the member that is asked for, since it may well be data or logs."""
        if name not in sys.stdlib_module_names:
            for found in self._candidates(name, importer):
                if found.source or (first_member and self.inside(found.folder, first_member)):
                    return found
        return Outside(self._knowledge.aliases.get(name, name), is_module=True)

    def relative(self, level: int, importer: Source) -> Value:
        folder = importer.path
        for _ in range(level):
            folder = os.path.dirname(folder)
        return self.inside(*os.path.split(folder)) or UNKNOWN
