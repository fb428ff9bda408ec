"""What can be said of a foreign exception with no risk of quoting a value, such as a token or a URL with a password.

The trial load runs this file too, so it imports nothing of shipscan's.
"""

from __future__ import annotations

import os
import re
from typing import Any

_NAME = r"[^\W\d][\w.<>\[\]]{0,80}"
# The interpreter's own sentences, whose blanks are filled with the names of classes.
_OF_THE_INTERPRETER = re.compile(
    rf"cannot pickle '{_NAME}' (object|instances)|no default __reduce__ due to non-trivial __cinit__"
    r"|ctypes objects containing pointers cannot be pickled|maximum recursion depth exceeded[a-zA-Z ]*"
    rf"|{_NAME}\(\) (missing \d+ required [a-z -]+(?=:)|takes (from \d+ to )?\d+ positional arguments?)"
)


def facts_of(error: BaseException) -> dict[str, Any]:
    """Its class; `text` that is safe; the `file` and `line` that raised it; its text if that is a `literal` there."""
    entry = error.__traceback__
    while entry and entry.tb_next:
        entry = entry.tb_next
    code = entry.tb_frame.f_code if entry else None
    message = error.args[0] if len(error.args) == 1 and type(error.args[0]) is str else ""
    is_literal = code is not None and any(type(each) is str and each == message for each in code.co_consts)
    text = ""
    if isinstance(error, OSError) and type(error.errno) is int and 0 < error.errno < 256:
        text = os.strerror(error.errno)
    elif type(error) is ModuleNotFoundError and re.fullmatch(r"[a-z_]{1,24}(\.[a-z_]{1,24})*\d{0,2}", str(error.name)):
        text = f"no module named {error.name}"
    elif type(error) is AttributeError and code and error.name in code.co_names:
        text = f"no attribute {error.name}"
    elif not is_literal and (sentence := _OF_THE_INTERPRETER.match(message)):
        text = sentence[0]
    return {
        "class": type(error).__name__,
        "text": text,
        "literal": message if is_literal else "",
        "file": code.co_filename if code else "",
        "line": entry.tb_lineno if entry else 0,
    }
