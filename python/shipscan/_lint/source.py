"""One file of source."""

from __future__ import annotations

import ast
import io
import os
import re
import tokenize
from functools import cached_property
from typing import Any, NamedTuple

from shipscan._lint import notebooks, syntax
from shipscan._model.classes import printable

_ONLY_WORDS = bytes(each if chr(each).isalnum() or each == ord("_") or each > 127 else ord(" ") for each in range(256))
_TESTS = re.compile(r"(^|/)(tests?/|test_[^/]*$|[^/]*_test\.py$|conftest\.py$)")
_EXAMPLES = re.compile(r"(^|/)(examples?|demos?|docs?|tutorials?|benchmarks?)/|\.ipynb$")


def words_in(data: bytes) -> set[bytes]:
    return set(data.translate(_ONLY_WORDS).split())


class Source:
    def __init__(self, path: str, parsed: list[Source]) -> None:
        """It adds itself to `parsed` whenever it makes its tree."""
        self.path, self._parsed = path, parsed
        self.is_notebook = path.endswith(".ipynb")
        self.problem = ""
        """Why it cannot be read."""
        self.was_parsed = False
        self._places: list[int] = []

    @cached_property
    def data(self) -> bytes:
        try:
            with open(self.path, "rb") as file:
                data = file.read()
            if self.is_notebook:
                data, self._places = notebooks.program_of(data)
        except (OSError, ValueError, RecursionError) as error:
            self.problem = f"{self.shown}: cannot be read: {getattr(error, 'strerror', None) or error}"
            return b""
        return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")

    @cached_property
    def tree(self) -> ast.Module:
        """Empty if it does not parse."""
        self.was_parsed = True
        self._parsed.append(self)
        try:
            return ast.parse(self.data)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            line = getattr(error, "lineno", None)
            place = f"{self.shown}:{self.line_in_file(line)}" if line else self.shown
            self.problem = f"{place}: does not parse: {getattr(error, 'msg', None) or error}"
            return ast.Module([], [])

    @cached_property
    def lines(self) -> list[str]:
        """Python lets bad bytes pass in a comment, which `tokenize` does not."""
        encoding, _ = tokenize.detect_encoding(io.BytesIO(self.data.decode(errors="replace").encode()).readline)
        return self.data.decode(encoding, "replace").split("\n")

    @cached_property
    def words(self) -> set[bytes]:
        return words_in(self.data)

    @cached_property
    def shown(self) -> str:
        return printable(self.path.removeprefix(os.path.join(os.getcwd(), "")))

    @cached_property
    def is_test(self) -> bool:
        return bool(_TESTS.search(self.shown))

    @cached_property
    def is_sample(self) -> bool:
        """It shows only one of the ways in which the project's other code is used."""
        return self.is_test or bool(_EXAMPLES.search(self.shown))

    def has(self, words: str) -> bool:
        return not self.words.isdisjoint(words.encode().split())

    def text_of(self, node: ast.expr) -> str:
        lines = self.lines[node.lineno - 1 : node.end_lineno]
        if len(lines) != 1:
            return " ".join(line.strip() for line in lines)
        return lines[0].encode()[node.col_offset : node.end_col_offset].decode(errors="replace")

    def is_generator(self, function: Any) -> bool:
        may_be = b"yield" in self.words and "yield" in "".join(self.lines[function.lineno - 1 : function.end_lineno])
        return may_be and syntax.is_generator(function)

    def line_in_file(self, line: int) -> int:
        return self._places[min(line, len(self._places)) - 1] if self._places else line

    def release(self) -> None:
        """Frees what can be read again."""
        for name in ("data", "tree", "lines", "words"):
            vars(self).pop(name, None)


class Site(NamedTuple):
    source: Source
    node: Any

    def __str__(self) -> str:
        return f"{self.source.shown}:{self.source.line_in_file(self.node.lineno)}"
