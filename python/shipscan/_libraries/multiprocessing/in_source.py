"""Processes, pools and executors, as `lint` sees them."""

from __future__ import annotations

from collections.abc import Callable

from shipscan._model.in_source import DEFAULT, InSource, Ships, Way, Written, moved, under

_MAPS = "map map_async imap imap_unordered starmap starmap_async"
_EXECUTOR = "concurrent.futures.ProcessPoolExecutor"
CONTEXTS_OFFER = "Pool Process Lock RLock Event Queue SimpleQueue JoinableQueue Semaphore Condition Value Array"


def way_by(context: object, serializer: str = "forking") -> Way | None:
    """For None, a start method's name, or a context."""
    if getattr(context, "name", "").endswith(".get_context"):
        context = context.argument("method", 0)  # type: ignore[attr-defined]
    return Way(serializer, context or DEFAULT) if context is None or isinstance(context, str) else None


def _by_maker(serializer: str) -> Callable[[Written], Way | None]:
    def way(call: Written | None) -> Way | None:
        while call and not call.name.endswith(".get_context"):
            if call.name == _EXECUTOR:
                return way_by(call.argument("mp_context", 1), serializer)
            if call.name.endswith(".Pool") and (context := call.argument("context", 4)):
                return way_by(context, serializer)
            call = call.receiver
        return way_by(call, serializer)

    return way


def ships_of(package: str, serializer: str) -> list[Ships]:
    way, pool, workers = _by_maker(serializer), f"{package}.Pool", "a pool's workers"
    process = Ships(f"{package}.Process", "a new process", way, "group target name args kwargs", "target args kwargs")
    task = Ships(under(pool, _MAPS), workers, way, "func iterable", "func iterable[]", "func", has_result=True)
    return [
        process._replace(runs="target", at_start=True),
        process._replace(
            calls=f"{package}.Process.start", sent="self", runs="self.run", at_start=True, starts_workers=True
        ),
        Ships(pool, workers, way, "processes initializer initargs", "initializer initargs", "initializer")._replace(
            at_start=True, starts_workers=True
        ),
        task,
        task._replace(calls=under(pool, "apply apply_async"), parameters="func args kwds", sent="func args kwds"),
    ]


def _executors() -> list[Ships]:
    way, workers = _by_maker("forking"), "an executor's workers"
    parameters = "max_workers mp_context initializer initargs"
    task = Ships(f"{_EXECUTOR}.submit", workers, way, "fn", "fn *", "fn", starts_workers=True, has_result=True)
    return [
        Ships(_EXECUTOR, workers, way, parameters, "initializer initargs", "initializer", at_start=True),
        task,
        task._replace(calls=f"{_EXECUTOR}.map", parameters="fn items others", sent="fn items[] others[]"),
    ]


IN_SOURCE = InSource(
    ships=[*ships_of("multiprocessing", "forking"), *_executors()],
    aliases={
        **moved("multiprocessing.get_context", "multiprocessing", CONTEXTS_OFFER),
        "multiprocessing.pool.Pool": "multiprocessing.Pool",
        "multiprocessing.context.Process": "multiprocessing.Process",
        "concurrent.futures.process.ProcessPoolExecutor": _EXECUTOR,
    },
    plain_bases="multiprocessing.Process",
)
