"""cloudpickle's and dill's reducers for files and memory views, which read, move, flush or copy them."""

from __future__ import annotations

import io
import os
import sys
from typing import TYPE_CHECKING, Any

from shipscan._steps import Failure
from shipscan._walker import Blob

if TYPE_CHECKING:
    from shipscan._guide import Guide


def _memoryview(view: memoryview, guide: Guide) -> Any:
    return bytes, (Blob(view.nbytes, view if view.c_contiguous else None),)


def _text_file(file: io.TextIOWrapper, guide: Guide) -> Any:
    """A file that can be read arrives as a StringIO with all of its text."""
    if file is sys.stdout or file is sys.stderr:
        return getattr, (sys, "stdout" if file is sys.stdout else "stderr")
    mode = getattr(file, "mode", "")
    if file is sys.stdin or file.closed or file.isatty() or not file.seekable() or not {"r", "+"} & set(mode):
        raise Failure("file-handle", "", "ship the path, and open the file on the worker")
    if not file.writable():  # tell() would flush.
        file.tell()  # It fails part-way through iteration, and so does the real reducer.
    guide.unverifiable[id(file)] = file
    return io.StringIO, (Blob(os.fstat(file.fileno()).st_size),), {"name": file.name}


def _reopened_file(file: Any, guide: Guide) -> Any:
    """dill ships the name and the mode. Loading opens the file again, which empties one that is open for writing."""
    guide.unverifiable[id(file)] = file
    rebuild = sys.modules["dill._dill"]._create_filehandle
    return rebuild, (file.name, file.mode, 0, file.closed, open, False, 0, "")


SUBSTITUTES = {"_memoryview_reduce": _memoryview, "_file_reduce": _text_file, "save_file": _reopened_file}
