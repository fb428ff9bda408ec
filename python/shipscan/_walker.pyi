"""The C++ walker. It keeps only pointers to labels and edges, so the Guide must keep them alive."""

from collections.abc import Sequence
from typing import Any, TypeAlias

_Way: TypeAlias = Edge | tuple[int, object]

_Trail: TypeAlias = tuple[list[tuple[str, Any, bool]], int]
"""The steps from the root to a finding's value at fault, and how many of them the finding's path covers.

A step is a path segment ("db", "[3]", "['key']"), the object that it leads to, and whether the path shows it. The first
is the root, and the last the value at fault; `steps[covered - 1]` is where the path ends. Not shown are a library's
members, and objects that lie between two names, such as the function of a `Call`; those may be named "". A closure's
variable leads to the cell's contents, and a dict's entry to its key if the fault is in that.

The value is the first that the finding counts, with its own position where the path has `[*]`. In a recursive
structure it is the one whose path is shown.
"""

class Options:
    source_lines: bool
    def __init__(
        self,
        name: str,
        max_bytes: int | None,
        warn_bytes: int,
        silence_codes: Sequence[str],
        silence_paths: Sequence[str],
        source_lines: bool,
    ) -> None: ...

class Label:
    """A type's name and origin, and the help for any error in a value of that type."""

    def __init__(self, name: str, file: str, library: bool, help: str, /) -> None: ...
    def blame_whole(self, code: str, /) -> None:
        """Paths end at such a value, and every error in it has this code."""

class Edge:
    """A name in a path. `source` is the file, the line, the column, the line's text and a remark."""

    def __init__(
        self, name: str, owner: Label | None = None, source: tuple[str, int, int, str, str] | None = None
    ) -> None: ...

class Problem:
    message: str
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
    def amended(
        self,
        index: int,
        location: tuple[str, int, int, str, str, str] | None = None,
        help: str | None = None,
        notes: Sequence[str] = (),
    ) -> Result:
        """A copy, which shares the size tree, with `findings(False)[index]` changed. None leaves a part as it is.

        `location` is the file, the line, the column from 1 (or 0), the line's text, the name and a remark such as
        "is assigned". The text is shown whatever `source_lines` was, so pass "" if that is off. The earlier location
        becomes a note. `help` may have several lines. No note is added twice. Raises IndexError for a wrong index.
        """
    def only(self, indices: Sequence[int]) -> Result:
        """A copy with just these findings, in their old order, no silenced ones, and the same size tree."""
    def joined(self, other: Result, /) -> Result:
        """A copy that has the findings of `other` too, before its own."""
    def checked_at(self, destination: str, file: str, line: int, start_method: str, by_default: bool, /) -> Result:
        """A copy that names the ship point at which `shipscan check` made it."""
    def to_json(self) -> str: ...
    def to_text(self) -> str: ...

class Outcome:
    """Of a reducer that the walker has called."""

    def take(self) -> object:
        """Returns or raises what the reducer did, once."""

def walk(
    root: object,
    label: Label,
    guide: object,
    options: Options,
    serializer: str,
    large_capture_help: str,
    met: list[object] | None,
    trails: list[_Trail | None] | None = None,
) -> Result | None:
    """With `met`, it memoizes every object and adds them all to that list. Without, it leaves out most objects that
    have a single holder, and gives None if a reducer brings one of them back.

    `trails` gets one item for each of `findings(False)`, in that order. It is None for what is not about one object:
    `large-capture`, the budget's `payload-too-large`, and the values that are left out. The Result holds no object.
    """

def record(
    label: Label,
    problems: Sequence[tuple[Sequence[tuple[_Way, Label] | tuple[_Way, Label, object]], Problem]],
    options: Options,
    serializer: str,
    trails: list[_Trail | None] | None = None,
    root: object = None,
) -> Result:
    """A report with no payload. Each problem has its path: edges, or elements' positions and keys, with their types.

    The key is "" in a sequence, which gives `[3]`. Any other is a dict's, and gives `['name']`, `[10]` or `[None]` if
    it may be shown, and else `[#3]`. Pass `...` for a set's member, and for a dict's key that is "".

    `trails` is filled as by `walk`. Its objects are `root` and each step's third item, or None where there is none.
    """

VERSION: str
SMALLEST_WASTE: int

def is_in_dict_order(ordered_dict: object, /) -> bool:
    """Whether an OrderedDict has the order of the dict that it extends. False unless all keys are strings or ints."""

def error_codes() -> list[str]: ...
def is_oversized(storage: int, used: int, /) -> bool: ...
def format_bytes(size: int, /) -> str: ...
def html_page(json: str, text: str, /) -> str: ...
