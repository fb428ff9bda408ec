"""Reads the programs that the manual shows with their output, and runs them as a reader would."""

import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
FILES = {"python": "example.py", "cpp": "example.cpp"}
FINDING = re.compile(r"^(?:error|warning)\[([a-z-]+)\]", re.M)


class Example(NamedTuple):
    file: str
    source: str
    commands: list[str]
    shown: list[str]

    def run(self, folder, prefix=(), env=None):
        """The status and all output of its commands. The program must be in the folder."""
        result = subprocess.run(
            [*prefix, "sh", "-ec", "\n".join(self.commands)],
            cwd=folder,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
            check=False,
        )
        return result.returncode, result.stdout

    def missing_from(self, output):
        return [line for line in self.shown if line.removesuffix("...") not in output]


class Entry(NamedTuple):
    """A section of docs/codes.md."""

    code: str
    text: str
    failing: Example
    fixed: Example

    def check(self, run):
        """`run` takes an example, and gives its status and output."""
        _, output = run(self.failing)
        assert set(FINDING.findall(output)) == set(FINDING.findall("\n".join(self.failing.shown))) == {self.code}, (
            output
        )
        assert self.failing.missing_from(output) == [], output
        status, output = run(self.fixed)
        assert status == 0, output
        assert not re.search(r"^(error|warning)\[|Traceback|ShipscanWarning", output, re.M), output
        assert self.fixed.missing_from(output) == [], output


def example_in(text, earlier=None):
    """Where the text has no program or no commands, those of the earlier example hold."""
    example = earlier._replace(shown=[]) if earlier else Example("", "", [], [])
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", text, re.M | re.S):
        if language == "console":
            lines = block.splitlines()
            commands = [line[2:] for line in lines if line.startswith("$ ")]
            example = example._replace(commands=commands, shown=[line for line in lines if not line.startswith("$ ")])
        elif language in FILES:
            example = example._replace(file=FILES[language], source=block)
    return example


def entries(file=None):
    found = []
    for text in (ROOT / "docs/codes.md").read_text().split("\n## ")[1:]:
        _, failing, fixed, _ = re.split(r"^### (?:Example|Fix|When to silence it)\n", text, flags=re.M)
        first = example_in(failing)
        found.append(Entry(text.partition("\n")[0], text, first, example_in(fixed, first)))
    return [each for each in found if file in (None, each.failing.file)]
