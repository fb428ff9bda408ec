"""A dump that fails is explained from its traceback, whoever called the serializer."""

import copy
import io
import pickle
import shelve
import subprocess
import sys
import threading
from pathlib import Path

import cloudpickle
import dill
import pytest
import shipscan
from jobs import passes, python, write
from oracle import checked, summary


class Box:
    def __init__(self, **attributes):
        vars(self).update(attributes)


def why(action):
    try:
        action()
    except Exception:
        report = shipscan.why()
        return report and (checked(report).serializer, *summary(report))
    raise AssertionError("it did not fail")


def test_each_serializer_is_told_and_the_object_goes_by_the_users_name(tmp_path):
    job, file, save = Box(parts=[Box(guard=threading.Lock(), rows=(x for x in ()))]), io.BytesIO(), pickle.dumps
    pickler, shelf = pickle.Pickler(file), shelve.open(f"{tmp_path}/shelf")  # noqa: SIM115
    cause = "lock job.parts[0].guard"
    assert why(lambda: pickle.dumps(job)) == why(lambda: pickle.dump(job, file, protocol=4)) == ("pickle", cause)
    assert why(lambda: save(job)) == why(lambda: pickler.dump(job)) == ("pickle", cause)
    assert (
        why(lambda: pickle.dumps({"step": 1, "job": job})) == why(lambda: pickle.dumps((1, [job]))) == ("pickle", cause)
    )
    assert why(lambda: shelf.__setitem__("key", job)) == ("pickle", cause)
    assert why(lambda: pickle.dumps(job.parts)) == ("pickle", "lock job.parts[0].guard")
    assert why(lambda: pickle.dumps(job.parts[0])) == ("pickle", "lock Box.guard")
    assert why(lambda: cloudpickle.dumps(job)) == ("cloudpickle", cause)
    assert why(lambda: copy.deepcopy(job)) == ("deepcopy", cause)
    assert why(lambda: dill.dumps(job)) == ("dill", "generator job.parts[0].rows")  # dill can ship a lock.
    shelf.close()


def test_everyday_spellings_of_the_call():
    job, file, options, newest = Box(guard=threading.Lock()), io.BytesIO(), {"protocol": 4}, None
    calls = [
        lambda: pickle.dump(job, file, **options),
        lambda: pickle.dump(job, file, newest or 4),
        lambda: pickle.dump(job, file, protocol=5 if newest else 4),
        lambda: pickle.dump(file=file, obj=job),
        lambda: pickle.dumps(({}, job, str(newest))),
    ]
    assert [why(call) for call in calls] == [("pickle", "lock job.guard")] * len(calls)
    assert why(lambda: pickle.dumps(job.__dict__)) == ("pickle", "lock job.__dict__['guard']")
    assert why(lambda: pickle.dumps(job.__init__)) == ("pickle", "lock job.guard")


def test_a_member_that_fails_alike_but_was_not_the_cause_is_not_blamed():
    job, other = Box(shared=threading.Lock(), own=threading.Lock()), Box(guard=threading.Lock())

    class Sharing(pickle.Pickler):
        def persistent_id(self, obj):
            return "shared" if obj is job.shared else None

    pickler = Sharing(io.BytesIO())
    assert why(lambda: copy.deepcopy(job, {id(job.shared): job.shared})) == ("deepcopy", "lock job.own")
    assert why(lambda: pickler.dump(job)) is None
    assert why(lambda: pickle.dumps([copy.copy(job), other])) is None
    assert why(lambda: pickle.dumps(other if other else job)) in (None, ("pickle", "lock other.guard"))


def test_only_the_finding_that_caused_the_error_is_reported():
    class Unloadable(Exception):
        def __init__(self, a, b):
            super().__init__(a)

    job = Box(error=Unloadable(1, 2), rows=(x for x in ()), guard=threading.Lock())
    with pytest.raises(TypeError) as caught:
        cloudpickle.dumps(job)
    [finding] = shipscan.why(caught.value).findings
    assert finding.path == "job.rows"
    assert f"the object has 2 more errors, which shipscan.{shipscan.inspect.__name__}() lists" in finding.notes
    job.rows = None
    assert shipscan.why(caught.value) is None  # The lock did not cause it.


def test_an_error_that_no_dump_caused_gets_none():
    job, calls = Box(guard=threading.Lock()), []

    class Full(io.BytesIO):
        def write(self, data):
            raise OSError(28, "full")

    def after_a_fallback():
        try:
            pickle.dumps(job)
        except TypeError:
            return 1 / 0

    def make():
        calls.append(1)
        return job

    assert why(lambda: cloudpickle.dump([bytes(10**6), job], Full())) is None
    assert why(lambda: pickle.dumps(job, protocol=99)) is None
    assert why(after_a_fallback) is None
    assert why(lambda: pickle.dumps(make())) is None
    assert calls == [1]
    with pytest.raises(TypeError, match="takes an exception"):
        shipscan.why(job)


def test_an_error_that_was_wrapped_is_followed():
    job = Box(hook=lambda: 0)

    def wrap(cause):
        try:
            pickle.dumps(job)
        except Exception as error:
            if cause:
                raise RuntimeError("no checkpoint") from error
            raise RuntimeError(f"no checkpoint: {error}")  # noqa: B904

    assert why(lambda: wrap(True)) == why(lambda: wrap(False)) == ("pickle", "local-object job.hook")


def test_a_chain_that_is_too_deep():
    job = Box(history=None)
    for _ in range(40_000):
        job.history = [job.history]
    assert why(lambda: copy.deepcopy(job)) == ("deepcopy", "too-deep job.history")
    assert why(lambda: pickle.dumps(job)) == ("pickle", "too-deep job.history")


def test_a_prompt_and_a_debugger_need_no_install():
    def typed(text):
        start = "import pickle, pdb, shipscan, sqlite3\nrows = {'db': sqlite3.connect('')}\npickle.dumps(rows)\n"
        return subprocess.run(
            [sys.executable, "-ui"], input=start + text, capture_output=True, text=True, check=True
        ).stdout

    assert "path: rows['db']" in typed("shipscan.why()\n")
    assert "path: rows['db']" in typed("pdb.pm()\np shipscan.why()\nq\n")


JOB = """
    import copy, multiprocessing, pickle, sqlite3, sys, threading
    from concurrent.futures import ProcessPoolExecutor
    class Store:
        def __init__(self):
            self.db = sqlite3.connect(":memory:")
    def save(*_):
        store = Store()
        pickle.dumps(store)
    fork = multiprocessing.get_context("fork")
"""


def run(folder, source):
    return python("-m", "shipscan", "run", write(folder, source), cwd=folder)


@pytest.mark.parametrize(
    ("launch", "status"),
    [
        ("save()", 1),
        ("threading.Thread(target=save).start()", 0),
        ("multiprocessing.get_context('spawn').Process(target=save).start()", 0),
        ("fork.Pool(1).apply(save)", 1),
        ("ProcessPoolExecutor(1, fork).submit(save).result()", 1),
        ("sys.excepthook = sys.__excepthook__; save()", 1),
    ],
)
def test_an_uncaught_error_is_explained_once_after_its_traceback(tmp_path, launch, status):
    result = run(tmp_path, JOB + f"    if __name__ == '__main__': {launch}")
    assert (result.returncode, result.stderr.count("error[connection]")) == (status, 1), result.stderr
    assert "shipscan found the cause of this error at job.py:9\n" in result.stderr
    assert "path: store.db  (sqlite3.Connection)\n   --> job.py:6\n" in result.stderr
    assert sys.version_info < (3, 11) or result.stderr.index("TypeError") < result.stderr.index("error[connection]")


def test_the_manual_shows_the_examples_output():
    root = Path(__file__).parents[2]
    shown = (root / "docs/failures.md").read_text().split("```text\n")[1].partition("```")[0]
    said = python("-m", "shipscan", "run", "examples/failed_dump.py", cwd=root).stderr
    if sys.version_info[:2] == (3, 12):
        assert said.endswith(shown)
    else:  # The patch or the sizes differ.
        assert shown[shown.index("error[") : shown.index("        # at the top")] in said


def test_an_error_that_is_caught_or_has_another_cause_gets_no_word(tmp_path):
    source = JOB + "    try: save()\n    except TypeError: pass\n    raise TypeError('other')"
    assert run(tmp_path, source).stderr == python("job.py", cwd=tmp_path).stderr


def test_pytest_explains_when_it_is_asked_to(tmp_path):
    write(tmp_path, JOB + "    def test_it(): save()", "test_job.py")
    asked, plain = (python("-m", "pytest", *options, cwd=tmp_path) for options in (["-p", "shipscan"], []))
    assert "path: store.db" in asked.stdout
    assert "path: store.db" not in plain.stdout


def test_a_result_that_cannot_return_is_named_after_its_task(tmp_path):
    passes(
        tmp_path,
        """
        import multiprocessing, re
        from concurrent.futures import ProcessPoolExecutor
        class Entry:
            def __init__(self, line):
                self.fields = re.match(".", line)
        class Held(Exception):
            pass
        def parse(line):
            return Entry(line)
        def fail():
            raise Held(threading.Lock())
        shipscan.install(); warnings.simplefilter("ignore")
        fork, found = multiprocessing.get_context("fork"), ["unpicklable parse().fields"]
        with fork.Pool(1) as pool, ProcessPoolExecutor(1, fork) as executor:
            assert failure(lambda: pool.apply(parse, "a")) == ("MaybeEncodingError", found)
            assert failure(lambda: pool.map(parse, "a"))[1] == failure(lambda: list(pool.imap(parse, "a")))[1] == found
            assert failure(executor.submit(parse, "a").result) == ("TypeError", found)
            assert failure(lambda: list(executor.map(parse, "a")))[1] == found
            assert failure(lambda: pool.map(parse, ["", "a"], 2))[1] == found
            assert failure(lambda: pool.apply(fail))[1] == ["lock fail().exception"]
        """,
    )


@pytest.mark.parametrize("verb", ["raise", "return"])
@pytest.mark.parametrize(("arguments", "is_said"), [("a", True), ("a, b", False)])
def test_what_the_parent_cannot_rebuild_is_named_by_the_worker(tmp_path, verb, arguments, is_said):
    source = f"""
        import multiprocessing, os, threading
        class QuotaError(Exception):
            def __init__(self, a, b):
                super().__init__({arguments})
        def ask():
            {verb} QuotaError(1, 2)
        done = threading.Event()
        threading.excepthook = lambda _: done.set()  # The pool's thread has died, and no answer will come.
        pool = multiprocessing.get_context("fork").Pool(1)
        pool.apply_async(ask, callback=lambda _: done.set(), error_callback=lambda _: done.set())
        done.wait()
        pool._worker_handler._state = "TERMINATE"  # Or the worker would be replaced.
        pool._pool[0].kill()
        os._exit(0)
    """
    text = run(tmp_path, source).stderr
    assert ("on load, QuotaError is called with 1 argument" in text and "path: ask().exception" in text) == is_said
    assert is_said or text == ""


def test_an_exception_inside_a_later_result_and_what_a_queue_drops_at_exit(tmp_path):
    source = """
        import multiprocessing, multiprocessing.util, threading, time
        from concurrent.futures import ProcessPoolExecutor
        class QuotaError(Exception):
            def __init__(self, a, b):
                super().__init__(a)
        def ask(fails):
            return {"error": QuotaError(1, 2) if fails else None}
        class Late:
            def __reduce__(self):
                while not multiprocessing.util.is_exiting():
                    time.sleep(0.01)
                return int, ()
        fork = multiprocessing.get_context("fork")
        with ProcessPoolExecutor(1, fork) as executor:
            assert [bool(executor.submit(ask, fails).exception()) for fails in (False, True)] == [False, True]
        fork.Process(target=fork.Queue().put, args=([Late(), threading.Lock()],)).start()
    """
    text = run(tmp_path, source).stderr
    assert "path: ask()['error']" in text
    assert "path: item[1]" in text


def test_a_script_with_no_main_guard_is_told_so_and_the_advice_works(tmp_path):
    source = """
        import multiprocessing
        def work(): pass
        def main():
            process = multiprocessing.get_context("spawn").Process(target=work)
            process.start(), process.join()
        main()
    """
    text = run(tmp_path, source).stderr
    assert "error[no-main-guard]" in text
    assert "--> job.py:7\n" in text
    assert "notebook" not in text
    assert run(tmp_path, source.replace("  main()", '  if __name__ == "__main__": main()')).stderr == ""
