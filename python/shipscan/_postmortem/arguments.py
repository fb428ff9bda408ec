"""What a frame was calling when it failed, and with what. It is read from the bytecode, and nothing is evaluated.

A pickler that is written in C has no frame of its own, and a prompt has no source.
"""

from __future__ import annotations

import dis
import types
from typing import Any, NamedTuple

from shipscan._model import static
from shipscan._model.classes import MISSING
from shipscan._model.kinds import Kinds


class Value(NamedTuple):
    obj: Any = MISSING
    name: str = ""
    owner: Any = MISSING
    """What it is an attribute of."""
    parts: tuple[Value, ...] = ()
    """Of a tuple, a list or a dict that is written out in the call."""


class Pending(NamedTuple):
    callees: list[Value]
    """One of them is what was called. Which, depends on the version of Python."""
    first_argument: Value


_UNKNOWN = Value()
_CALLS = {"CALL": 0, "PRECALL": 0, "CALL_FUNCTION": 0, "CALL_METHOD": 0, "CALL_KW": 1, "CALL_FUNCTION_KW": 1}
_VARIABLES = ("LOAD_FAST", "LOAD_DEREF", "LOAD_NAME", "LOAD_GLOBAL")
_HARMLESS = ("EXTENDED_ARG", "KW_NAMES", "NOP", "NOT_TAKEN", "RESUME")
_DISPLAYS = {"BUILD_TUPLE": (1, 0), "BUILD_LIST": (1, 0), "BUILD_MAP": (2, 0), "BUILD_CONST_KEY_MAP": (1, 1)}


def _pop(stack: list[Value], count: int) -> list[Value]:
    return [stack.pop() if stack else _UNKNOWN for _ in range(count)][::-1]


def _run(step: dis.Instruction, stack: list[Value], frame: types.FrameType, kinds: Kinds) -> None:
    name, argument = step.opname, step.argval
    effect = dis.stack_effect(step.opcode, step.arg, jump=False)
    if name.startswith(_VARIABLES):
        scopes = (frame.f_globals,) if name == "LOAD_GLOBAL" else (frame.f_locals, frame.f_globals)
        names = argument if type(argument) is tuple else [argument] * effect
        stack += [Value(static.variable(each, *scopes), each) for each in names]
    elif name in ("LOAD_CONST", "LOAD_SMALL_INT"):
        stack.append(Value(argument))
    elif name in ("LOAD_ATTR", "LOAD_METHOD"):
        [owner] = _pop(stack, 1)
        stack += [Value(static.attribute(owner.obj, argument, kinds), argument, owner.obj)] * (effect + 1)
    elif name == "BINARY_SUBSCR" or (name == "BINARY_OP" and step.argrepr == "[]"):
        container, key = _pop(stack, 2)
        stack.append(Value(static.element(container.obj, key.obj)))
    elif name in _DISPLAYS:
        stack.append(Value(parts=tuple(_pop(stack, _DISPLAYS[name][0] * argument + _DISPLAYS[name][1]))))
    elif name == "PUSH_NULL":
        stack.append(_UNKNOWN)
    elif name.startswith(("SWAP", "ROT_")):
        stack.clear()
    elif name not in _HARMLESS:
        _pop(stack, 1 - min(effect, 0))
        stack += [_UNKNOWN] * (1 + max(effect, 0))


def pending_call(frame: types.FrameType, offset: int, kinds: Kinds) -> Pending | None:
    stack: list[Value] = []
    pending, previous = None, ""
    for step in dis.get_instructions(frame.f_code):
        if step.offset > offset:
            break
        if step.is_jump_target:
            stack.clear()
        if (previous, step.opname) != ("PRECALL", "CALL"):
            pending = None
            if step.opname in _CALLS and step.argval:
                top = _pop(list(stack), 2 + step.argval + _CALLS[step.opname])
                pending = Pending(top[:2], top[2])
        _run(step, stack, frame, kinds)
        previous = step.opname
    return pending
