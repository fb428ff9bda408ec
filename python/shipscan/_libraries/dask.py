"""Dask's distributed client and its multiprocessing scheduler."""

from __future__ import annotations

import collections
import io
import itertools
import sys
import types
from collections.abc import Callable, Hashable, Iterator
from typing import Any

from shipscan._hooks import policy, state, uncaught
from shipscan._hooks.call_sites import in_place, outline
from shipscan._hooks.patches import patch
from shipscan._hooks.resends import Tasks
from shipscan._hooks.ship_point import ShipPoint
from shipscan._hooks.shipment import Shipment, call_of
from shipscan._libraries.multiprocessing import results
from shipscan._model import faults
from shipscan._model.call import Call
from shipscan._model.in_source import InSource, Ships, Way, Written, under
from shipscan._model.kinds import Kinds
from shipscan._model.names import root_name, stored_attributes
from shipscan._model.rules import Library
from shipscan._model.signals import ignoring

_WORKERS = "Dask's workers"
_LARGE_HELP = "send it once with client.scatter() and pass the future, or load it in a task"
_GRAPH_PARTS = {
    "dask._task_spec.GraphNode",
    "dask.highlevelgraph.HighLevelGraph",
    "dask.highlevelgraph.Layer",
    "dask.blockwise.BlockwiseDep",
}
_SAMPLED = 20_000


def _to_client(call: Call) -> Shipment:
    def sent_anyway() -> bool:
        """Dask has reducers of its own, for HDF5 data sets among others, unless the payload needs cloudpickle."""
        file = io.BytesIO()
        with ignoring(Exception):
            pickler = sys.modules["distributed.protocol.pickle"]._DaskPickler
            pickler(file, protocol=5, buffer_callback=lambda buffer: None).dump(call.values())
            return b"__main__" not in file.getvalue()
        return False

    dask = sys.modules["dask"]
    large = dask.utils.parse_bytes(dask.config.get("distributed.admin.large-graph-warning-threshold", "10MB"))
    return Shipment(call, _WORKERS, "cloudpickle", large_help=_LARGE_HELP, warn_bytes=large, sent_anyway=sent_anyway)


def _contents_of(graph: object) -> Call:
    """The functions and the data in a graph, without Dask's own structure, which is neither built nor optimised."""
    functions: dict[str, list[object]] = collections.defaultdict(list)
    data = []
    seen, kinds = {id(graph)}, Kinds(state.ownership())
    node: Any
    for node in itertools.islice(queue := [graph], None if policy.current.foresees else _SAMPLED):
        kind = kinds.of(type(node))
        lineage = set(kind.lineage)
        parts: Any = ()
        if "dask._expr.Expr" in lineage:
            parts = node.operands
        elif "dask._task_spec.DataNode" in lineage:
            data.append(node.value)
        elif lineage & _GRAPH_PARTS:
            parts = [value for name, value in stored_attributes(node, kind) if not name.startswith("_")]
        elif type(node) is dict:
            parts = list(node.values())
        elif type(node) in (list, tuple):
            parts = node
        elif type(node) in (types.FunctionType, types.MethodType):
            functions[root_name(node, kinds.ownership)].append(node)
        else:
            data.append(node)
        for part in parts:
            is_name = type(part) is str and len(part) < 1000
            if not is_name and type(part) not in (int, float, bool, type(None)) and id(part) not in seen:
                seen.add(id(part))
                queue.append(part)
    named = [(name, alike[0] if len(alike) == 1 else alike) for name, alike in functions.items()]
    return Call("graph", dict, [*named, ("data", data)])


def _submitted(client: Any, func: Any, *args: Any, **kwargs: Any) -> Iterator[Shipment]:
    yield _to_client(call_of(func, args, _for_task(kwargs)))


def _mapped(client: Any, func: Any, *iterables: Any, **kwargs: Any) -> Iterator[Shipment]:
    lists = [in_place(each) if policy.current.foresees else in_place(each)[:1000] for each in iterables]
    yield _to_client(call_of(func, lists, _for_task(kwargs)))


def _for_task(kwargs: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in kwargs.items() if name not in ("key", "workers", "resources")}


def _call_key(client: Any, func: Any, *args: Any, **kwargs: Any) -> Hashable:
    return outline(func, args, kwargs)


def _graph(client: Any, *args: Any, **kwargs: Any) -> Iterator[Shipment]:
    yield _to_client(_contents_of(args[0] if args else kwargs["expr"] if "expr" in kwargs else kwargs["dsk"]))


def _scattered(client: Any, data: Any, *_: Any, **__: Any) -> Iterator[Shipment]:
    yield _to_client(Call("data", type(data), (), data))._replace(on_purpose=True)


def _attach_to_client(module: Any) -> None:
    ShipPoint(_submitted, _call_key, tasks=Tasks()).attach(module.Client, "submit")
    ShipPoint(_mapped, _call_key).attach(module.Client, "map")
    ShipPoint(_graph, lambda *_, **__: ()).attach(module.Client, "_graph_to_futures")
    ShipPoint(_scattered, None).attach(module.Client, "scatter")


def _local_graph(submit: Any, num_workers: int, dsk: Any, *_: Any, **kwargs: Any) -> Iterator[Shipment]:
    if kwargs.get("dumps") is sys.modules["dask.multiprocessing"]._dumps:
        yield Shipment(_contents_of(dsk), _WORKERS, "cloudpickle", large_help="load it in a task, or use threads")


def _attach_to_processes(module: Any) -> None:
    ShipPoint(_local_graph, lambda *_, **__: ()).attach(module, "get_async")


def _dumps(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """A worker sends the text of this failure to the client that asked for the result."""
    return original(*args, **kwargs) if state.thread.inside else uncaught.annotating(original)(*args, **kwargs)


def _error_message(original: Callable[..., Any], /, error: BaseException, *args: Any, **kwargs: Any) -> Any:
    """It replaces an exception that cannot return with a plain `Exception`."""
    uncaught.annotate(error)
    with faults.contained("check a task's exception"):
        results.warn_if_unloadable(lambda: [results.way_back("task", error, "cloudpickle")], error)
    return original(error, *args, **kwargs)


def _way(call: Written) -> Way | None:
    return Way("cloudpickle") if call.receiver and call.receiver.argument("processes", None, True) is True else None


def _by_scheduler(call: Written) -> Way | None:
    """Only a bag goes to processes by default, and a client or a setting would take over."""
    is_bag = call.name.startswith(_BAG) and not call.is_near("Client config")
    scheduler = call.argument("scheduler", None, "processes" if is_bag else None)
    return Way("cloudpickle") if scheduler in ("processes", "multiprocessing") else None


_BAG = "dask.bag.Bag"
_IN_SOURCE = InSource(
    ships=[
        Ships("distributed.Client.submit", _WORKERS, _way, "func", "func *"),
        Ships("distributed.Client.map", _WORKERS, _way, "func items", "func items[]"),
        Ships(
            f"dask.compute dask.delayed.().compute {_BAG}.compute", _WORKERS, _by_scheduler, "", "self *", root="graph"
        ),
    ],
    aliases={
        "dask.distributed.Client": "distributed.Client",
        f"{under('dask.bag', 'from_sequence read_text')} {under(_BAG, 'map filter map_partitions starmap')}": _BAG,
    },
    keepers=f"dask.delayed dask.delayed.() {_BAG}",
)

LIBRARY = Library(
    "dask distributed tornado",  # Its event loop calls ship points by itself.
    in_source=_IN_SOURCE,
    hooks={
        "distributed.protocol.pickle": lambda module: patch(module, "dumps", _dumps),
        "distributed.worker": lambda module: patch(module, "error_message", _error_message),
        "distributed.client": _attach_to_client,
        "dask.multiprocessing": _attach_to_processes,
    },
)
