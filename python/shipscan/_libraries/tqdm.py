"""tqdm, through which loops go over their data."""

from shipscan._model.in_source import InSource, under
from shipscan._model.rules import Library

LIBRARY = Library("tqdm", in_source=InSource(chained=under("tqdm tqdm.auto tqdm.autonotebook tqdm.notebook", "tqdm")))
