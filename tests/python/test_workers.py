"""The comparison of parent and worker, on processes, pools and executors. Each fault has its healthy look-alikes."""

from jobs import workers_pass, write


def test_state_that_a_spawned_worker_does_not_get(tmp_path):
    write(tmp_path, "RATE = 1\nOPTIONS = {'depth': 1, 'folder': 'a'}\n", "settings.py")
    workers_pass(
        tmp_path,
        """
        import settings
        WIDTH, UNREAD, RESTORED, CACHE, STARTED, HANDLERS, ADJUSTED = 8, 1, 1, {}, time.time(), {}, 1
        TAGS, SHOWN = {"red", "green", "blue"}, {"depth": 1, "folder": "a"}
        class Model:
            scale = 1
            def __call__(self, x): return Timer().reset() or x * self.scale
        def register(function): HANDLERS[function.__name__] = function
        def restore(value):
            global RESTORED
            RESTORED = value
        def cached(x):
            if x not in CACHE:
                CACHE[x] = x
            return CACHE[x]
        def adjust():
            global ADJUSTED
            ADJUSTED += 1
        def start():
            global BEGUN
            BEGUN = time.time()
        start()
        class Run:
            begun = time.time()
        class Timer:
            def reset(self): self.begun = self.scale = 0
        def unused(value):
            global WIDTH
            WIDTH = value
        def helper(): return WIDTH
        def wide(x): return helper()
        def rate(x): return settings.RATE
        def deep(x): return settings.OPTIONS["depth"]
        def handle(name): return name in HANDLERS
        def healthy(x):
            adjust()
            return RESTORED, cached(x), STARTED, len(TAGS), SHOWN["depth"], ADJUSTED, x.real, BEGUN, Run.begun
        if __name__ == "__main__":
            WIDTH = 32
            UNREAD = real = 2
            restore(5), cached(9), adjust(), register(helper)
            SHOWN["folder"] = "b"
            settings.RATE = 2
            settings.OPTIONS["depth"] = 3
            Model.scale = 2
            with SPAWN.Pool(2, restore, (5,)) as pool:
                pool.map(healthy, range(8))
                expect()
                assert pool.map(wide, range(8)) == [8] * 8
                expect("global-changed wide.helper.WIDTH | WIDTH = 32")
                assert pool.apply(rate, (1,)) == 1
                expect("global-changed rate.settings.RATE | settings.RATE = 2")
                assert list(pool.imap(deep, [1])) == [1]
                expect("global-changed deep.settings.OPTIONS['depth'] | settings.OPTIONS[\\"depth\\"] = 3")
                assert pool.map(Model(), [1]) == [1]
                expect("global-changed Model.scale | Model.scale = 2")
            child = SPAWN.Process(target=handle, args=("helper",))
            child.start(), child.join()
            expect("global-changed handle.HANDLERS | def register(function): HANDLERS[function.__name__] = function")
            with FORK.Pool(1) as pool:
                assert pool.map(wide, [1]) == [32]
            expect()
        """,
    )


def test_a_global_that_changes_after_a_pool_has_forked(tmp_path):
    workers_pass(
        tmp_path,
        """
        from concurrent.futures import ProcessPoolExecutor
        LIMIT = 1
        def limited(x): return min(x, LIMIT)
        def other(task): return task.bit_length()
        def fill(cache, key): cache[key] = key
        def cached(key): fill(CACHE, key)
        CACHE = {}
        CACHE.clear()
        with ProcessPoolExecutor(1, FORK) as executor:
            assert list(executor.map(limited, [9] * 20)) == [1] * 20
            for bit_length in range(3):
                executor.submit(other, 1).result(), executor.submit(cached, bit_length).result()
            expect()
        with FORK.Pool(1) as pool:
            assert pool.map(limited, [9]) == [1]
            LIMIT = 5
            assert pool.map(limited, [9]) == [1]
            expect("stale-copy limited.LIMIT | LIMIT = 5")
        with FORK.Pool(1, maxtasksperchild=1) as pool:
            assert pool.map(limited, [9] * 3, 1) == [5] * 3
        for LIMIT in range(3):
            child = FORK.Process(target=limited, args=(9,))
            child.start()
        child.join()
        expect()
        """,
    )


def test_generators_that_repeat(tmp_path):
    workers_pass(
        tmp_path,
        """
        import functools
        from concurrent.futures import ProcessPoolExecutor
        RNG, BOTH = random.Random(0), FORK.Barrier(2)
        def draw(rng, _=0): return rng.random()
        def unused(rng, x): return x if x >= 0 else rng.random()
        def seeded(rng, x):
            rng.seed(x)
            return rng.random()
        def together(_):
            BOTH.wait(60)
            return RNG.random()
        def standard(_):
            BOTH.wait(60)
            return random.random()
        def renew():
            global RNG
            RNG = random.Random(os.getpid())
        def run(*generators, one_by_one=False):
            children = [FORK.Process(target=draw, args=(each,)) for each in generators]
            for child in children:
                child.start()
                if one_by_one:
                    child.join()
            for child in children:
                child.join()
        rng = random.Random(1)
        with FORK.Pool(2) as pool:
            assert len(set(pool.map(functools.partial(draw, rng), range(4), 1))) == 1
            expect("repeated-draws draw.rng")
            assert len(set(pool.map(together, range(2), 1))) == 1
            expect("repeated-draws together.RNG")
        with FORK.Pool(2, renew) as pool:
            assert len(set(pool.map(together, range(2), 1))) == 2
            assert len(set(pool.map(standard, range(2), 1))) == 2
            assert len(set(pool.map(functools.partial(seeded, rng), range(4), 1))) == 4
            pool.map(functools.partial(unused, rng), range(4), 1)
            pool.map(draw, [random.Random(seed) for seed in range(4)], 1)
            pool.map(draw, [random.Random(7) for _ in range(4)], 1)  # Seeded alike on purpose.
            expect()
        with ProcessPoolExecutor(1, FORK) as executor:
            for _ in range(3):
                rng.random()
                executor.submit(draw, rng).result()
            expect()
            assert len({executor.submit(draw, rng).result() for _ in range(2)}) == 1
        expect("repeated-draws draw.rng")
        run(random.Random(1), random.Random(2))
        run(rng, rng, one_by_one=True)
        expect()
        run(rng, rng)
        expect("repeated-draws draw.rng")
        """,
    )


def test_files_whose_offset_is_shared(tmp_path):
    workers_pass(
        tmp_path,
        """
        import zipfile
        pathlib.Path("rows").write_bytes(bytes(100_000))
        with zipfile.ZipFile("rows.zip", "w") as archive:
            archive.writestr("row", bytes(100_000))
        def read(file): file.read(10)
        def unpack(archive): archive.open("row").read(10)
        def at_place(file): os.pread(file.fileno(), 10, 50)
        def log(file): file.write(b"line")
        def in_turn(file, lock):
            with lock:
                file.seek(5), file.read(10)
        def run(target, *arguments):
            children = [FORK.Process(target=target, args=each) for each in arguments]
            [each.start() for each in children], [each.join() for each in children]
        def opened(mode="rb"): return open("rows", mode, buffering=0)
        run(at_place, *[(opened(),)] * 2)
        run(read, (opened(),), (opened(),))
        run(read, (opened(),))
        run(log, *[(opened("ab"),)] * 2)
        run(log, *[(opened("r+b"),)] * 2)
        run(in_turn, *[(opened(), FORK.Lock())] * 2)
        expect()
        run(read, *[(opened(),)] * 2)
        expect("shared-offset read.file")
        run(unpack, *[(zipfile.ZipFile("rows.zip"),)] * 2)
        expect("shared-offset unpack.archive")
        """,
        quiet=False,  # The race can break a read.
    )


def test_locks_that_are_held_at_the_fork(tmp_path):
    workers_pass(
        tmp_path,
        """
        import logging, queue
        class Monitor:
            def __init__(self):
                self.guard = threading.Lock()
                self.inner, self.unused = threading.RLock(), threading.Lock()
            def record(self): return self.guard.acquire(timeout=0), self.inner.acquire(timeout=0)
        def work(monitor): monitor.record()
        def peek(jobs, thread): logging.getLogger().debug("%s", (jobs.maxsize, thread.name))
        def run(target, *args):
            child = FORK.Process(target=target, args=args)
            child.start(), child.join()
        def hold(*locks):
            held = threading.Event()
            def keep():
                [each.acquire() for each in locks], held.set(), time.sleep(600)
            threading.Thread(target=keep, daemon=True).start()
            held.wait()
        monitor, jobs = Monitor(), queue.Queue()
        hold(monitor.unused)
        with monitor.inner:
            run(work, monitor)
        (waiting := threading.Thread(target=jobs.get, daemon=True)).start()
        time.sleep(0.2)
        run(peek, jobs, waiting)
        expect()
        hold(monitor.guard, monitor.inner)
        run(work, monitor)
        expect("fork-held-lock work.monitor.guard", "fork-held-lock work.monitor.inner")
        def renews(fresh):
            fresh.guard, fresh.inner = threading.Lock(), threading.RLock()
            fresh.record()
        run(renews, monitor)
        os.register_at_fork(after_in_child=monitor.__init__)
        run(lambda renewed: work(renewed), monitor)
        expect()
        """,
    )


def test_looking_changes_nothing_and_sends_no_value(tmp_path):
    workers_pass(
        tmp_path,
        """
        import glob
        TOKEN, calls = {"secret-key": "secret-value"}, []
        class Touchy:
            @property
            def size(self): calls.append("size")
            def __getattr__(self, name): calls.append(name)
            def __repr__(self): calls.append("repr")
            def __eq__(self, other): calls.append("eq")
            def __len__(self): calls.append("len")
        def task(rng, file, touchy, results):
            results.put((rng.random(), file.read(3), list(calls), len(TOKEN["secret-key"]), calls and touchy.size))
        pathlib.Path("rows").write_bytes(b"abcdefgh")
        rng, file, results = random.Random(3), open("rows", "rb", buffering=0), FORK.SimpleQueue()
        file.seek(2)
        before = random.getstate(), rng.getstate()
        child = FORK.Process(target=task, args=(rng, file, Touchy(), results))
        child.start(), child.join()
        assert results.get() == (random.Random(3).random(), b"cde", [], 12, [])
        assert (random.getstate(), rng.getstate()) == before and not calls
        assert not [name for name in vars(child) if "shipscan" in name]
        [board] = [each for each in glob.glob("/proc/self/fd/*") if "/shipscan-" in os.path.realpath(each)]
        posted = pathlib.Path(board).read_text()
        assert "sent" in posted and "secret" not in posted
        expect()
        """,
    )


def test_what_a_process_drops_ends_at_once(tmp_path):
    workers_pass(
        tmp_path,
        """
        import weakref
        class Dice:
            rng = random.Random()
        class Child(FORK.Process):
            def run(self):
                dice = weakref.ref(self.dice)
                self.dice.rng.random()
                self.dice = None
                sys.exit(dice() is not None)
        child = Child()
        child.dice = Dice()
        child.start(), child.join()
        assert child.exitcode == 0
        """,
    )


def test_the_comparison_outlasts_a_full_board(tmp_path):
    workers_pass(
        tmp_path,
        """
        import functools, glob
        def draw(rng, _=0): return rng.random()
        def boards(): return [each for each in glob.glob("/proc/self/fd/*") if "/shipscan-" in os.path.realpath(each)]
        for _ in range(3):
            with FORK.Pool(1) as pool:
                pool.apply(abs, (1,))
            os.truncate(boards()[-1], 4_000_000)
        with FORK.Pool(1) as pool:
            pool.map(functools.partial(draw, random.Random()), range(2), 1)
        expect("repeated-draws draw.rng")
        assert len(boards()) < 4
        """,
    )


def test_a_worker_is_not_ended_by_its_own_warning(tmp_path):
    result = workers_pass(
        tmp_path,
        """
        import functools
        warnings.simplefilter("error", shipscan.ShipscanWarning)
        shipscan.install(mode="error")
        def draw(rng, _): return rng.random()
        with FORK.Pool(1) as pool:
            assert len(pool.map(functools.partial(draw, random.Random()), range(4), 1)) == 4
        """,
        quiet=False,
    )
    assert result.stderr.count("warning[repeated-draws]") == 1
