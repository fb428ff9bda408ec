"""What a frame was calling when it failed, and with what. It is read from the bytecode, and nothing is evaluated.

A pickler that is written in C has no frame of its own, and a prompt has no source.
"""

from __future__ import annotations

import dis
import sys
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
    text: str = ""
    """The expression, if it is a variable or a chain of its attributes."""


class Pending(NamedTuple):
    callees: list[Value]
    """One of them is what was called. Which, depends on the version of Python."""
    argument: Value
    """The first, or the one that is called `obj`."""


_UNKNOWN = Value()
_CALLS = {"CALL": 0, "PRECALL": 0, "CALL_FUNCTION": 0, "CALL_METHOD": 0, "CALL_KW": 1, "CALL_FUNCTION_KW": 1}
_VARIABLES = ("LOAD_FAST", "LOAD_DEREF", "LOAD_NAME", "LOAD_GLOBAL")
_UNCONDITIONAL = ("JUMP_FORWARD", "JUMP_BACKWARD", "JUMP_ABSOLUTE", "RETURN_", "RAISE_", "RERAISE")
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
        stack += [Value(static.variable(each, *scopes), each, text=each) for each in names]
    elif name in ("LOAD_CONST", "LOAD_SMALL_INT"):
        stack.append(Value(argument))
    elif name in ("LOAD_ATTR", "LOAD_METHOD"):
        [owner] = _pop(stack, 1)
        text = owner.text and f"{owner.text}.{argument}"
        stack += [Value(static.attribute(owner.obj, argument, kinds), argument, owner.obj, (), text)] * (effect + 1)
    elif name == "BINARY_SUBSCR" or (name == "BINARY_OP" and step.argrepr == "[]"):
        container, key = _pop(stack, 2)
        stack.append(Value(static.element(container.obj, key.obj)))
    elif name in _DISPLAYS:
        parts = tuple(_pop(stack, _DISPLAYS[name][0] * argument + _DISPLAYS[name][1]))
        stack.append(Value(parts=parts) if parts else Value(None))
    elif name == "PUSH_NULL":
        stack.append(_UNKNOWN)
    elif "JUMP" in name or name == "POP_TOP":
        _pop(stack, -effect)
    elif name.startswith(("SWAP", "ROT_")):
        stack.clear()
    elif name not in _HARMLESS:
        _pop(stack, 1 - min(effect, 0))
        stack += [_UNKNOWN] * (1 + max(effect, 0))


def _call_at(step: dis.Instruction, stack: list[Value], keywords: tuple[str, ...]) -> Pending | None:
    if step.opname == "CALL_FUNCTION_EX":
        top = _pop(stack, 3 + (sys.version_info >= (3, 14) or bool(step.arg)))
        return Pending(top[:2], top[2].parts[0]) if top[2].parts else None
    if step.opname not in _CALLS or not step.argval:
        return None
    top = _pop(stack, 2 + step.argval + _CALLS[step.opname])
    keywords = top[-1].obj if _CALLS[step.opname] else keywords
    if len(keywords) < step.argval:
        return Pending(top[:2], top[2])
    return Pending(top[:2], top[2 + keywords.index("obj")]) if "obj" in keywords else None


def _joined(stacks: list[list[Value]]) -> list[Value]:
    """What is known where several branches meet."""
    from_the_top = zip(*map(reversed, stacks), strict=False)
    return [first if all(each is first for each in rest) else _UNKNOWN for first, *rest in from_the_top][::-1]


def pending_call(frame: types.FrameType, offset: int, kinds: Kinds) -> Pending | None:
    stack: list[Value] = []
    branches: dict[int, list[list[Value]]] = {}
    pending, previous = None, _UNCONDITIONAL[0]
    keywords: tuple[str, ...] = ()
    for step in dis.get_instructions(frame.f_code):
        if step.offset > offset:
            break
        if step.is_jump_target:
            stack = _joined(branches.pop(step.offset, []) + [stack] * (not previous.startswith(_UNCONDITIONAL)))
        if (previous, step.opname) != ("PRECALL", "CALL"):
            pending = _call_at(step, list(stack), keywords)
        if "JUMP" in step.opname:
            kept = len(stack) + dis.stack_effect(step.opcode, step.arg, jump=True)
            branches.setdefault(step.argval, []).append(stack[: max(kept, 0)])
        keywords = frame.f_code.co_consts[step.arg or 0] if step.opname == "KW_NAMES" else ()
        _run(step, stack, frame, kinds)
        previous = step.opname
    return pending
