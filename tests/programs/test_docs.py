"""The manual's C++ and CMake snippets are built against the installed package and run, and its links lead somewhere."""

import re

from programs import HERE, ISOLATED, ROOT, run

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/**/*.md"))]


def snippets(language):
    pages = [page for page in PAGES if page.name != "codes.md"]  # test_codes.py builds its programs.
    return [
        block for page in pages for block in re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)
    ]


def program():
    """One snippet has a main(). The others become blocks of a function that it calls."""
    blocks = snippets("cpp")
    includes = [line for block in blocks for line in block.splitlines() if line.startswith("#include")]
    bodies = [re.sub(r"^#include.*", "", block, flags=re.M) for block in blocks]
    [main] = [body for body in bodies if "int main(" in body]
    others = "".join(f"{{\n{body}}}\n" for body in bodies if body is not main)
    return "\n".join([*includes, f'#include "{HERE}/snippet_names.inc"', f"void run_snippets() {{\n{others}}}", main])


def test_the_snippets_build_and_run(prefix, tmp_path):
    (tmp_path / "trainer.cpp").write_text(program())
    (tmp_path / "CMakeLists.txt").write_text(
        f"""
        cmake_minimum_required(VERSION 3.25)
        project(snippets CXX)
        find_package(Boost CONFIG REQUIRED COMPONENTS serialization)
        add_executable(trainer trainer.cpp)
        target_link_libraries(trainer PRIVATE Boost::serialization)
        add_executable(legacy "{HERE}/static_check/plain.cpp")
        {"".join(block for block in snippets("cmake") if "FetchContent" not in block)}
        """
    )
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build", "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path / "build", "--target", "trainer")
    verdicts = re.findall(r"^shippable with (\w+)", run(*ISOLATED, tmp_path / "build/trainer").lower(), re.M)
    assert verdicts == ["shipscan", "cereal", "boost"]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    for page in PAGES:
        text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []
