"""tqdm, through which loops go over their data, and its map on processes."""

from shipscan._model.in_source import DEFAULT, InSource, Ships, Way, under
from shipscan._model.rules import Library

_PROCESS_MAP = Ships(
    "tqdm.contrib.concurrent.process_map",
    "an executor's workers",
    Way("forking", DEFAULT),
    "fn items",
    "fn items[]",
    "fn",
    starts_workers=True,
    has_result=True,
)

LIBRARY = Library(
    "tqdm", in_source=InSource([_PROCESS_MAP], chained=under("tqdm tqdm.auto tqdm.autonotebook tqdm.notebook", "tqdm"))
)
