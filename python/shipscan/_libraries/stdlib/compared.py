"""How the comparison of parent and worker reads the standard library's objects."""

import _random
from typing import Any

from shipscan._model.rules import Compared, Standing


def _is_held(lock: Any) -> bool:
    """A reentrant lock of the thread that forked is still that thread's."""
    return repr(lock).startswith("<locked") and not (hasattr(lock, "_is_owned") and lock._is_owned())


COMPARED = [
    Compared("_random.Random", "generator", _random.Random.getstate),
    Compared(
        "_io.FileIO _io.BufferedReader _io.BufferedRandom _io.TextIOWrapper gzip.GzipFile bz2.BZ2File lzma.LZMAFile",
        "file",
        lambda file: file.fileno() if file.readable() else None,
    ),
    Compared("_thread.lock _thread.RLock", "lock", _is_held),
    Compared(
        "pathlib.PurePath datetime.date datetime.timedelta decimal.Decimal builtins.range re.Pattern", "data", str
    ),
    Compared("threading.Thread _thread._local logging.Logger logging.Handler os._Environ", "opaque"),
]
STANDING = [
    Standing("the generator of `random`", "random", lambda module: module._inst, "random"),
]
