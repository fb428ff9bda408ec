"""The package carries the notices of what its wheels bundle."""

import re
from importlib import resources


def test_the_index_and_the_texts_agree():
    folder = resources.files("shipscan") / "third_party_notices"
    linked = set(re.findall(r"\]\((\S+\.txt)\)", (folder / "README.md").read_text("utf-8")))
    assert "nanobind.txt" in linked
    assert linked == {each.name for each in folder.iterdir()} - {"README.md"}
