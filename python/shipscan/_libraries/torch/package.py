"""The job's own `torch`. No rule runs before the job has imported it."""

from __future__ import annotations

import sys
from typing import Any


class _Package:
    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or "torch" not in sys.modules:
            raise AttributeError(name)
        return vars(self).setdefault(name, getattr(sys.modules["torch"], name))


torch: Any = _Package()
