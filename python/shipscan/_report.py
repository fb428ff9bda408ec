"""The result of an inspection."""

from __future__ import annotations

import io
import pickle
import sys
from typing import TYPE_CHECKING, Any, NamedTuple

from shipscan._imports import importing

if TYPE_CHECKING:
    from shipscan._walker import Result


class Location(NamedTuple):
    """The line to change: where a function captures a variable, or where a member is assigned."""

    file: str
    """The source file's path."""
    line: int
    """Counted from 1."""
    source: str
    """The text of that line; empty if it is unavailable or `source_lines` is off."""


class Finding(NamedTuple):
    """One cause, however many values it affects."""

    code: str
    """Such as "lock". `shipscan explain` lists them."""
    severity: str
    """Either "error" or "warning"."""
    path: str
    """The way to the value in your own names, such as `loader.dataset.file`."""
    type: str
    """The name of the value's class."""
    detail: str
    """A shape, a size or a state; may be empty."""
    message: str
    """What is wrong."""
    help: str
    """The fix. Any lines after the first are code to paste."""
    location: Location | None
    """None if no line of source is known."""
    count: int  # type: ignore[assignment]
    """How many values fail in this way."""
    notes: tuple[str, ...]
    """Further facts, such as the causes inside a library's object."""


class Contributor(NamedTuple):
    """A part of the payload."""

    path: str
    """As in a `Finding`; `[*]` stands for a container's elements together."""
    type: str
    """The name of its class."""
    detail: str
    """A shape or a length; may be empty."""
    bytes: int
    """What it adds to the payload."""
    count: int  # type: ignore[assignment]
    """How many values it stands for."""
    also_held_by: list[str]
    """Other paths to the same value, whose bytes are counted only here."""


def _findings(rows: list[tuple[Any, ...]]) -> list[Finding]:
    found = map(Finding._make, rows)
    return [each._replace(location=Location._make(each.location)) if each.location else each for each in found]


class _Copied:
    """All that a `Result` can say, in a form that can be pickled."""

    def __init__(self, result: Result | _Copied, text: str) -> None:
        self._verdict, self._json, self._text = result.verdict(), result.to_json(), text
        self._findings = result.findings(False), result.findings(True)
        self._largest = result.largest(sys.maxsize)

    def verdict(self) -> tuple[bool, str, int]:
        return self._verdict

    def findings(self, silenced: bool) -> list[tuple[Any, ...]]:
        return self._findings[silenced]

    def largest(self, limit: int) -> list[tuple[Any, ...]]:
        return self._largest[:limit]

    def to_json(self) -> str:
        return self._json

    def to_text(self) -> str:
        return self._text


class Report:
    """What `inspect` found. It holds names, types, shapes and sizes, never values; `str(report)` is its text."""

    ok: bool
    """Whether there is no error. Warnings and silenced findings do not count."""
    serializer: str
    """The one that the verdict and the sizes hold for."""
    total_bytes: int
    """The size of the payload, without the parts that cannot be serialized."""
    findings: list[Finding]
    """Errors, then warnings."""
    silenced: list[Finding]
    """Those that `silence_codes` and `silence_paths` have set aside."""

    def __init__(self, result: Result | _Copied) -> None:
        self._result = result
        self.ok, self.serializer, self.total_bytes = result.verdict()
        findings, silenced = result.findings(False), result.findings(True)
        self.findings = _findings(findings) if findings else []
        self.silenced = _findings(silenced) if silenced else []
        self._text = result.to_text() if findings else None  # Its paths are relative to the folder of this moment.

    def __reduce__(self) -> tuple[type[Report], tuple[_Copied]]:
        return Report, (_Copied(self._result, repr(self)),)

    def largest(self, n: int = 10) -> list[Contributor]:
        """Up to `n` disjoint parts of the payload, biggest first."""
        if n < 0:
            raise ValueError(f"n must not be negative, but is {n}")
        return [Contributor(*row) for row in self._result.largest(min(n, sys.maxsize))]

    def to_json(self) -> str:
        """The whole report, with its size tree."""
        return self._result.to_json()

    def to_html(self) -> str:
        """One page that needs no network: the findings, a treemap and the size tree. A notebook shows the same."""
        with importing():
            from shipscan._walker import html_page

        return html_page(self.to_json(), repr(self))

    def _repr_html_(self) -> str:
        with importing():
            from html import escape

        # In a frame of its own, the page and the notebook cannot reach each other's styles or scripts.
        frame = 'sandbox="allow-scripts" title="shipscan report" style="width: 100%; height: 44rem; border: 0"'
        return f'<iframe {frame} srcdoc="{escape(self.to_html())}"></iframe>'

    def __repr__(self) -> str:
        return (self._text or self._result.to_text()).rstrip("\n")

    def __str__(self) -> str:
        """print() takes it even where stdout is not UTF-8, as a pipe or a file on Windows is not."""
        encoding = sys.stdout.encoding if isinstance(sys.stdout, io.TextIOWrapper) else "utf-8"
        if encoding.lower().startswith("utf"):
            return repr(self)
        return repr(self).replace("█", "#").encode(encoding, "backslashreplace").decode(encoding)


class NotShippable(pickle.PicklingError):
    """Raised by `require`, and by the hooks under `mode="error"`. Its message is the text of `report`."""

    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.report = report


class ShipscanWarning(UserWarning):
    """What the hooks have to say about a job that goes on."""

    report: Report | None = None
    """None if the warning is about shipscan itself."""
