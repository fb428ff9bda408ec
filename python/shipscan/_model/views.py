"""The warning for a view of a much larger buffer."""

from __future__ import annotations

from shipscan._walker import Problem, format_bytes, is_oversized


def oversized_view(used: int, storage: int, fix: str, detail: str) -> list[Problem]:
    if not is_oversized(storage, used):
        return []
    message = f"a view of {format_bytes(used)} drags along its whole storage of {format_bytes(storage)}"
    return [Problem("oversized-view", message, fix, detail)]
