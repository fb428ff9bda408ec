"""The manual's Python snippets run."""

import re
from pathlib import Path

from jobs import passes

ROOT = Path(__file__).parents[3]
WHOLE_PROGRAMS = ("codes.md", "fork-to-spawn.md", "lint.md")  # The tests in tests/inspector cover those.
NAMES = """
import torch
batch = torch.ones(4, 2)
dataset = torch.utils.data.TensorDataset(batch)
loader = torch.utils.data.DataLoader(dataset, num_workers=1)
def train():
    return len(dataset)
"""


def test_the_snippets_run(tmp_path):
    pages = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    pages = [page for page in pages if page.name not in WHOLE_PROGRAMS]
    blocks = [block for page in pages for block in re.findall(r"^```python\n(.*?)^```", page.read_text(), re.M | re.S)]
    assert len(blocks) >= 4
    passes(tmp_path, NAMES + "".join(f"{block}\nshipscan.uninstall()\n" for block in blocks))
