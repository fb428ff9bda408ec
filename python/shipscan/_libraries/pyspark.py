"""PySpark, which wraps the user's functions in closures of its own and pickles them when an action runs."""

from __future__ import annotations

import functools
import itertools
import types
from collections.abc import Hashable, Iterator
from typing import Any

from shipscan._hooks import state
from shipscan._hooks.call_sites import outline
from shipscan._hooks.ship_point import ShipPoint
from shipscan._hooks.shipment import Shipment, call_of
from shipscan._model.call import Call
from shipscan._model.context import Context
from shipscan._model.expansion import Expansion
from shipscan._model.in_source import InSource, Ships, Way, under
from shipscan._model.rules import Handle, Library
from shipscan._model.signals import ignoring

_LARGE_HELP = "it is sent again with every stage: pass it to SparkContext.broadcast(), and read .value in the task"
_MOST_WRAPPERS = 1000
_CALLABLES = (types.FunctionType, types.MethodType, functools.partial)


def _users_functions(command: object) -> list[Any]:
    found, seen, is_library = [], set(), state.ownership().is_library
    part: Any
    for part in itertools.islice(queue := [command], _MOST_WRAPPERS):
        if id(part) in seen:
            continue
        seen.add(id(part))
        if type(part) is tuple:
            queue += part[:8]
        elif type(part) is types.FunctionType and is_library(part.__code__.co_filename):
            for cell in part.__closure__ or ():
                with ignoring(ValueError):  # It is empty.
                    queue.append(cell.cell_contents)
        elif type(part) in _CALLABLES or (callable(part) and not state.ownership().origin(type(part))[1]):
            found.append(part)
    return found


def _shipments(serializer: Any, command: object) -> Iterator[Shipment]:
    for call in [call_of(each) for each in _users_functions(command)] or [Call("task", type(command), (), command)]:
        yield Shipment(call, "Spark's executors", "cloudpickle", large_help=_LARGE_HELP, only_advises=True)


def _key(serializer: Any, command: object) -> Hashable:
    return outline(None, functions) if (functions := _users_functions(command)) else None


def _broadcast(variable: Any, expansion: Expansion, context: Context) -> Any:
    """Its reducer enters it in the list of what the next job ships."""
    context.unverifiable[id(variable)] = variable
    return int, ()


_SESSION, _CONTEXT, _FRAME, _RDD = (
    "pyspark.sql.SparkSession",
    "pyspark.SparkContext",
    "pyspark.sql.DataFrame",
    "pyspark.RDD",
)
_WITH_A_FUNCTION = (
    "map flatMap filter foreach foreachPartition mapPartitions mapPartitionsWithIndex mapValues reduceByKey"
)
_IN_SOURCE = InSource(
    ships=[Ships(f"{_RDD}.map pyspark.sql.functions.udf", "Spark's executors", Way("cloudpickle"), "f", "f")],
    aliases={
        "pyspark.sql.functions.udf.()": "pyspark.sql.functions.udf",
        f"{_SESSION}.builder.*": f"{_SESSION}.builder",
        under(_FRAME, "select where filter repartition coalesce withColumn limit cache"): _FRAME,
        under(f"{_RDD} {_RDD}.map", "repartition coalesce distinct cache groupByKey"): _RDD,
        f"{_SESSION}.builder.getOrCreate": _SESSION,
        f"{_SESSION}.sparkContext {_CONTEXT}.getOrCreate": _CONTEXT,
        under(_SESSION, "createDataFrame range sql table read.csv read.json read.parquet"): _FRAME,
        f"{under(_CONTEXT, 'parallelize range textFile')} {_FRAME}.rdd": _RDD,
        f"{under(f'{_RDD} {_RDD}.map', _WITH_A_FUNCTION)} {under(_FRAME, 'foreach foreachPartition')}": f"{_RDD}.map",
    },
)

LIBRARY = Library(
    "pyspark py4j",
    handles=[
        Handle(
            "pyspark.core.context.SparkContext pyspark.context.SparkContext pyspark.sql.session.SparkSession "
            "pyspark.core.rdd.RDD pyspark.rdd.RDD pyspark.sql.dataframe.DataFrame",
            "connection",
            "use it on the driver, and give the task the values that it needs",
            "this exists only on Spark's driver",
            made_by="pyspark.SparkContext",
        )
    ],
    in_source=_IN_SOURCE,
    substitutes={"Broadcast.__reduce__": _broadcast},
    hooks={
        "pyspark.serializers": lambda module: ShipPoint(_shipments, _key).attach(module.CloudPickleSerializer, "dumps")
    },
)
