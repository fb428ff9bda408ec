"""`multiprocessing` and `concurrent.futures`."""

from shipscan._libraries.multiprocessing import futures, pickler, pools, processes
from shipscan._model.rules import Dump, Handle, Library

LIBRARY = Library(
    "multiprocessing concurrent",
    handles=[
        Handle(
            "multiprocessing.synchronize.SemLock multiprocessing.synchronize.Event "
            "multiprocessing.synchronize.Condition multiprocessing.queues.Queue multiprocessing.queues.SimpleQueue "
            "multiprocessing.sharedctypes.SynchronizedBase",
            "lock",
            "make it in the workers' own context and pass it as an argument of Process, or use a "
            "multiprocessing.Manager",
            "this can reach another process only as it starts",
            made_by="multiprocessing.Lock multiprocessing.RLock multiprocessing.Event multiprocessing.Queue "
            "multiprocessing.SimpleQueue multiprocessing.Value multiprocessing.Array",
            has_own_fix=True,
        )
    ],
    serializers=[pickler.Forking],
    dumps=[Dump("multiprocessing.reduction", "dump dumps", "obj", "forking")],
    substitutes=pickler.SUBSTITUTES,
    hooks={
        "multiprocessing.process": processes.attach,
        "multiprocessing.spawn": processes.attach_to_spawn,
        "multiprocessing.reduction": pools.attach_to_pickler,
        "multiprocessing.pool": pools.attach,
        "concurrent.futures.process": futures.attach,
    },
)
