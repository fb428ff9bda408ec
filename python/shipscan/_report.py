"""The result of an inspection."""

from __future__ import annotations

import pickle
from typing import Any, NamedTuple


class Location(NamedTuple):
    """Where a function captures a variable."""

    file: str
    line: int
    source: str


class Finding(NamedTuple):
    """One cause, however many values it affects."""

    code: str
    severity: str
    path: str
    type: str
    detail: str
    message: str
    help: str
    location: Location | None
    count: int  # type: ignore[assignment]
    notes: tuple[str, ...]


class Contributor(NamedTuple):
    """A part of the payload."""

    path: str
    type: str
    detail: str
    bytes: int
    count: int  # type: ignore[assignment]
    also_held_by: list[str]


def _finding(fields: dict[str, Any]) -> Finding:
    place = fields["location"]
    location = place and Location(place["file"], place["line"], place["source"])
    return Finding(**{**fields, "location": location, "notes": tuple(fields["notes"])})


class Report:
    """What `inspect` found. It holds names, types, shapes and sizes, never values; `str(report)` is its text."""

    ok: bool
    """Whether there is no error. Warnings and silenced findings do not count."""
    serializer: str
    total_bytes: int
    findings: list[Finding]
    """Errors, then warnings."""
    silenced: list[Finding]

    def __init__(self, json_text: str, text: bytes, largest: list[tuple[Any, ...]]) -> None:
        import json

        fields = json.loads(json_text)
        self.ok = fields["ok"]
        self.serializer = fields["serializer"]
        self.total_bytes = fields["total_bytes"]
        self.findings = [_finding(finding) for finding in fields["findings"]]
        self.silenced = [_finding(finding) for finding in fields["silenced"]]
        self._json = json_text
        self._text = text.decode(errors="replace").rstrip("\n")
        self._largest = largest

    def largest(self, n: int = 10) -> list[Contributor]:
        """Up to `n` disjoint parts of the payload, biggest first."""
        if n < 0:
            raise ValueError(f"n must not be negative, but is {n}")
        return [Contributor(*row) for row in self._largest[:n]]

    def to_json(self) -> str:
        """The whole report, with its size tree."""
        return self._json

    def to_html(self) -> str:
        """One page that needs no network: the findings, a treemap and the size tree. A notebook shows the same."""
        from shipscan._walker import html_page

        return html_page(self._json, self._text)

    def _repr_html_(self) -> str:
        from html import escape

        # In a frame of its own, the page and the notebook cannot reach each other's styles or scripts.
        frame = 'sandbox="allow-scripts" title="shipscan report" style="width: 100%; height: 44rem; border: 0"'
        return f'<iframe {frame} srcdoc="{escape(self.to_html())}"></iframe>'

    def __repr__(self) -> str:
        return self._text


class NotShippable(pickle.PicklingError):
    """Raised by `require`, and by the hooks under `mode="error"`. Its message is the text of `report`."""

    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.report = report


class ShipscanWarning(UserWarning):
    """What the hooks have to say about a job that goes on."""

    report: Report | None = None
    """None if the warning is about shipscan itself."""
