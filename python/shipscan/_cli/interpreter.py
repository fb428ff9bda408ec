"""How to start another Python like this one."""

import re
import sys


def this_interpreter() -> list[str]:
    """Its path and its flags, such as -u and -X dev."""
    words = sys.orig_argv[1 : len(sys.orig_argv) - len(sys.argv)]
    flags = []
    for before, word in zip(["", *words], words, strict=False):
        if before in ("-W", "-X"):
            flags.append(before + word)
        elif re.fullmatch(r"-([bBEIOPsu]+|[WX].+)", word):
            flags.append(word)
    return [sys.executable, *flags]
