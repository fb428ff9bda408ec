"""The names that a function's code reads."""

from __future__ import annotations

import dis
import functools
import types
from typing import NamedTuple

_ATTRIBUTES = ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR", "IMPORT_FROM")


class Names(NamedTuple):
    variables: list[str]
    """Globals, in the order of the code, so that each process finds the same paths."""
    attributes: set[str]
    strings: set[str]
    modules: list[str]


@functools.lru_cache(maxsize=1024)
def names_of(code: types.CodeType) -> Names:
    """With those of the code that is nested in it."""
    found = Names([], set(), set(), [])
    for each in (queue := [code]):
        for instruction in dis.get_instructions(each):
            if instruction.opname == "LOAD_GLOBAL" and instruction.argval not in found.variables:
                found.variables.append(instruction.argval)
            elif instruction.opname in _ATTRIBUTES:
                found.attributes.add(instruction.argval)
            elif instruction.opname == "IMPORT_NAME":
                found.modules.append(instruction.argval)
        queue += [constant for constant in each.co_consts if type(constant) is types.CodeType]
        found.strings.update(constant for constant in each.co_consts if type(constant) is str)
    if "getattr" in found.variables or "hasattr" in found.variables:
        found.attributes.update(found.strings)
    return found
