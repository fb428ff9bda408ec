"""The standard library, apart from `multiprocessing`."""

from shipscan._libraries.stdlib import buffers, collections, handles
from shipscan._model.rules import Library
from shipscan._model.serializer import Serializer


class Pickle(Serializer):
    name, pickler = "pickle", "pickle:Pickler"
    large_capture_help = "leave it out in __getstate__, and load it on the worker"
    instead_of_a_name = ", or serialize with cloudpickle"


LIBRARY = Library(
    "array builtins collections",
    handles=handles.HANDLES,
    seen_through="argparse.Namespace builtins.BaseException collections.ChainMap collections.UserDict "
    "collections.UserList types.SimpleNamespace",
    serializers=[Pickle],
    substitutes=buffers.SUBSTITUTES,
    shortcuts=collections.SHORTCUTS,
)
