"""pytest, whose report on a test that failed in a dump gets a section of ours."""

from __future__ import annotations

import sys
from collections.abc import Generator
from typing import Any

from shipscan._hooks import uncaught
from shipscan._model.rules import Library


def plug_in() -> object:
    class Shipscan:
        @sys.modules["pytest"].hookimpl(hookwrapper=True)  # type: ignore[untyped-decorator]
        def pytest_runtest_makereport(self, call: Any) -> Generator[None, Any, None]:
            report = (yield).get_result()
            if report.failed and call.excinfo and (text := uncaught.text_on(call.excinfo.value)):
                report.sections.append(("shipscan", text))

    return Shipscan()


LIBRARY = Library("pytest _pytest")
