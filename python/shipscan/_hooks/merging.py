"""Merges reports, as JSON, into one on a whole job."""

from __future__ import annotations

import re
from collections.abc import Hashable
from typing import Any

Json = dict[str, Any]

_ROOT = "job"
_NO_SERIALIZER = "the job's serializers"
_MOST_FINDINGS, _MOST_LARGEST, _MOST_NAMED = 500, 20, 8


def any_index(path: str) -> str:
    return re.sub(r"\[#?\d+]", "[*]", path)


def empty(job: str) -> Json:
    tree = {"name": _ROOT, "type": job, "detail": "", "kind": "named", "bytes": 0, "count": 1, "also_held_by": []}
    head = {"schema": 1, "ok": True, "subject": "object", "serializer": _NO_SERIALIZER, "total_bytes": 0}
    return {**head, "findings": [], "silenced": [], "largest": [], "tree": {**tree, "children": []}}


def _identity(finding: Json) -> Hashable:
    """Ranks differ in their indices and sizes."""
    place = finding["location"] or {}
    message = re.sub(r"\d[\d.,]*( [kMGT]?B)?", "", finding["message"])
    return finding["code"], any_index(finding["path"]), finding["type"], message, place.get("file"), place.get("line")


def _note(occasion: str, witnesses: list[str]) -> str:
    more = len(witnesses) - _MOST_NAMED
    return f"seen by {', '.join(witnesses[:_MOST_NAMED])}{f' and {more:,} more' * (more > 0)}, {occasion}"


def _in_order_of_numbers(witness: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(10), witness)


def _add_findings(known: list[Json], new: list[Json], occasion: str, witness: str) -> None:
    by_identity = {_identity(each): each for each in known}
    for finding in new:
        kept = by_identity.setdefault(_identity(finding), finding)
        if kept is finding and (len(known) < _MOST_FINDINGS or finding["severity"] == "error"):
            known.append(finding)
        if kept["path"] != finding["path"]:
            kept["path"] = any_index(kept["path"])
        seen_by = kept.setdefault("seen_by", {})
        stale = [_note(*each) for each in seen_by.items()]
        seen_by[occasion] = sorted({*seen_by.get(occasion, ()), witness}, key=_in_order_of_numbers)
        kept["notes"] = [each for each in kept["notes"] if each not in stale] + [
            _note(*each) for each in seen_by.items()
        ]
    known.sort(key=lambda each: each["severity"] != "error")


def _add_sizes(whole: Json, part: Json) -> None:
    """Of the payloads with one name, the largest stays."""
    name, tree = part["tree"]["name"], whole["tree"]
    if part["total_bytes"] <= sum(each["bytes"] for each in tree["children"] if each["name"] == name):
        return
    payloads = [part["tree"], *(each for each in tree["children"] if each["name"] != name)]
    tree["children"] = sorted(payloads, key=lambda each: -each["bytes"])
    whole["total_bytes"] = tree["bytes"] = sum(each["bytes"] for each in payloads)
    replaced = re.compile(rf"{_ROOT}\.{re.escape(name)}($|[.[])")
    rows = [each for each in whole["largest"] if not replaced.match(each["path"])]
    rows += ({**each, "path": f"{_ROOT}.{each['path']}"} for each in part["largest"])
    whole["largest"] = sorted(rows, key=lambda each: -each["bytes"])[:_MOST_LARGEST]


def merge(whole: Json, part: Json, occasion: str, witness: str) -> None:
    for name in ("findings", "silenced"):
        _add_findings(whole[name], part[name], occasion, witness)
    _add_sizes(whole, part)
    whole["ok"] = whole["ok"] and part["ok"]
    serializers = {*whole["serializer"].split(", "), part["serializer"]} - {_NO_SERIALIZER, ""}
    whole["serializer"] = ", ".join(sorted(serializers)) or _NO_SERIALIZER


def _spelled_out(line: str) -> str:
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in line)


def text_of(whole: Json) -> str:
    """What the page shows where scripts are blocked."""
    lines = [f"{whole['tree']['type']}: {'shippable' if whole['ok'] else 'not shippable'} with {whole['serializer']}"]
    for each in whole["findings"]:
        lines += ["", f"{each['severity']}[{each['code']}]: {each['message']}", f"  path: {each['path']}"]
        lines += [f"   --> {place['file']}:{place['line']}"] if (place := each["location"]) else []
        lines += [f"  note: {note}" for note in each["notes"]]
        lines += ("  help: " + each["help"].replace("\n", "\n        ")).split("\n")
    return "\n".join(map(_spelled_out, lines)) + "\n"
