"""A notebook's code cells as one Python program."""

from __future__ import annotations

import ast
import json
import json.decoder
import json.scanner
import re
from typing import Any

_SHELL = "pip|conda|cd|ls|mkdir|rm|cp|mv|cat|run|env|time|load_ext|matplotlib"
_MAGIC = re.compile(rf"^(\s*)(?:(?:[\w, ]+=\s*)?[%!?].*|[\w.]+\?\??\s*|(?:{_SHELL}) +[^=].*)$")
_OTHER_LANGUAGE = re.compile(r"\s*%%(?!time|capture|prun)")


class _Text(str):
    line: int


def _load(text: str) -> Any:
    """Each string knows its line in the file."""
    line, counted = 1, 0

    def parse_string(document: str, start: int, strict: bool) -> tuple[str, int]:
        nonlocal line, counted
        value, end = json.decoder.scanstring(document, start, strict)  # type: ignore[attr-defined]
        line, counted = line + document.count("\n", counted, start), start
        placed = _Text(value)
        placed.line = line
        return placed, end

    decoder: Any = json.JSONDecoder()
    decoder.parse_string = parse_string
    decoder.scan_once = json.scanner.py_make_scanner(decoder)  # type: ignore[attr-defined]
    return decoder.decode(text)


def _without_magics(lines: list[str]) -> list[str]:
    """A line that starts with % may also continue an expression, so only one at which the parser stops is a magic."""
    indent = next((len(line) - len(line.lstrip()) for line in lines if line.strip()), 0)  # IPython allows it.
    lines = [line[indent:] if line[:indent].isspace() else line for line in lines]
    while True:
        try:
            ast.parse("\n".join(lines))
            return lines
        except SyntaxError as error:
            reached = range(min(error.lineno or 0, len(lines)) - 1, -1, -1)  # It may have read on past the magic.
            index = next((each for each in reached if _MAGIC.match(lines[each])), None)
        if index is None:
            return lines
        is_continued, lines[index] = lines[index].endswith("\\"), _MAGIC.sub(r"\1pass", lines[index])
        while is_continued and (index := index + 1) < len(lines):
            is_continued, lines[index] = lines[index].endswith("\\"), ""


def program_of(data: bytes) -> tuple[bytes, list[int]]:
    """The code, and for each of its lines the line of the notebook's file. Raises ValueError if it is no notebook."""
    notebook = _load(data.decode("utf-8-sig"))
    code: list[str] = []
    places: list[int] = []
    try:
        metadata = notebook.get("metadata", {})
        language = metadata.get("kernelspec", {}).get("language") or metadata.get("language_info", {}).get("name")
        for cell in notebook["cells"] if (language or "python").lower().startswith("python") else ():
            pieces = cell["source"] if isinstance(cell["source"], list) else [cell["source"]]
            if cell["cell_type"] == "code" and not _OTHER_LANGUAGE.match("".join(pieces)):
                lines = [(line, piece.line) for piece in pieces for line in piece.encode().splitlines()]
                code += _without_magics([line.decode() for line, _ in lines])
                places += [place for _, place in lines]
    except (AttributeError, KeyError, TypeError) as error:
        raise ValueError("it is not a notebook of format 4") from error
    return "\n".join(code).encode(), places
