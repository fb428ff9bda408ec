"""When a view of a larger buffer deserves a warning. The rule is that of the LibTorch adapter."""

from __future__ import annotations

from shipscan._walker import Problem, format_bytes

SMALLEST_WASTE = 256_000


def oversized_view(used: int, storage: int, fix: str, detail: str) -> list[Problem]:
    if used > storage // 2 or storage - used < SMALLEST_WASTE:
        return []
    message = f"a view of {format_bytes(used)} drags along its whole storage of {format_bytes(storage)}"
    return [Problem("oversized-view", message, fix, detail)]
