"""Writes the manual's reference pages from the docstrings and the public headers. Run from the project's root."""

from pathlib import Path

import cpp_reference
import python_reference

NOTICE = "<!-- Made from the source by `./dev format`. Edit the source, not this page. -->\n\n"


def pages() -> dict[Path, str]:
    return {
        Path("docs/python-reference.md"): NOTICE + python_reference.page(),
        Path("docs/cpp-reference.md"): NOTICE + cpp_reference.page(),
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text)
