"""The reference page of the public headers: their declarations and `///` comments, without the implementation.

It relies on the layout that clang-format gives them: a declaration ends at the indentation at which it began.
"""

import re
from collections.abc import Iterator
from pathlib import Path

FIRST = ("shipscan.hpp", "options.hpp", "report.hpp", "codes.hpp", "pack.hpp", "declare.hpp", "codec.hpp")
OPENING = """# C++ reference

The public headers. All names are in the namespace `shipscan`, and `<shipscan/shipscan.hpp>` includes the headers down
to `codec.hpp`. The [C++ guide](cpp.md) shows how the parts are used."""
HIDDEN = (
    r"^namespace detail \{$.*?^\}  // namespace detail$",
    r"^ private:$.*?(?=^\};)",
    r"^// NOLINT[^\n]*\n",
    r"^namespace runtime \{$.*?^\}  // namespace runtime$",
)


def headers() -> list[Path]:
    found = sorted([*Path("lib").glob("*/include/shipscan/*.hpp"), *Path("runtime/include/shipscan").glob("*.hpp")])
    return sorted(found, key=lambda each: FIRST.index(each.name) if each.name in FIRST else len(FIRST))


def public_part(source: str) -> str:
    text = "".join(re.findall(r"^namespace shipscan \{$(.*?)^\}  // namespace shipscan$", source, re.M | re.S))
    for pattern in HIDDEN:
        text = re.sub(pattern, "", text, flags=re.M | re.S)
    text = re.sub(r"\)( const)? \{ .* \}$", r")\1;", text, flags=re.M)  # A body on one line.
    text = re.sub(r"\)\s+: .* \{\}$", ");", text, flags=re.M)  # A constructor's initialisers.
    text = re.sub(r"^( *)(\S.*\))( const)? \{\n(?:\1 .*\n|\n)*?\1\}$", r"\1\2\3;", text, flags=re.M)
    macros = re.findall(r"^((?:///.*\n)+#define .*?\)) *\\$", source, re.M)
    return "\n\n".join([re.sub(r"\n+\};", "\n};", text).replace("inline ", ""), *macros])


def prose(comment: str) -> str:
    """Markdown would take `<header>` for a tag."""
    text = re.sub(r"^///? ?", "", comment, flags=re.M).strip()
    return re.sub(r"(?<!`)<shipscan/[\w.]+>", r"`\g<0>`", text)


def declarations(source: str) -> Iterator[tuple[str, str, str]]:
    """The name, the code and the comment of each."""
    for block in re.split(r"\n\n+(?=[^\s}])", public_part(source).strip()):
        comment = "".join(re.findall(r"^//.*\n?", block, re.M))
        if code := re.sub(r"^//.*\n?", "", block, flags=re.M).strip():
            head = re.sub(r"^(template <|  requires ).*\n", "", code, flags=re.M)
            name = re.match(r"(?:enum class|class|struct) (\w+)", head) or re.search(r"(operator<<|\w+)\(", head)
            if not name:
                raise ValueError(f"cannot tell what this declares: {code}")
            yield name[1], code, prose("".join(re.findall(r"^///.*\n?", comment, re.M)))


def page() -> str:
    blocks = [OPENING]
    for header in headers():
        source = header.read_text()
        opening = re.match(r"(//.*\n)*", source)
        blocks += [f"## `<shipscan/{header.name}>`", prose(opening[0] if opening else "")]
        previous = ""
        for name, code, comment in declarations(source):
            blocks += [f"### `{name}`" * (name != previous), comment, f"```c++\n{code}\n```"]
            previous = name
    return "\n\n".join(filter(None, blocks)) + "\n"
