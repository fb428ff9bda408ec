"""`multiprocessing` and `concurrent.futures`."""

from shipscan._hooks.patches import in_turn
from shipscan._libraries.multiprocessing import dry_run, futures, in_source, pickler, pools, processes, workers
from shipscan._model.rules import Compared, Dump, Handle, Library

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
            "multiprocessing.SimpleQueue multiprocessing.Value multiprocessing.Array "
            "multiprocessing.JoinableQueue multiprocessing.Semaphore",
            travels_with="at_start",
            has_own_fix=True,
        )
    ],
    serializers=[pickler.Forking],
    compared=[
        Compared("multiprocessing.synchronize.SemLock multiprocessing.managers.AcquirerProxy", "guard"),
        Compared(
            "multiprocessing.managers.BaseProxy multiprocessing.queues.Queue multiprocessing.queues.SimpleQueue "
            "multiprocessing.sharedctypes.SynchronizedBase multiprocessing.synchronize.Barrier "
            "multiprocessing.synchronize.Condition multiprocessing.synchronize.Event",
            "opaque",
        ),
    ],
    dumps=[Dump("multiprocessing.reduction", "dump dumps", "obj", "forking")],
    substitutes=pickler.SUBSTITUTES,
    in_source=in_source.IN_SOURCE,
    hooks={
        "multiprocessing": dry_run.attach_to_package,
        "multiprocessing.process": in_turn(workers.attach_to_process, dry_run.attach_to_process, processes.attach),
        "multiprocessing.spawn": processes.attach_to_spawn,
        "multiprocessing.reduction": pools.attach_to_pickler,
        "multiprocessing.pool": in_turn(workers.attach_to_pool, pools.attach, dry_run.attach_to_pool),
        "concurrent.futures.process": in_turn(workers.attach_to_executor, futures.attach),
    },
)
