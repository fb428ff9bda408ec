"""References into a Ray cluster. Reducing one outside Ray's own calls would pin its object for good."""

from __future__ import annotations

from typing import Any

from shipscan._model.context import Context
from shipscan._model.expansion import Expansion
from shipscan._walker import Blob

# About what an id and its owner's address take; a handle also lists its actor's methods.
_REFERENCE_BYTES = 250
_HANDLE_BYTES = 1000


def _stand_in(size: int) -> Any:
    def reduce(obj: object, expansion: Expansion, context: Context) -> Any:
        context.unverifiable[id(obj)] = obj
        return bytes, (Blob(size),)

    return reduce


_REDUCERS = "SerializationContext.__init__.<locals>."
SUBSTITUTES = {
    f"{_REDUCERS}object_ref_reducer": _stand_in(_REFERENCE_BYTES),
    f"{_REDUCERS}object_ref_generator_reducer": _stand_in(_REFERENCE_BYTES),
    f"{_REDUCERS}actor_handle_reducer": _stand_in(_HANDLE_BYTES),
    "ActorHandle.__reduce__": _stand_in(_HANDLE_BYTES),
}
