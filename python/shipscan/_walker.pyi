"""The C++ walker. It keeps only pointers to labels and edges, so the Guide must keep them alive."""

from collections.abc import Sequence
from typing import Any

class Options:
    def __init__(
        self,
        name: str,
        max_bytes: int | None,
        warn_bytes: int,
        silence_codes: Sequence[str],
        silence_paths: Sequence[str],
        source_lines: bool,
        library_folders: Sequence[str],
        user_folders: Sequence[str],
    ) -> None: ...

class Label:
    """A type's name and origin, and the help for any error in a value of that type."""

    def __init__(self, name: str, file: str, library: bool, help: str, /) -> None: ...

class Edge:
    """A name in a path. `source` is the file, the line, the column, the line's text and a remark."""

    def __init__(
        self, name: str, owner: Label | None = None, source: tuple[str, int, int, str, str] | None = None
    ) -> None: ...

class Problem:
    def __init__(self, code: str, message: str = "", help: str = "", detail: str = "") -> None: ...

class Blob:
    """Stands for a `bytes` that a reducer would have made. Protocols before 3 also need its content."""

    def __init__(self, size: int, content: object = None) -> None: ...

class Result:
    """A report, which is turned into Python's objects only as they are asked for."""

    def verdict(self) -> tuple[bool, str, int]:
        """Whether it is ok, the serializer, and the bytes."""
    def findings(self, silenced: bool, /) -> list[tuple[Any, ...]]: ...
    def largest(self, limit: int, /) -> list[tuple[Any, ...]]: ...
    def to_json(self) -> str: ...
    def to_text(self) -> str: ...

def walk(
    root: object,
    label: Label,
    guide: object,
    options: Options,
    serializer: str,
    large_capture_help: str,
    met: list[object] | None,
) -> Result | None:
    """With `met`, it memoizes every object and adds them all to that list. Without, it leaves out most objects that
    have a single holder, and gives None if a reducer brings one of them back."""

def record(
    label: Label,
    problems: Sequence[tuple[Sequence[tuple[Edge | tuple[int, object], Label]], Problem]],
    options: Options,
    serializer: str,
) -> Result:
    """A report with no payload. Each problem has its path: edges, or elements' positions and keys, with their types.

    The key is "" in a sequence, which gives `[3]`. Any other is a dict's, and gives `['name']`, `[10]` or `[None]` if
    it may be shown, and else `[#3]`. Pass `...` for a set's member, and for a dict's key that is "".
    """

SMALLEST_WASTE: int

def is_oversized(storage: int, used: int, /) -> bool: ...
def format_bytes(size: int, /) -> str: ...
def html_page(json: str, text: str, /) -> str: ...
