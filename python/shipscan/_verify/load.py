"""The second half of verification: the program of a fresh interpreter, which need not be able to import shipscan."""

import contextlib
import io
import json
import mmap
import os
import pickle
import pkgutil
import runpy
import sys
from multiprocessing import resource_tracker
from pathlib import Path
from typing import Any


def _traced_unpickler(file: Any, folder: Path) -> Any:
    """Publishes the position of each opcode before it runs."""
    with (folder / "position").open("w+b") as shared:
        shared.truncate(8)
        position = memoryview(mmap.mmap(shared.fileno(), 0)).cast("Q")
    pure: Any = pickle._Unpickler

    class Dispatch(dict[int, Any]):
        def __getitem__(self, opcode: int) -> Any:
            position[0] = file.tell() - 1
            return super().__getitem__(opcode)

    return type("Traced", (pure,), {"dispatch": Dispatch(pure.dispatch)})


def compare(copy: object, folder: Path, digests: str) -> None:
    """`digests` is the file of that module."""
    with contextlib.suppress(Exception):  # The parent then says that nothing was compared.
        found = runpy.run_path(digests)["differences"](json.loads((folder / "outline").read_text()), copy)
        (folder / "differences").write_text(json.dumps(found))


def load_and_exit(folder: Path) -> None:
    settings = json.loads((folder / "dumped").read_text())
    facts_of = runpy.run_path(settings["error_facts"])["facts_of"]
    sys.path[:] = settings["path"]
    # A tracker would remove the job's shared memory when this process ends.
    vars(resource_tracker).update(register=lambda *_: None, unregister=lambda *_: None)
    main: dict[str, Any] = {}
    outcome = None
    with (folder / "payload").open("rb") as file:
        base = _traced_unpickler(file, folder) if settings["traced"] else pickle.Unpickler

        class Loader(base):  # type: ignore[misc,valid-type]
            def find_class(self, module: str, name: str) -> Any:
                module = "__main__" if module == "__mp_main__" else module
                try:
                    return super().find_class(module, name)
                except (ImportError, AttributeError):
                    if settings["unpickler"].startswith("pickle:"):
                        raise
                    # A serializer may write names that only its own unpickler knows.
                    return pkgutil.resolve_name(settings["unpickler"])(io.BytesIO()).find_class(module, name)

        # Kept until the exit, so that no loaded object's __del__ runs: it could remove the job's files.
        loader = Loader(file)
        definitions = pickle.Unpickler((folder / "main").open("rb")) if (folder / "main").exists() else None
        try:
            if definitions:
                main = definitions.load()
                (folder / "preparing").unlink()
            vars(sys.modules["__main__"]).update(main)
            main[""] = loader.load()
        except BaseException as error:
            outcome = facts_of(error)
        (folder / "outcome").write_text(json.dumps(outcome))
        if outcome is None and not settings["traced"]:
            compare(main[""], folder, settings["digests"])
        os._exit(0)


if __name__ == "__main__":
    load_and_exit(Path(sys.argv[1]))
