"""cloudpickle. Its reducers for text files and memory views read, move or copy them."""

from __future__ import annotations

import codecs
import io
import os
import pickle
import sys
from typing import Any

from shipscan._model.context import Context
from shipscan._model.expansion import Expansion, Failure
from shipscan._model.in_source import InSource, Ships, Way
from shipscan._model.rules import Dump, Library
from shipscan._model.serializer import Serializer
from shipscan._model.signals import ignoring, pass_on
from shipscan._platform import system
from shipscan._walker import Blob, Problem

_PIECE = 1 << 20
_MOST_READ = 64 * _PIECE
_OPEN_THERE = "ship the path, and open the file on the worker"


class Cloudpickle(Serializer):
    name, pickler = "cloudpickle", "cloudpickle:CloudPickler"
    large_capture_help = "capture only the part that the task needs, or load it inside the task"
    by_value = True

    def default_protocol(self) -> int:
        return pickle.HIGHEST_PROTOCOL


def _memoryview(view: memoryview, expansion: Expansion, context: Context) -> Any:
    size = context.real(getattr, view, "nbytes")  # It may have been released.
    return bytes, (expansion.blob(size, view if view.c_contiguous else None, context.protocol),)


def _text_bytes(file: io.TextIOWrapper, protocol: int) -> tuple[int, bool]:
    """The size of its text in a pickle, and whether that is sure. It reads without moving the file's position."""
    stored = os.fstat(file.fileno()).st_size
    decoder = codecs.getincrementaldecoder(file.encoding)(file.errors or "strict")
    size = doubtful = read = 0
    while read < _MOST_READ and (piece := system.read_at(file.fileno(), _PIECE, read)):
        read += len(piece)
        text = decoder.decode(piece, final=read == stored)
        doubtful += (pairs := text.count("\r\n"))  # A file does not say whether it translates them. Most do.
        size += len(text.encode(errors="surrogatepass")) - pairs
    if read < stored:
        return size * stored // max(read, 1), False
    # What a file that is being written has not flushed cannot be seen. Protocol 0 escapes the ends of lines.
    return size, doubtful <= size // 200 and not file.writable() and protocol > 0


def _text_file(file: io.TextIOWrapper, expansion: Expansion, context: Context) -> Any:
    """A file that can be read arrives as a StringIO with all of its text."""
    if file is sys.stdout or file is sys.stderr:
        return getattr, (sys, "stdout" if file is sys.stdout else "stderr")
    mode = getattr(file, "mode", "")
    if file is sys.stdin or not {"r", "+"} & set(mode) or file.closed or file.isatty() or not file.seekable():
        raise Failure("file-handle", "", _OPEN_THERE, sign="Cannot pickle (file|standard|closed)")
    if not file.writable():  # tell() would flush.
        is_placed = False
        with ignoring(OSError):  # Part-way through iteration.
            is_placed = file.tell() >= 0
        if not is_placed:
            raise Failure("file-handle", "", _OPEN_THERE, sign="Cannot pickle file")
    try:
        size, is_sure = _text_bytes(file, context.protocol)
    except (UnicodeError, OSError) as error:
        pass_on(error)
        reason = f"is not valid {file.encoding}" if isinstance(error, UnicodeError) else "cannot be read"
        message = f"an open text file travels as its text, and this one {reason}"
        raise Failure("file-handle", message, _OPEN_THERE, sign="^Unicode|Cannot pickle file") from None
    if not is_sure:
        expansion.problems.append(Problem("estimated-size", help=_OPEN_THERE))
    context.unverifiable[id(file)] = file
    return io.StringIO, (Blob(size),), {"name": file.name}


LIBRARY = Library(
    "cloudpickle",
    serializers=[Cloudpickle],
    dumps=[Dump("cloudpickle", "dump", "obj", "cloudpickle")],
    in_source=InSource(
        [Ships("cloudpickle.dump cloudpickle.dumps", "a pickle", Way("cloudpickle"), "obj", "obj", root="obj")]
    ),
    substitutes={"_memoryview_reduce": _memoryview, "_file_reduce": _text_file},
)
