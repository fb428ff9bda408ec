"""How things stood when a worker was forked. What the parent starts or opens later does not concern that worker."""

from __future__ import annotations

import sys
from typing import Any, NamedTuple

from shipscan._model.rules import Device
from shipscan._model.table import table


def started_devices() -> list[Device]:
    return [device for device in table().devices if device.is_started()]


class Snapshot(NamedTuple):
    devices: list[Device]
    main: dict[str, int]
    """The ids of the script's globals. Other modules' are taken to be as they are now."""

    @classmethod
    def now(cls) -> Snapshot:
        return cls(started_devices(), {name: id(value) for name, value in list(_main().items())})

    def lacks(self, value: object, scope: dict[str, Any]) -> bool:
        """Whether it is one of those globals, and was assigned after the fork."""
        if scope is not _main():
            return False
        names = [name for name, each in list(scope.items()) if each is value]
        return bool(names) and all(self.main.get(name) != id(value) for name in names)


def _main() -> dict[str, Any]:
    return getattr(sys.modules.get("__main__"), "__dict__", {})
