"""The warning for a view of a much larger buffer."""

from __future__ import annotations

from shipscan._walker import Problem, format_bytes, is_oversized

ONLY_TOGETHER = "many small views"
"""How the message starts if none of them wastes enough alone."""


def oversized_view(used: int, storage: int, fix: str, detail: str) -> list[Problem]:
    if not is_oversized(storage, used):
        return []
    message = f"a view of {format_bytes(used)} drags along its whole storage of {format_bytes(storage)}"
    return [Problem("oversized-view", message, fix, detail)]


def oversized_views(sizes: list[tuple[int, int]], fix: str) -> list[Problem]:
    """For the parts of one object: what each uses, and its storage."""
    used, storage = sum(each[0] for each in sizes), sum(each[1] for each in sizes)
    if not is_oversized(storage, used) or any(is_oversized(whole, part) for part, whole in sizes):
        return oversized_view(used, storage, fix, "")
    message = f"{ONLY_TOGETHER}, of {format_bytes(used)} in all, drag along storages of {format_bytes(storage)}"
    return [Problem("oversized-view", message, fix)]
