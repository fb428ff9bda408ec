"""The one answer to "whose code is this?". Paths go through the user's code, and stop at a library's.

1. `user_folders` and `library_folders` decide first, by the longest match.
2. The job's own package is the user's, however it was installed. That is the one which was started with `-m` or as a
   command, or which called shipscan, or whose project folder holds the script or the working directory.
3. The standard library, and whatever else an installer has put in place, is a library's. All the rest is the user's.
"""

from __future__ import annotations

import functools
import os
import sys
import types
from collections.abc import Iterable

from shipscan._model import installs
from shipscan._model.classes import is_static, module_of, printable
from shipscan._model.signals import ignoring
from shipscan._model.table import table
from shipscan._platform import system

MAIN = ("__main__", "__mp_main__")
_OWN_FOLDER = os.path.dirname(os.path.dirname(__file__)) + os.sep
_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep  # `sysconfig` takes a lock, which a fork could split.


def is_shipscans(file: str) -> bool:
    return file.startswith(_OWN_FOLDER)


def is_standard(file: str) -> bool:
    return file.startswith("<frozen ") or (file.startswith(_STANDARD_LIBRARY) and not installs.is_site_folder(file))


def _longest_match(folders: Iterable[str], file: str) -> int:
    return max((len(each) for each in folders if (file + os.sep).startswith(each.rstrip(os.sep) + os.sep)), default=0)


def _namespace(module: str) -> dict[str, object]:
    found = sys.modules.get(module)
    return types.ModuleType.__getattribute__(found, "__dict__") if issubclass(type(found), types.ModuleType) else {}


def package_folder(module: str) -> str | None:
    """Where the package of a module that has been imported lies, unless that is a library which the table knows."""
    parts = module.split(".")
    if parts[0] in (*MAIN, "shipscan") or parts[0] in table().packages or parts[0] in sys.stdlib_module_names:
        return None
    # A namespace package has no file, and may be shared with libraries.
    files = (_namespace(".".join(parts[: i + 1])).get("__file__") for i in range(len(parts)))
    file = next((each for each in files if type(each) is str), None)
    return file and os.path.realpath(os.path.dirname(file) if os.path.basename(file) == "__init__.py" else file)


def _main_script() -> str | None:
    file = _namespace("__main__").get("__file__")
    return os.path.realpath(file) if type(file) is str else None


def _started_package() -> str | None:
    script, spec = _main_script(), _namespace("__main__").get("__spec__")
    module = getattr(spec, "name", None)
    if module in (None, "__main__") and script and (command := system.command_of(script)):
        module = installs.module_behind_command(command) or module
    if not module or module.partition(".")[0] in ("shipscan", *table().packages, *sys.stdlib_module_names):
        return None
    return package_folder(module) or script


def _installs() -> list[installs.Install]:
    folders = (os.path.realpath(entry) for entry in list(sys.path) if type(entry) is str)
    return [each for folder in folders for each in installs.installs_in(folder)]


def _is_own(install: installs.Install, script: str | None) -> bool:
    """A script or a working directory in an environment inside the project says nothing about the project."""
    places = [script]
    with ignoring(OSError):  # The working directory is gone.
        places.append(os.getcwd())
    project = [install.project] if install.project else []
    return any(place and not installs.is_site_folder(place) and _longest_match(project, place) for place in places)


class Ownership:
    def __init__(self, user_folders: tuple[str, ...], library_folders: tuple[str, ...], caller: str) -> None:
        self._users = [os.path.realpath(folder) for folder in user_folders]
        self._libraries = [os.path.realpath(folder) for folder in library_folders]
        self._caller = caller
        self._answers: dict[str, bool] = {}
        self._found_for: tuple[object, ...] = ()
        self._found: tuple[list[str], list[str]] = [], []

    def _installed(self) -> tuple[list[str], list[str]]:
        """The paths of the job's own packages, and those of libraries outside site-packages."""
        if (now := (_namespace("__main__").get("__file__"), *sys.path)) != self._found_for:
            script, own, others = _main_script(), [_started_package(), package_folder(self._caller)], list[str]()
            for install in _installs():
                (own if _is_own(install, script) else others).extend(install.paths)
            self._found, self._found_for = ([each for each in own if each], others), now
        return self._found

    def job_folders(self) -> list[str]:
        """For a worker, which has another `__main__` and cannot tell."""
        return [each for each in self._installed()[0] if not _longest_match([each], sys.prefix)]

    def is_library(self, file: str) -> bool:
        if (answer := self._answers.get(file)) is None:
            answer = self._answers[file] = self._decide(file)
        return answer

    def _decide(self, file: str) -> bool:
        if file.startswith("<"):
            return is_standard(file)
        path = os.path.realpath(file)
        if (user := _longest_match(self._users, path)) != (library := _longest_match(self._libraries, path)):
            return library > user
        if is_standard(file) or is_shipscans(file):
            return True
        if path == _main_script() and not installs.is_site_folder(path):
            return False
        own, others = self._installed()
        if installs.is_site_folder(file) or installs.is_site_folder(path):
            return not _longest_match(filter(installs.is_site_folder, own), path)
        return _longest_match(others, path) > _longest_match(own, path)

    def origin(self, cls: type) -> tuple[str, bool]:
        """The file that defines the class, and whether that is a library's."""
        name = module_of(cls)
        if is_static(cls):
            return "", True
        if name in MAIN:
            return "", False
        for candidate in (name, name.partition(".")[0]):
            if type(file := _namespace(candidate).get("__file__")) is str:
                return printable(file), self.is_library(file)
        return "", name in sys.builtin_module_names


@functools.lru_cache(maxsize=32)
def ownership_of(
    user_folders: tuple[str, ...] = (), library_folders: tuple[str, ...] = (), caller: str = "__main__"
) -> Ownership:
    """`caller` is the module that has called shipscan."""
    return Ownership(user_folders, library_folders, caller)
