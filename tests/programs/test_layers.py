import sys

import pytest
from programs import ROOT, run


@pytest.mark.parametrize(
    ("file", "text", "complaint"),
    [
        ("lib/core/a.cpp", '#include "host/probe.hpp"', "lib/core may not use lib/host"),
        ("lib/core/a.cpp", '#include "../host/probe.hpp"', "lib/core may not use lib/host"),
        ("lib/native/plan/a.hpp", "#include <shipscan/torch.hpp>", "lib/native/plan may not use lib/torch"),
        ("lib/new/a.cpp", "", "has no row"),
        ("python/shipscan/_libraries/a.py", "from shipscan import _hooks", "may not use _hooks"),
    ],
)
def test_a_dependency_in_the_wrong_direction_is_refused(tmp_path, file, text, complaint):
    for name, content in {"lib/host/probe.hpp": "", "lib/torch/include/shipscan/torch.hpp": "", file: text}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    assert complaint in run(sys.executable, ROOT / "scripts/check_layers.py", cwd=tmp_path, status=1)
