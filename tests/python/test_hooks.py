"""The hooks on multiprocessing and concurrent.futures, and what all hooks share."""

import pytest
import shipscan
from jobs import passes, python, write

SHARED = """
        import concurrent.futures as futures, functools, multiprocessing as mp, socket, sqlite3
        class Job:
            def __init__(self, held):
                self.held = held
        def work(job, scale=1):
            return scale
"""


def test_importing_and_installing_load_no_framework(tmp_path):
    passes(
        tmp_path,
        """
        assert "shipscan._walker" not in sys.modules and "shipscan._hooks" not in sys.modules
        shipscan.install()
        assert not {"multiprocessing", "concurrent.futures", "cloudpickle", "numpy"} & set(sys.modules)
        """,
    )


@pytest.mark.parametrize(
    "order", ["shipscan.install(); import multiprocessing", "import multiprocessing; shipscan.install()"]
)
def test_a_failure_keeps_its_type_and_gains_the_report_whatever_was_imported_first(tmp_path, order):
    passes(
        tmp_path,
        f"""
        {order}
        listen()
        def work(guard): pass
        process = multiprocessing.get_context("spawn").Process(target=work, args=(threading.Lock(),))
        assert failure(process.start) == ("TypeError", ["lock work.guard"])
        assert heard() == []
        assert type(multiprocessing.__loader__).__name__ == "SourceFileLoader"
        """,
    )


def test_the_traceback_shows_the_report(tmp_path):
    source = """
        import multiprocessing, shipscan, threading
        shipscan.install()
        multiprocessing.get_context("spawn").Process(target=print, kwargs={"end": threading.Lock()}).start()
    """
    result = python(write(tmp_path, source), cwd=tmp_path)
    assert result.returncode == 1
    assert "TypeError: cannot pickle '_thread.lock' object" in result.stderr
    assert result.stderr.count("error[lock]") == 1


def test_failures_in_the_threads_of_pools_and_executors_are_explained(tmp_path):
    passes(
        tmp_path,
        SHARED
        + """
        shipscan.install(); listen()
        bad, fork = Job(threading.Lock()), mp.get_context("fork")
        with fork.Pool(1) as pool:
            assert failure(lambda: pool.apply(work, (bad,))) == ("TypeError", ["lock work.job.held"])
            assert failure(lambda: pool.map(work, [1, 2, bad], 3)) == ("TypeError", ["lock work.items[2].held"])
            assert failure(lambda: list(pool.imap(work, iter([1, bad])))) == ("TypeError", ["lock work.job.held"])
            assert failure(lambda: pool.map(lambda x: x, [1]))[1] == ["local-object lambda"]
        with futures.ProcessPoolExecutor(1, fork) as executor:
            assert failure(executor.submit(work, 1, scale=bad).result) == ("TypeError", ["lock work.scale.held"])
            assert failure(lambda: list(executor.map(work, [1, bad])))[1] == ["lock work.items[0].held"]
        assert failure(lambda: fork.Pipe()[0].send(bad)) == ("TypeError", ["lock item.held"])
        assert heard() == []
        """,
    )


def test_a_name_that_a_spawned_pool_lacks_is_said_before_the_pool_hangs(tmp_path):
    passes(
        tmp_path,
        """
        import multiprocessing as mp
        if __name__ == "__main__":
            def work(): pass
            shipscan.install(mode="error")
            with mp.get_context("spawn").Pool(1) as pool:
                assert failure(lambda: pool.apply(work)) == ("refused", ["not-importable work"])
        """,
    )


def test_a_large_capture_is_one_warning_for_each_call_site_and_a_hot_site_is_walked_once(tmp_path):
    passes(
        tmp_path,
        SHARED
        + """
        class Counted:
            reduced = 0
            def __reduce__(self):
                Counted.reduced += 1
                return bytes, (b"x" * 3000,)
        shipscan.install(warn_bytes=2000); listen()
        with futures.ProcessPoolExecutor(1, mp.get_context("fork")) as executor:
            first = sys._getframe().f_lineno + 1
            assert sum(executor.submit(work, Job(Counted())).result() for _ in range(200)) == 200
            assert Counted.reduced == 201
            executor.submit(work, Job(Counted())).result()
            assert [line for _, line in said] == [first, first + 2]
            assert "initializer" in str(said[0][0])
            assert heard() == ["large-capture work.job.held"] * 2

            for size in (1, 1, 5000):
                executor.submit(work, bytes(size)).result()
            assert heard() == ["large-capture work.job"]
            assert list(executor.map(work, [bytes(5000)] * 2)) == [1, 1]
            assert heard() == []
        """,
    )


def test_what_an_initializer_sends_once_is_not_large(tmp_path):
    passes(
        tmp_path,
        SHARED
        + """
        if __name__ == "__main__":
            shipscan.install(mode="error", warn_bytes=2000)
            spawn, table = mp.get_context("spawn"), [bytes(5000)]
            with futures.ProcessPoolExecutor(1, spawn, len, table) as executor, spawn.Pool(1, len, table) as pool:
                assert executor.submit(abs, 1).result() == pool.apply(abs, [1])
                assert failure(lambda: pool.apply(len, table)) == ("refused", ["large-capture len[0]"])
        """,
    )


def test_a_healthy_job_is_silent_and_its_iterators_are_left_alone(tmp_path):
    passes(
        tmp_path,
        SHARED
        + """
        def send(queue, guard):
            queue.put(hooked())
        if __name__ == "__main__":
            warnings.simplefilter("error", shipscan.ShipscanWarning)
            shipscan.install(mode="error")
            for method in ("fork", "spawn", "forkserver"):
                context = mp.get_context(method)
                queue, guard = context.Queue(), context.Lock()
                process = context.Process(target=send, args=iter((queue, guard)))
                process.start()
                assert queue.get() is True, method
                process.join()
                with context.Pool(1, work, (guard,)) as pool:
                    assert pool.starmap(work, ((0, i) for i in range(3))) == [0, 1, 2]
                    assert pool.apply(hooked)
            from multiprocessing.pool import ThreadPool
            with ThreadPool(1) as pool, mp.get_context("spawn").Manager() as manager:
                assert pool.map(lambda guard: 1, [threading.Lock()]) == [1]
                assert manager.list([1])[0] == 1
        """,
    )


def test_error_mode_refuses_every_time_and_starts_nothing(tmp_path):
    passes(
        tmp_path,
        SHARED
        + """
        shipscan.install(mode="error", warn_bytes=1000)
        assert failure(mp.Process(target=work, args=(sqlite3.connect(""),)).start)[0] == "refused"
        assert mp.get_start_method(allow_none=True) is None
        spawn = mp.get_context("spawn")
        with futures.ProcessPoolExecutor(1, spawn) as executor:
            for _ in range(20):
                assert failure(lambda: executor.submit(work, Job(bytes(2000)))) == (
                    "refused", ["large-capture work.job.held"])
            assert failure(lambda: spawn.Pool(1, work, (threading.Lock(),))) == ("refused", ["lock work.job"])
            assert mp.active_children() == []
        shipscan.install(mode="error", warn_bytes=1000, silence_paths=["job.held"])
        with mp.get_context("fork").Pool(1) as pool:
            assert pool.apply(work, (Job(bytes(2000)),)) == 1
            assert failure(lambda: pool.map(work, [1, 2, threading.Lock()])) == ("refused", ["lock work.items[2]"])
        """,
    )


def test_forked_workers_that_would_share_a_connection_are_warned_about(tmp_path):
    passes(
        tmp_path,
        SHARED
        + """
        database = sqlite3.connect("rows.db")
        def query(row):
            return database.total_changes
        shipscan.install(); listen()
        fork = mp.get_context("fork")
        def start(*args):
            process = fork.Process(target=work, args=args)
            process.start()
            process.join()
            return heard()
        assert start(socket.socketpair()[0]) == []
        assert start(Job(database)) == ["fork-shared-handle work.job.held"]
        with fork.Pool(1) as pool:
            assert pool.map(query, [1]) == [0]
        assert heard() == ["fork-shared-handle query.database"]
        """,
    )


def test_uninstall_puts_everything_back(tmp_path):
    passes(
        tmp_path,
        """
        import concurrent.futures.process as executors
        import multiprocessing as mp, multiprocessing.pool, multiprocessing.spawn
        owners = (mp.process.BaseProcess, mp.pool.Pool, mp.spawn, mp.reduction.ForkingPickler,
                  executors.ProcessPoolExecutor, executors._SafeQueue)
        def snapshot():
            return [dict(vars(each)) for each in owners], list(sys.meta_path), dict(os.environ)
        if __name__ == "__main__":
            before = snapshot()
            for _ in range(2):
                shipscan.install(); shipscan.install(mode="error")
                assert all(now != then for now, then in zip(snapshot()[0], before[0]))
                shipscan.uninstall(); shipscan.uninstall()
                assert snapshot() == before
            with mp.get_context("spawn").Pool(1) as pool:
                assert not pool.apply(hooked)
        """,
    )


def test_a_fault_in_shipscan_is_said_once_and_the_job_goes_on_even_with_warnings_as_errors(tmp_path):
    result = passes(
        tmp_path,
        SHARED
        + """
        shipscan.install()
        warnings.simplefilter("error", shipscan.ShipscanWarning)
        del shipscan._examine.serialized
        with mp.get_context("fork").Pool(1) as pool:
            assert pool.apply(work, (1,)) == 1
            assert pool.apply(work, (1, 2)) == 2
        """,
        quiet=False,
    )
    assert sorted(line.partition(" (AttributeError")[0] for line in result.stderr.splitlines()) == [
        "shipscan could not check Pool.apply_async",
        "shipscan could not check a worker's result",
    ]


def test_a_hook_point_that_has_moved_is_said_once(tmp_path):
    passes(
        tmp_path,
        """
        import concurrent.futures.process
        del concurrent.futures.process._SafeQueue
        listen()
        shipscan.install(); shipscan.install()
        [message] = heard()
        assert "could not attach to concurrent.futures.process" in message and "_SafeQueue" in message
        """,
    )


def test_a_scripts_own_module_is_not_taken_for_a_framework(tmp_path):
    write(tmp_path, "", "distributed.py")
    passes(tmp_path, "shipscan.install(); import distributed")


def test_a_spawned_child_that_lacks_shipscan_runs_as_usual(tmp_path):
    (tmp_path / "broken").mkdir()
    write(tmp_path, "raise ImportError", "broken/shipscan.py")
    source = """
        import multiprocessing, sys
        if __name__ == "__main__":
            import shipscan
            shipscan.install()
            sys.path.insert(0, "broken")
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                print(pool.apply(eval, ("'shipscan' in __import__('sys').modules",)))
    """
    result = python(write(tmp_path, source), cwd=tmp_path)
    assert (result.returncode, result.stdout, result.stderr) == (0, "False\n", "")


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"mode": "loud"}, "mode must be"),
        ({"silence_codes": ["big"]}, "not a code"),
        ({"warn_bytes": -1}, "warn_bytes"),
    ],
)
def test_bad_settings_are_refused_at_once(options, complaint):
    with pytest.raises(ValueError, match=complaint):
        shipscan.install(**options)
