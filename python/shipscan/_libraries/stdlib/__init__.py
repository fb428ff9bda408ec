"""The standard library, apart from `multiprocessing`."""

from shipscan._libraries.stdlib import buffers, collections, compared, copying, handles, in_source
from shipscan._model.rules import Dump, Library
from shipscan._model.serializer import Serializer


class Pickle(Serializer):
    name, pickler = "pickle", "pickle:Pickler"
    large_capture_help = "ship its path instead, and load it on the worker"
    instead_of_a_name = ", or serialize with cloudpickle"


LIBRARY = Library(
    "array builtins collections",
    handles=handles.HANDLES,
    seen_through="argparse.Namespace builtins.BaseException collections.ChainMap collections.UserDict "
    "collections.UserList types.SimpleNamespace",
    serializers=[Pickle, copying.DeepCopy],
    compared=compared.COMPARED,
    standing=compared.STANDING,
    dumps=[
        Dump("_pickle", "dump dumps", "", "pickle"),
        Dump("_pickle.Pickler", "dump", "", "pickle"),
        Dump("pickle", "dump", "obj", "pickle"),
        Dump("copy", "deepcopy", "x", "deepcopy"),
    ],
    substitutes=buffers.SUBSTITUTES,
    shortcuts=collections.SHORTCUTS,
    in_source=in_source.IN_SOURCE,
)
