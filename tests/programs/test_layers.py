import sys

import pytest
from programs import ROOT, run

PROJECT = {
    "lib/host/probe.hpp": "",
    "lib/torch/include/shipscan/torch.hpp": "",
    "python/shipscan/_hooks/__init__.py": "",
    "python/shipscan/_hooks/a.py": "import shipscan._hooks.b",
    "python/shipscan/_hooks/b.py": "",
    "python/shipscan/_libraries/acme.py": "LIBRARY = Library('acme')",
}


@pytest.mark.parametrize(
    ("file", "text", "complaint"),
    [
        ("lib/core/a.cpp", '#include "host/probe.hpp"', "lib/core may not use lib/host"),
        ("lib/core/a.cpp", '#include "../host/probe.hpp"', "lib/core may not use lib/host"),
        ("lib/native/plan/a.hpp", "#include <shipscan/torch.hpp>", "lib/native/plan may not use lib/torch"),
        ("lib/new/a.cpp", "", "has no row"),
        ("python/shipscan/_model/a.py", "from shipscan import _hooks", "_model may not use _hooks"),
        ("python/shipscan/_hooks/b.py", "from shipscan._libraries.acme import x", "_hooks may not use _libraries"),
        ("python/shipscan/_new/a.py", "", "has no row"),
        ("python/shipscan/_hooks/b.py", "from shipscan._hooks import a", "_hooks.a -> shipscan._hooks.b"),
        ("python/shipscan/_pickling/a.py", "import acme", "names the library acme"),
        ("python/shipscan/_pickling/a.py", "x = 'acme.Client'", "names the library acme"),
        ("python/shipscan/_libraries/b.py", "import acme", "imports acme at the top"),
        ("python/shipscan/_model/a.py", "def f():\n import json", "outside importing()"),
        ("python/shipscan/_model/a.py", "try: f()\nexcept OSError: pass", "may swallow a signal"),
        ("python/shipscan/_model/a.py", "with contextlib.suppress(OSError): f()", "may swallow a signal"),
    ],
)
def test_a_dependency_in_the_wrong_direction_is_refused(tmp_path, file, text, complaint):
    for name, content in {**PROJECT, file: text}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    assert complaint in run(sys.executable, ROOT / "scripts/check_layers.py", cwd=tmp_path, status=1)
