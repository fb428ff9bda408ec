"""The standard library, as `lint` sees it."""

from shipscan._model.in_source import InSource, Ships, Way, under

_OPENERS = "io.open codecs.open pathlib.Path.open"

IN_SOURCE = InSource(
    ships=[Ships("pickle.dump pickle.dumps", "a pickle", Way("pickle"), "obj", "obj", root="obj")],
    aliases={
        _OPENERS: "builtins.open",
        "sqlite3.connect.cursor sqlite3.connect.execute sqlite3.Connection.cursor": "sqlite3.Cursor",
        "os.scandir.__next__": "posix.DirEntry",
        under("json.load json.loads", "keys"): "builtins.dict_keys",
        under("json.load json.loads", "values"): "builtins.dict_values",
        under("json.load json.loads", "items"): "builtins.dict_items",
    },
    keepers="functools.partial collections.defaultdict builtins.map builtins.filter itertools.repeat "
    "itertools.repeat.__next__ csv.reader csv.writer csv.DictReader csv.DictWriter",
    chained="contextlib.closing",
    plain_bases="builtins.dict builtins.list typing.NamedTuple "
    + under("collections.abc", "Callable Iterable Iterator Mapping MutableMapping Sequence Sized"),
)
