"""mpi4py. Its communicators are compiled and cannot be wrapped, but it lets a program choose their `dumps`."""

from __future__ import annotations

import functools
import gc
import pickle
from collections.abc import Iterator
from typing import Any

from shipscan._hooks import patches
from shipscan._hooks.call_sites import outline
from shipscan._hooks.ship_point import ShipPoint
from shipscan._hooks.shipment import Shipment
from shipscan._model.call import Call
from shipscan._model.rules import Dump, Handle, Library

_SENDING = "send bsend ssend isend ibsend issend sendrecv bcast gather allgather scatter alltoall reduce allreduce scan"


def _shipments(obj: object, *_: Any, **__: Any) -> Iterator[Shipment]:
    yield Shipment(Call("obj", type(obj), (), obj), "other MPI ranks", "pickle", on_purpose=True, only_advises=True)


def _attach(mpi: Any) -> None:
    def replace(old: object, new: object) -> None:
        """Unless the program has made a choice of its own, which only the collector can tell."""
        if {id(old), id(pickle.loads)} <= set(map(id, gc.get_referents(mpi.pickle))):
            mpi.pickle.__init__(new, pickle.loads, mpi.pickle.PROTOCOL, mpi.pickle.THRESHOLD)

    point = ShipPoint(_shipments, lambda obj, *_, **__: outline(obj), launches=False, name="MPI.pickle")
    dumps = functools.partial(point, pickle.dumps)
    replace(pickle.dumps, dumps)
    patches.on_undo(lambda: replace(dumps, pickle.dumps))


LIBRARY = Library(
    "mpi4py",
    handles=[
        Handle(
            "mpi4py.MPI.Comm mpi4py.MPI.Request mpi4py.MPI.Win mpi4py.MPI.File",
            "connection",
            "each rank must make its own",
            "an MPI handle cannot leave its process",
        )
    ],
    dumps=[Dump("mpi4py.MPI.Comm", _SENDING, "", "pickle")],
    hooks={"mpi4py.MPI": _attach},
)
