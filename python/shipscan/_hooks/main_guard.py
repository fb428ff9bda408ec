"""The report on a script that starts spawned workers outside `if __name__ == "__main__"`."""

from __future__ import annotations

from shipscan._hooks import state
from shipscan._hooks.shipment import options_for
from shipscan._model.source import line_of
from shipscan._walker import Label, Problem, Result, record


def missing_at(site: state.Site) -> Result:
    """`site` is the line of the script's top level. There is no finding if the job has silenced it."""
    file, line = site
    options = options_for("__main__")
    result = record(Label("module", file, False, ""), [([], Problem("no-main-guard"))], options, "forking")
    if not result.findings(False):
        return result
    text = line_of(file, line) if options.source_lines else ""
    return result.amended(0, (file, line, 0, text, "__main__", "starts workers"))
