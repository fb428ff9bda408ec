"""How users and plug-ins add to the table of rules."""

from __future__ import annotations

from shipscan._imports import importing


def register_type(cls_or_name: type | str, code: str = "unpicklable", help: str = "") -> None:
    """Says what it means when an instance of this class, or of a subclass, cannot be shipped.

    Whatever fails inside such an instance is one finding, at the instance, with this code and help. One that can be
    shipped gets no finding. Registering a class again replaces what was said, shipscan's own rule included.

    Args:
        cls_or_name: A class, or its name with its module, such as "acme.Client". A name imports nothing.
        code: The code of an error, such as "connection"; `shipscan explain` lists them.
        help: The fix; by default that of the code.

    Raises:
        TypeError: If the first argument is neither a class nor a name.
        ValueError: For a name with no module, a built-in type such as `dict`, or a code that is not an error's.
    """
    with importing():
        from shipscan._model.kinds import PERMANENT_CLASSES
        from shipscan._model.rules import Handle
        from shipscan._model.table import registered
        from shipscan._walker import error_codes

    if isinstance(cls_or_name, str):
        if "." not in cls_or_name or not all(part.isidentifier() for part in cls_or_name.split(".")):
            raise ValueError(f'a class is named with its module, as in "acme.Client", but this is {cls_or_name!r}')
    elif not isinstance(cls_or_name, type):
        raise TypeError(f"register_type takes a class or its name, not a {type(cls_or_name).__name__}")
    elif id(cls_or_name) in PERMANENT_CLASSES or cls_or_name is object:
        raise ValueError(f"{cls_or_name.__name__} is built in and cannot be registered; register what holds it")
    if code not in error_codes():
        raise ValueError(f'code must be that of an error, such as "connection" or "file-handle", but is {code!r}')
    if not isinstance(help, str):
        raise TypeError(f"help must be a string, not a {type(help).__name__}")
    key = cls_or_name if isinstance(cls_or_name, str) else id(cls_or_name)
    registered.pop(key, None)
    registered[key] = cls_or_name, Handle("", code, help, whole=True, has_own_fix=bool(help))
