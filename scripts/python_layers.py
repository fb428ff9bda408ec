"""The rules of the Python package: its layers, no circle, no library in its core, and no harm to the job."""

import ast
import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

PACKAGE = Path("python/shipscan")

# A part may use itself, those that it names, and whatever they may use.
USES: dict[str, list[str]] = {
    "_walker": [],
    "_platform": [],
    "_imports": ["_platform"],
    "_receiver": [],
    "_report": ["_imports", "_walker"],
    "_model": ["_receiver", "_report"],
    "_pickling": ["_model"],
    "_fork": ["_model"],
    "_source": ["_model"],
    "_verify": ["_pickling"],
    "_compare": ["_source"],
    "_examine": ["_fork", "_source", "_verify"],
    "_postmortem": ["_examine"],
    "_hooks": ["_compare", "_postmortem"],
    "_libraries": ["_hooks"],
    "_lint": ["_model"],
    "_cli": ["_hooks", "_lint"],
    "_inspect": ["_examine"],
    "_install": ["_hooks", "_inspect"],
    "_register": ["_model"],
    "_why": ["_install", "_libraries"],
    "__init__": ["_register", "_why"],
    "__main__": ["_cli"],
}
NAMES_LIBRARIES = ("_libraries", "_inspect", "_why", "__init__")  # The others in the public interface.
DEPENDENCIES = {"cloudpickle"}
# Programs of other processes, in which there is no job yet or any more.
OWN_PROCESSES = ("_hooks/startup/sitecustomize.py", "_verify/dump.py", "_verify/load.py", "_lint/")
EXCUSES = ("# Ends the process.", "# Runs in a process that may lack shipscan.")


def usable_from(part: str) -> set[str]:
    return {part}.union(*map(usable_from, USES[part]))


def nodes_of(node: ast.AST, around: tuple[ast.AST, ...] = ()) -> Iterator[tuple[ast.AST, tuple[ast.AST, ...]]]:
    """Each with those that enclose it."""
    yield node, around
    for child in ast.iter_child_nodes(node):
        yield from nodes_of(child, (*around, node))


def imported_by(node: ast.AST, modules: set[str]) -> list[str]:
    if isinstance(node, ast.ImportFrom):
        names = (f"{node.module}.{alias.name}" for alias in node.names)
        return [name if name in modules or node.module == "shipscan" else str(node.module) for name in names]
    return [alias.name for alias in node.names] if isinstance(node, ast.Import) else []


def libraries_in(trees: list[ast.Module]) -> set[str]:
    calls = (node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Call))
    rows = (ast.literal_eval(call.args[0]) for call in calls if ast.unparse(call.func) == "Library")
    return {name for row in rows for name in row.split()} - DEPENDENCIES - sys.stdlib_module_names


def harms(node: ast.AST, around: tuple[ast.AST, ...], lines: list[str]) -> Iterator[str]:
    def is_excused(each: ast.AST) -> bool:
        return isinstance(each, ast.ExceptHandler) and lines[each.lineno - 1].endswith(EXCUSES)

    if isinstance(node, ast.ExceptHandler) and not is_excused(node):
        reraises = isinstance(node.body[-1], ast.Raise) and node.body[-1].exc is None
        if not reraises and ast.unparse(node.body[0]) != f"pass_on({node.name})":
            yield "this may swallow a signal handler's exception; start it with pass_on()"
    if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("suppress"):
        yield "this may swallow a signal handler's exception; use ignoring()"
    if isinstance(node, (ast.Import, ast.ImportFrom)) and any(isinstance(each, ast.FunctionDef) for each in around):
        items = [ast.unparse(item) for each in around if isinstance(each, ast.With) for item in each.items]
        handlers = [handler for each in around if isinstance(each, ast.Try) for handler in each.handlers]
        if "importing()" not in items and not any(map(is_excused, handlers)):
            yield "a fork could split this import, since it is outside importing()"


def library_faults(part: str, node: ast.AST, around: tuple[ast.AST, ...], libraries: set[str]) -> Iterator[str]:
    packages = [name.partition(".")[0] for name in imported_by(node, set())]
    if part == "_libraries" and len(around) == 1:
        yield from (f"imports {name} at the top" for name in packages if name in libraries | DEPENDENCIES)
    if isinstance(node, ast.Constant) and isinstance(node.value, str) and not isinstance(around[-1], ast.Expr):
        packages += re.findall(r"^(\w+)(?:[.:]\w|$)", node.value)
    if part not in NAMES_LIBRARIES:
        yield from (f"the core names the library {name}" for name in packages if name in libraries)


def faults() -> Iterator[str]:
    files = {
        ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): file
        for file in sorted(PACKAGE.rglob("*.py"))
    }
    trees = {module: ast.parse(file.read_bytes()) for module, file in files.items()}
    libraries = libraries_in(list(trees.values()))
    graph: dict[str, set[str]] = {module: set() for module in files}
    for module, file in files.items():
        part, lines = (*module.split("."), "__init__")[1], file.read_text().splitlines()
        if part not in USES:
            yield f"{file}: {part} has no row in {Path(__file__).name}"
            continue
        for node, around in nodes_of(trees[module]):
            found = list(library_faults(part, node, around, libraries))
            if not str(file.relative_to(PACKAGE)).startswith(OWN_PROCESSES):
                found += harms(node, around, lines)
            is_for_types = any(
                isinstance(each, ast.If) and ast.unparse(each.test) == "TYPE_CHECKING" for each in around
            )
            for name in (name for name in imported_by(node, set(files)) if name.startswith("shipscan.")):
                if (used := name.split(".")[1]) not in usable_from(part):
                    found.append(f"{part} may not use {used}")
                if not is_for_types:
                    graph[module].add(name)
            yield from (f"{file}:{getattr(node, 'lineno', 0)}: {fault}" for fault in found)
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        yield "a circle of imports: " + " -> ".join(error.args[1])
