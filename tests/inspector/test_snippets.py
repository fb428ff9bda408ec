"""The manual's command lines run."""

import pickle
import re
import shlex
import subprocess

from command import ROOT, shipscan

TRAINER = """
namespace data { struct Loader { int size; }; }
#line 120
int main() { data::Loader loader{}; return [loader] { return loader.size; }(); }
"""
SCRIPT = "import multiprocessing\nif __name__ == '__main__':\n    multiprocessing.Process(target=int).start()"


def test_the_command_lines_run(tmp_path):
    (tmp_path / "train.cpp").write_text(TRAINER)
    subprocess.run(["g++", "-g", "train.cpp", "-o", "legacy"], cwd=tmp_path, check=True)
    (tmp_path / "train.py").write_text(SCRIPT)
    for name in ("model", "old", "new"):
        (tmp_path / f"{name}.pt").write_bytes(pickle.dumps({"weights": bytes(999)}))

    text = "".join((ROOT / page).read_text() for page in ("README.md", "docs/command.md", "docs/hooks.md"))
    lines = re.findall(r"^shipscan .*", "".join(re.findall(r"^```sh\n(.*?)^```", text, re.M | re.S)), re.M)
    assert len(lines) >= 10
    for line in lines:
        if "./trainer" not in line:  # The C++ snippets' build checks that one.
            shipscan(*shlex.split(line, comments=True)[1:], cwd=tmp_path)
