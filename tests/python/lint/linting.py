"""Lints in this process. A file in `projects/` holds many projects, each file after a line `--- project/name`."""

import re
import textwrap
from pathlib import Path

from shipscan._lint.report import report_of
from shipscan._lint.search import Search
from shipscan._lint.settings import Settings


def projects_in(archive):
    _, *parts = re.split(r"^--- (.*)\n", (Path(__file__).parent / "projects" / archive).read_text(), flags=re.M)
    projects = {}
    for name, text in zip(parts[::2], parts[1::2], strict=True):
        project, _, file = name.partition("/")
        projects.setdefault(project, {})[file] = text
    return projects


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text))


def lint(folder, start_method="spawn"):
    search = Search([str(file) for file in sorted(folder.rglob("*.py"))], [str(folder)], start_method)
    search.run()
    assert search.failures == []
    assert [source.problem for source in search.sources if source.problem] == []
    return report_of(search, Settings(folder), ".")["findings"]


def places(findings):
    return sorted((Path(each["location"]["file"]).name, each["location"]["line"]) for each in findings)


def marked(files):
    lines = ((name, *each) for name, text in files.items() for each in enumerate(text.splitlines(), 1))
    return sorted((Path(name).name, number) for name, number, line in lines if line.endswith("# here"))
