"""LMDB's environments and transactions."""

from shipscan._model.in_source import InSource
from shipscan._model.rules import Handle, Library

LIBRARY = Library(
    "lmdb",
    handles=[
        Handle(
            "lmdb.Environment lmdb.Transaction",
            "file-handle",
            "ship the path, and open the LMDB environment in each worker on first use",
            "an open LMDB environment cannot leave its process",
            made_by="lmdb.open",
        )
    ],
    in_source=InSource(aliases={"lmdb.open.begin lmdb.Environment.begin": "lmdb.Transaction"}),
)
