"""`shipscan check` for Python: runs a script up to its first ship point, reports, and ends the process there."""

from __future__ import annotations

import atexit
import builtins
import functools
import importlib
import importlib.machinery
import os
import sys
import threading
import traceback
import types
from collections.abc import Iterable
from typing import NamedTuple, NoReturn

from shipscan import _hooks
from shipscan._cli.request import CLEAN, COULD_NOT_CHECK, ERRORS
from shipscan._hooks import main_guard, policy, state
from shipscan._hooks.shipment import Shipment, examine
from shipscan._model import faults
from shipscan._model.call import Call
from shipscan._model.classes import MISSING
from shipscan._model.signals import ignoring, pass_on
from shipscan._report import Report
from shipscan._source.guards import unguarded_line
from shipscan._walker import Result

_SECONDS_TO_CLEAN_UP = 30


class _Outcome(NamedTuple):
    """What was found at one ship point."""

    result: Result
    destination: str
    site: state.Site | None
    start_method: str | None

    def has_errors(self) -> bool:
        return not self.result.verdict()[0]

    def badness(self) -> tuple[bool, bool]:
        return self.has_errors(), bool(self.result.findings(False))


class Checker(policy.Refuse):
    is_dry_run = True

    def __init__(self, serializer: str | None, start_method: str | None, report_to: str) -> None:
        self._serializer = serializer
        self.default_start_method = start_method
        self._named_start_methods = {start_method}
        self._report_to = os.path.abspath(report_to)
        self._name = self._module = ""
        self._main = types.ModuleType("__main__")
        self._earlier: list[_Outcome] = []
        """On what was shipped without launching anything."""
        self._unguarded: _Outcome | None = None
        """On the first start of workers that each of them would repeat."""
        self._ending = threading.RLock()
        os.dup2(2 if sys.stderr else os.open(os.devnull, os.O_WRONLY), 1)  # Only the command's report goes to stdout.

    def check(self, target: str, arguments: list[str]) -> NoReturn:
        source, colon, self._name = target.rpartition(":")
        if not colon or os.path.isfile(target):
            source, self._name = target, ""
        elif not all(part.isidentifier() for part in self._name.split(".")):
            self._fail(f"{target} must end in a name, as in train.py:train")
        is_module = (
            bool(self._name)
            and not os.path.isfile(source)
            and not source.endswith(".py")
            and not os.path.dirname(source)
        )
        sys.argv = [source, *arguments]
        policy.current = self
        _hooks.start(state.Settings(caller=source if is_module else "__main__"))
        try:
            self._import(source) if is_module else self._run(source)
        except SystemExit as ending:  # Ends the process.
            if ending.code not in (None, 0):
                self._fail(f"{source} exited before its first ship point: sys.exit({ending.code!r})")
        except Exception as error:  # Ends the process.
            if is_module and isinstance(error, ModuleNotFoundError) and f"{source}.".startswith(f"{error.name}."):
                self._fail(f"there is no file or module named {source}")
            frames = error.__traceback__
            while frames and frames.tb_frame.f_code.co_filename == __file__:
                frames = frames.tb_next
            faults.say("".join(traceback.format_exception(type(error), error, frames)).rstrip())
            self._fail(f"{source} failed before its first ship point")
        try:
            if self._name:
                self._report([self._examine_name(None, None)])
            if self._earlier:
                self._report(self._earlier)
            if self._unguarded:
                self._report([self._unguarded])
        except Exception as error:
            pass_on(error)
            self.on_fault(error)
        self._fail(f"{source} ended without reaching a ship point; name what to inspect, as in {source}:train")

    def _import(self, module: str) -> None:
        if os.getcwd() not in sys.path:
            sys.path.insert(0, os.getcwd())
        self._module = module
        importlib.import_module(module)

    def _run(self, script: str) -> None:
        try:
            with open(script, "rb") as file:
                source = file.read()
        except OSError as error:
            pass_on(error)
            self._fail(f"cannot read {script}: {error.strerror}")
        if b"\0" in source:
            self._fail(f"{script} is not a Python script")
        path = os.path.abspath(script)
        loader = importlib.machinery.SourceFileLoader("__main__", path)
        vars(self._main).update(__file__=path, __builtins__=builtins, __loader__=loader, __cached__=None)
        sys.modules["__main__"] = self._main
        has_current_folder = not sys.flags.isolated and not getattr(sys.flags, "safe_path", False)
        sys.path[:has_current_folder] = [os.path.dirname(os.path.realpath(script))]
        exec(compile(source, path, "exec", dont_inherit=True), vars(self._main))

    def look(self, sent: Iterable[Shipment], site: state.Site | None, launches: bool) -> None:
        """Called at each ship point. It returns only if the script may go on."""
        shipments = list(sent)
        if not shipments or (self._name and not launches):
            return
        self._check_guard(shipments[0].destination, shipments[0].receiver.start_method)
        if self._name:
            self._report([self._examine_name(shipments[0], site)])
        outcomes = [self._examine(each, site) for each in shipments]
        if launches or any(each.has_errors() for each in outcomes):
            self._report(outcomes + self._earlier)
        self._earlier = [max(outcomes + self._earlier, key=_Outcome.badness)]

    def on_start_method_named(self, method: str) -> None:
        self._named_start_methods.add(method)

    def on_start(self, destination: str, method: str, is_real: bool) -> None:
        if self._check_guard(destination, method) and is_real and self._unguarded and self._unguarded.has_errors():
            self._report([self._unguarded])  # The process would fail, and take the script with it.

    def _check_guard(self, destination: str, method: str | None) -> bool:
        """Whether the workers that start here would come here too."""
        if method not in ("spawn", "forkserver"):
            return False
        site = unguarded_line(vars(self._main), state.ownership().is_library)
        if site and not self._unguarded:
            self._unguarded = _Outcome(main_guard.missing_at(site), destination, site, method)
        return bool(site)

    def on_fault(self, error: Exception) -> NoReturn:
        self._fail(str(error) if isinstance(error, ImportError) else f"could not check: {faults.summary_of_own(error)}")

    def _examine(self, shipment: Shipment, site: state.Site | None) -> _Outcome:
        method = shipment.receiver.start_method
        if self._serializer not in (None, shipment.serializer):
            receiver = shipment.receiver._replace(start_method=None)
            shipment = Shipment(shipment.call, shipment.destination, self._serializer, receiver, spawning=True)
        result = examine(shipment, site).report._result
        assert isinstance(result, Result)
        return _Outcome(result, shipment.destination, site, method)

    def _find(self, name: str) -> object:
        """A variable of the script's functions that are running, or else a global."""
        names = vars(sys.modules.get(self._module, self._main) if self._module else self._main)
        for frame, _ in traceback.walk_stack(None):
            if frame.f_globals is names and name in frame.f_locals:
                return frame.f_locals[name]
        return names.get(name, MISSING)

    def _examine_name(self, point: Shipment | None, site: state.Site | None) -> _Outcome:
        first, *rest = self._name.split(".")
        found = self._find(first)
        if found is MISSING:
            self._fail(f"{sys.argv[0]} has no {first} " + ("at its first ship point" if point else "when it ends"))
        try:
            found = functools.reduce(getattr, rest, found)
        except AttributeError as error:
            pass_on(error)
            self._fail(f"cannot find {self._name}: {error}")
        call = Call(self._name.rpartition(".")[2], type(found), (), found)
        shipment = point._replace(call=call, sent_anyway=None) if point else Shipment(call, "", "cloudpickle")
        return self._examine(shipment, site)

    def _report_on(self, outcome: _Outcome) -> Report:
        result, destination, site, method = outcome
        if self._unguarded and self._unguarded is not outcome:
            result = result.joined(self._unguarded.result)
        destination = destination.removesuffix(" (forked)").removesuffix(f" (start method {method})")
        file, line = site or ("", 0)
        by_default = method is not None and method not in self._named_start_methods
        return Report(result.checked_at(destination, file, line, method or "", by_default))

    def _report(self, outcomes: list[_Outcome]) -> NoReturn:
        report = self._report_on(max(outcomes, key=_Outcome.badness))
        self._ending.acquire()  # Another thread may reach a ship point too.
        try:
            with open(self._report_to, "w", encoding="utf-8") as file:
                file.write(report.to_json())
        except OSError as error:
            pass_on(error)
            self._fail(f"cannot write {self._report_to}: {error.strerror}")
        self._end(CLEAN if report.ok else ERRORS)

    def _fail(self, message: str) -> NoReturn:
        self._ending.acquire()
        sys.stderr = sys.__stderr__
        faults.say(f"shipscan: {message}")
        self._end(COULD_NOT_CHECK)

    def _end(self, status: int) -> NoReturn:
        """No exception is raised: the script could catch it, or save a checkpoint in a `finally`.

        Exit handlers do run, since they stop what the script has started, such as a local cluster.
        """
        try:
            for stream in filter(None, (sys.stdout, sys.stderr)):
                with ignoring(OSError, ValueError):
                    stream.flush()
            state.thread.inside = True
            threading.Timer(_SECONDS_TO_CLEAN_UP, os._exit, (status,)).start()
            atexit._run_exitfuncs()
        finally:
            os._exit(status)
