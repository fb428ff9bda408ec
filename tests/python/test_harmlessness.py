"""Signals reach the job, shipscan's own faults are not the user's, and no value gets into a report."""

import datetime
import functools
import itertools
import os
import pickle
import signal
import sqlite3
import sys
import threading

import pytest
from jobs import passes, python, write
from oracle import findings, scan, summary
from shipscan import Receiver
from shipscan._model.source import masked
from shipscan._model.table import table

TOKEN = "hf_" + "QwErTyUiOpAsDfGhJkLzXcVbNm"


class Slotted:
    __slots__ = ("db", "unset")

    def __getattr__(self, name):
        raise AttributeError(name)


class Raising:
    def __init__(self, action):
        self.action = action

    def __getstate__(self):
        return self.action()


class Preempted(OSError):
    pass


def raise_it(error, *_):
    raise error


@pytest.fixture
def on_signal():
    before = signal.getsignal(signal.SIGUSR1)
    yield functools.partial(signal.signal, signal.SIGUSR1)
    signal.signal(signal.SIGUSR1, before)


def interrupted_at(line, action):
    """Sends the signal at the n-th different line of shipscan's that runs. None if there are fewer."""
    seen = set()

    def trace(frame, event, _):
        if "/shipscan/_" not in frame.f_code.co_filename:
            return None
        if event == "line":
            seen.add((frame.f_code.co_filename, frame.f_lineno))
            if len(seen) == line:
                sys.settrace(None)
                signal.raise_signal(signal.SIGUSR1)
        return trace

    sys.settrace(trace)
    try:
        action()
    except BaseException as error:
        return error
    finally:
        sys.settrace(None)
    return None if len(seen) < line else "swallowed"


@pytest.mark.parametrize("receiver", [None, Receiver(start_method="fork")])
@pytest.mark.parametrize("make", [SystemExit, TimeoutError, AttributeError, RuntimeError])
def test_a_handlers_exception_comes_out_of_every_line_of_a_walk(on_signal, make, receiver):
    held = Slotted()
    held.db = sqlite3.connect(":memory:")
    parts = [held, datetime.timedelta(1), Raising(lambda: 1 / 0), bytearray(9000)]

    def action():
        return scan(lambda: parts, receiver=receiver)

    action()
    for line in itertools.count(1):
        error = make()
        on_signal(functools.partial(raise_it, error))
        if (outcome := interrupted_at(line, action)) is None:
            break
        assert outcome is error, line
    assert line > 150


def test_a_handler_that_takes_itself_off_or_whose_exception_is_wrapped(on_signal):
    def handler(number, frame):
        on_signal(signal.SIG_IGN)
        raise Preempted

    def wrapping():
        try:
            signal.raise_signal(signal.SIGUSR1)
        except OSError as error:
            raise ValueError from error

    for action in (lambda: signal.raise_signal(signal.SIGUSR1), wrapping):
        on_signal(handler)
        with pytest.raises(Preempted):
            scan(Raising(action))


def test_an_inspection_during_or_after_a_signal_still_blames_the_object(on_signal):
    bad, found = Raising(functools.partial(raise_it, TimeoutError())), []

    def handler(number, frame):
        found.append(findings(bad))
        raise Preempted

    on_signal(handler)
    try:
        signal.raise_signal(signal.SIGUSR1)
    except Preempted:
        found.append(findings(Raising(lambda: 1 / 0)))
    assert found == [["reducer-raised Raising"]] * 2


def test_a_job_under_the_hooks_ends_on_sigterm(tmp_path):
    source = """
        import multiprocessing, os, shipscan, signal, sys
        class Slow:
            def __reduce__(self):
                if not sent:
                    sent.append(signal.raise_signal(signal.SIGTERM))
                return int, ()
        sent = []
        shipscan.install()
        with multiprocessing.get_context("fork").Pool(1) as pool:
            signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
            pool.apply(id, (Slow(),))
    """
    result = python(write(tmp_path, source), cwd=tmp_path)
    assert (result.returncode, result.stderr) == (143, "")


@pytest.mark.parametrize("rules", ["annotators_for", "substitute_for"])
def test_a_rule_that_fails_is_a_warning_about_shipscan_and_the_walk_goes_on(monkeypatch, rules):
    def broken(*_):
        return {}[TOKEN]

    real = getattr(table(), rules)
    asked = {"annotators_for": lambda names: [broken] * (names[0] == "datetime.date")}.get(
        rules, lambda reducer: broken if reducer is vars(datetime.date)["__reduce__"] else real(reducer)
    )
    monkeypatch.setattr(table(), rules, asked)
    report = scan({"day": datetime.date.min, "guard": threading.Lock()})
    assert summary(report) == ["lock object['guard']", "not-verified object['day']"]
    assert "no fault of the value" in str(report)
    assert TOKEN not in str(report)


def test_a_rule_that_fails_is_not_refused(tmp_path):
    passes(
        tmp_path,
        """
        import datetime, multiprocessing
        from shipscan._model.table import table
        table().annotators_for = lambda names: [lambda *_: 1 / 0] * (names[0] == "datetime.date")
        shipscan.install(mode="error", warn_bytes=10**6); listen()
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert pool.apply(str, (datetime.date.min,)) == pool.apply(format, (datetime.date.min,))
        [message] = heard()
        assert message.startswith("shipscan could not check a datetime.date (ZeroDivisionError")
        """,
    )


@pytest.mark.parametrize("closing", ["sys.stderr.close()", "os.close(2)", "sys.stderr = None", "break_pipe()"])
def test_a_job_with_no_stderr_is_unharmed(tmp_path, closing):
    source = f"""
        import multiprocessing, os, shipscan, sys
        def break_pipe():
            read, write = os.pipe()
            os.dup2(write, 2), os.close(read)
        shipscan.install(warn_bytes=100)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            {closing}
            size = pool.apply(len, (bytes(9000),))
            del shipscan._examine.serialized
            print(size, pool.apply(len, ("ab",)))
    """
    result = python(write(tmp_path, source), cwd=tmp_path)
    assert (result.returncode, result.stdout) == (0, "9000 2\n")


@pytest.mark.parametrize("module", ["shipscan._pickling.guide", "shipscan._hooks.state", "cloudpickle.cloudpickle"])
def test_a_child_forked_during_another_threads_first_inspection_can_inspect(tmp_path, module):
    passes(
        tmp_path,
        f"""
        import logging  # CPython runs only half of the fork handlers that a module registers during a fork.
        import signal, time
        warnings.simplefilter("ignore", DeprecationWarning)
        inside = threading.Event()
        class Slow:
            def find_spec(self, name, path=None, target=None):
                if name == {module!r} and not inside.is_set():
                    inside.set()
                    time.sleep(0.3)
        sys.meta_path.insert(0, Slow())
        look = shipscan.inspect
        threading.Thread(target=look, args=([1],)).start()
        assert inside.wait(100)
        if not (child := os.fork()):
            signal.alarm(100)
            os._exit(not look([1]).ok)
        assert os.waitpid(child, 0)[1] == 0
        """,
    )


class Connects:
    def __getstate__(self):
        raise ConnectionError("cannot reach postgres://admin:hunter2@db/prod")


class FailsOnLoad:
    def __reduce__(self):
        return int, (TOKEN,)


@pytest.mark.parametrize(
    "obj",
    [
        Connects(),
        FailsOnLoad(),
        Raising(lambda: {}[TOKEN]),
        Raising(lambda: open(f"/missing/{TOKEN}")),  # noqa: SIM115
        Raising(lambda: getattr(os, TOKEN)),
        Raising(lambda: __import__(TOKEN)),
        Raising(lambda: datetime.datetime.strptime(TOKEN, "%Y")),
        Raising(lambda: raise_it(TypeError(f"cannot pickle 'int' object {TOKEN}"))),
    ],
)
def test_no_value_of_an_exception_is_quoted(obj):
    report = scan(obj, verify=True, source_lines=False)
    assert report.findings[0].detail.split()[0].rstrip(":").endswith("Error")
    for form in (str(report), report.to_json(), report.to_html()):
        assert TOKEN not in form
        assert "hunter2" not in form


@pytest.mark.parametrize(
    ("action", "end"),
    [
        (lambda: open("/missing/file"), ": No such file or directory"),  # noqa: SIM115
        (lambda: pickle.dumps(threading.Lock()), ": cannot pickle '_thread.lock' object"),
        (lambda: threading.Semaphore(-1), ": semaphore initial value must be >= 0"),
        (lambda: os.missing, ": no attribute missing"),
    ],
)
def test_text_that_cannot_hold_a_value_is_kept(action, end):
    assert scan(Raising(action)).findings[0].detail.endswith(end)


@pytest.mark.parametrize(
    "harm",
    [
        "os.close(2)",
        "os.dup2(os.open('/dev/full', os.O_WRONLY), 2)",
        "out, into = os.pipe(); os.dup2(into, 2); os.close(out); signal.signal(signal.SIGPIPE, signal.SIG_DFL)",
    ],
)
def test_a_warning_to_a_dead_stderr_leaves_the_exit_status_alone(tmp_path, harm):
    source = f"""
        import multiprocessing, signal
        shipscan.install(warn_bytes=100)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            {harm}
            pool.apply(len, [bytes(1000)])
    """
    passes(tmp_path, source, env={"PYTHONUNBUFFERED": ""})


@pytest.mark.parametrize(
    "line",
    [
        'os.environ["HF_TOKEN"] = "hunter2"',
        'token: str = "hunter2"',
        "connect(password=b'hunter2')",
        "get('https://db/x?a=1&password=hunter2')",
        "get('https://hunter2@host/x')",
        "get('pg://u:a/b@hunter2@host')",
        "connect('host=db password=hunter2')",
        "{'Authorization': 'Bearer hunter2'}",
    ],
)
def test_a_secret_in_a_quoted_line_is_masked_and_a_variable_is_not(line):
    assert "hunter2" not in masked(line)
    assert masked(line + "; f('x', password=pw, tokenizer='bert')").endswith("; f('x', password=pw, tokenizer='bert')")
