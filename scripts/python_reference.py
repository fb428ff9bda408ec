"""The reference page of the names in `shipscan.__all__`. It parses their source, so nothing has to be built."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

PACKAGE = Path("python/shipscan")
WIDTH = 100
OPENING = """# Python reference

Everything that `import shipscan` offers. The [Python guide](python.md) shows how the parts are used."""
SECTIONS = {"Args": "Argument", "Raises": "Raises"}


def public_definitions() -> Iterator[ast.FunctionDef | ast.ClassDef]:
    body = ast.parse((PACKAGE / "__init__.py").read_text()).body
    [names] = [
        each.value for each in body if isinstance(each, ast.Assign) and ast.unparse(each.targets[0]) == "__all__"
    ]
    for statement in body:
        if isinstance(statement, ast.ImportFrom) and (statement.module or "").startswith("shipscan."):
            file = PACKAGE / f"{(statement.module or '').removeprefix('shipscan.')}.py"
            wanted = {alias.name for alias in statement.names} & set(ast.literal_eval(names))
            for each in ast.parse(file.read_text()).body if wanted else ():
                if isinstance(each, (ast.FunctionDef, ast.ClassDef)) and each.name in wanted:
                    yield each


def spelled(node: ast.AST) -> str:
    """As a user would write it: without the package's private alias."""
    return ast.unparse(node).replace("'", '"').replace("_Folders", "Iterable[str | os.PathLike[str]]")


def parameter(argument: ast.arg, default: ast.expr | None) -> str:
    return spelled(argument) + (f" = {spelled(default)}" if default else "")


def signature(function: ast.FunctionDef) -> str:
    given = function.args
    defaults = [None] * (len(given.args) - len(given.defaults)) + given.defaults
    parts = [parameter(*each) for each in zip(given.args, defaults, strict=True) if each[0].arg != "self"]
    parts += ["*"] * bool(given.kwonlyargs)
    parts += [parameter(*each) for each in zip(given.kwonlyargs, given.kw_defaults, strict=True)]
    parts += [f"**{spelled(given.kwarg)}"] if given.kwarg else []
    result = spelled(function.returns) if function.returns else "None"
    line = f"{function.name}({', '.join(parts)}) -> {result}"
    if len(line) <= WIDTH:
        return line
    return f"{function.name}(\n" + "".join(f"    {each},\n" for each in parts) + f") -> {result}"


def table(heading: str, rows: list[tuple[str, str]]) -> str:
    cells = [(name.replace("|", "\\|"), " ".join(text.split())) for name, text in rows]
    return "\n".join([f"| {heading} | Meaning |", "|---|---|", *(f"| `{name}` | {text} |" for name, text in cells)])


def paragraphs(definition: ast.FunctionDef | ast.ClassDef) -> Iterator[str]:
    for paragraph in (ast.get_docstring(definition) or "").split("\n\n"):
        title, _, rest = paragraph.partition(":\n")
        if title in SECTIONS:
            yield table(SECTIONS[title], re.findall(r"^    (\S[^:]*): (.*(?:\n        .*)*)", rest, re.MULTILINE))
        elif title == "Returns":
            yield "Returns " + " ".join(rest.split())
        else:
            yield paragraph


def members(cls: ast.ClassDef) -> Iterator[tuple[str, str]]:
    for each, following in zip(cls.body, [*cls.body[1:], None], strict=True):
        if isinstance(each, ast.AnnAssign):
            yield spelled(each), ast.literal_eval(following.value) if isinstance(following, ast.Expr) else ""
        elif isinstance(each, ast.FunctionDef) and not each.name.startswith("_"):
            yield signature(each), ast.get_docstring(each) or ""


def page() -> str:
    blocks = [OPENING]
    for each in public_definitions():
        if isinstance(each, ast.FunctionDef):
            head, rows = f"def {signature(each)}", []
        else:
            head, rows = (
                f"class {each.name}" + "".join(f"({spelled(base)})" for base in each.bases),
                list(members(each)),
            )
        blocks += [f"## `{each.name}`", f"```py\n{head}\n```", *paragraphs(each)]
        blocks += [table("Member", rows)] if rows else []
    for statement in ast.parse((PACKAGE / "__init__.py").read_text()).body:
        if isinstance(statement, ast.AnnAssign):
            name = spelled(statement.target)
            blocks += [f"## `{name}`", f"```py\n{name}: {spelled(statement.annotation)}\n```"]
    return "\n\n".join(blocks) + "\n"
