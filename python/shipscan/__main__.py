"""`python -m shipscan`, and the `shipscan` that pip installs. Both start the compiled command, which has the parser."""

from __future__ import annotations

import os
import sys
from typing import NoReturn

from shipscan import _walker
from shipscan._cli.interpreter import this_interpreter
from shipscan._model import faults
from shipscan._platform import system


def main() -> NoReturn:
    command = os.path.join(os.path.dirname(_walker.__file__), "_bin", "shipscan" + system.program_suffix)
    caller = [*this_interpreter(), *["-m"] * (__name__ == "__main__")]
    try:
        system.become([command, *(f"--caller={word}" for word in caller), *sys.argv[1:]], os.environ)
    except OSError as error:  # Ends the process.
        faults.say(f"shipscan: cannot start {command}: {error.strerror}")
        sys.exit(2)


if __name__ == "__main__":
    main()
