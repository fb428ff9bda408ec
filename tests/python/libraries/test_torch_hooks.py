"""Receiver checks on real tensors, and the hooks on a real DataLoader and PyTorch's launchers."""

import json

import h5py
import pytest
import sqlalchemy
import torch
from jobs import passes, python, write
from oracle import findings, scan
from sandbox import sandboxed
from shipscan import Receiver
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

FORK = Receiver(start_method="fork")
BATCH = 5 * 3 * 604 * 960 * 4


@pytest.fixture
def tag():
    """Tags a CPU tensor's storage as torch.save tags one on a GPU."""
    tags, registry = {}, torch.serialization._package_registry
    before = list(registry)
    torch.serialization.register_package(1, lambda storage: tags.get(storage.data_ptr()), lambda *_: None)

    def tag(tensor, device="cuda:0"):
        tags[tensor.untyped_storage().data_ptr()] = device
        return tensor

    yield tag
    registry[:] = before


def test_a_tensor_needs_its_own_device_at_the_receiver(tag):
    batch = {"first": tag(torch.ones(3)), "second": tag(torch.ones(3), "cuda:1"), "host": torch.ones(3)}
    both = ["device-mismatch object['first']", "device-mismatch object['second']"]
    assert findings(batch, receiver=Receiver(gpus=0)) == both
    assert findings(batch, receiver=Receiver(gpus=0.5)) == both[1:]
    assert findings(batch, receiver=Receiver(gpus=2)) == findings(batch) == []


def test_a_module_is_one_finding_for_all_of_its_parameters(tag):
    model = nn.Sequential(nn.Linear(2, 2), nn.Linear(2, 2))
    for parameter in model.parameters():
        tag(parameter)
    assert findings({"model": model}, "ray", receiver=Receiver(gpus=0)) == ["device-mismatch object['model']"]


def test_a_fork_after_cuda_is_an_error_only_for_a_child_that_needs_the_gpu(tag, monkeypatch):
    on_gpu, on_cpu = DataLoader(TensorDataset(tag(torch.ones(3)))), DataLoader(TensorDataset(torch.ones(3)))
    assert findings(on_cpu, receiver=FORK._replace(gpus=1)) == []
    monkeypatch.setattr(torch.cuda, "_initialized", True)
    assert findings(on_gpu, receiver=FORK) == ["fork-after-cuda object.dataset.tensors[0]"]
    assert findings(on_cpu, receiver=FORK._replace(gpus=1)) == ["fork-after-cuda object"]
    assert findings(on_cpu, receiver=FORK) == []


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU and PyTorch's CUDA build")
def test_a_real_cuda_tensor():
    tensor = torch.ones(3, device="cuda")
    assert findings([tensor], receiver=Receiver(gpus=0)) == ["device-mismatch object[0]"]
    assert findings([tensor], receiver=FORK) == ["fork-after-cuda object[0]"]


def test_open_files_and_pooled_connections_are_shared_by_a_fork(tmp_path):
    engine = sqlalchemy.create_engine(f"sqlite:///{tmp_path}/rows.db")
    with h5py.File(tmp_path / "rows.h5", "w") as file:
        held = {"rows": file.create_dataset("rows", (3,), "f4"), "engine": engine}
        assert findings(held, receiver=FORK) == ["fork-shared-handle object['rows']"]
    engine.connect().close()
    assert findings(held, receiver=FORK) == ["fork-shared-handle object['engine']"]
    engine.dispose()
    assert findings(held, receiver=FORK) == []


@pytest.mark.parametrize(
    ("free", "ranks", "advice"),
    [
        (2**26, 1, "--shm-size=1g), or use num_workers=0"),
        (8 * BATCH, 1, "num_workers=3"),
        (22 * BATCH, 2, "--shm-size=2g), or use num_workers=4"),
        (22 * BATCH, 1, None),
    ],
)
@pytest.mark.parametrize("method", ["fork", "spawn"])
@pytest.mark.filterwarnings("ignore:This DataLoader will create")
def test_a_loader_is_given_the_size_or_the_worker_count_that_fits(free, ranks, advice, method):
    loader = DataLoader(range(999), batch_size=5, num_workers=10)
    receiver = Receiver(start_method=method, shm_bytes=free, batch_bytes=BATCH, ranks=ranks)
    found = scan(loader, "forking", receiver=receiver).findings
    assert [(each.code, each.help.endswith(advice)) for each in found] == [("shm-exhausted", True)] * bool(advice)


def test_tensors_that_would_move_to_shared_memory_must_fit_and_an_unknown_batch_is_not_ok():
    loader = DataLoader(TensorDataset(torch.ones(1000), torch.ones(1000).share_memory_()), num_workers=1)
    assert findings(loader.dataset, "forking", receiver=Receiver(shm_bytes=3999)) == ["shm-exhausted object"]
    assert findings(loader.dataset, "forking", receiver=Receiver(shm_bytes=4000)) == []
    assert findings(loader, "forking", receiver=Receiver(shm_bytes=4000)) == ["not-verified object"]


LOADERS = """
        import gc, multiprocessing, time, torch
        from torch.utils.data import DataLoader, IterableDataset
        warnings.filterwarnings("ignore", "This DataLoader will create")
        parent = os.getpid()
        class Frames:
            def __init__(self, count, *shape):
                self.count, self.shape = count, shape
            def __len__(self):
                return self.count
            def __getitem__(self, index):
                assert os.getpid() != parent
                return {"image": torch.full(self.shape, float(index)), "noise": torch.rand(1)}
"""


def test_a_healthy_loader_behaves_the_same(tmp_path):
    passes(
        tmp_path,
        LOADERS
        + """
        class Stream(IterableDataset):
            def __iter__(self):
                return iter(torch.arange(6) + torch.utils.data.get_worker_info().id)
        def whose(samples):
            return torch.utils.data.get_worker_info().id
        class Failing(Frames):
            def __getitem__(self, index):
                raise KeyError(index)
        def epochs():
            torch.manual_seed(0)
            frames = Frames(8, 3)
            loaders = [
                DataLoader(frames, 2, shuffle=True, num_workers=2),
                DataLoader(frames, None, num_workers=2, persistent_workers=True, timeout=60),
                DataLoader(frames, 2, num_workers=2, collate_fn=whose),
                DataLoader(Stream(), 2, num_workers=2),
                DataLoader(Frames(0), num_workers=1),
            ]
            next(iter(loaders[0]))
            try:
                list(DataLoader(Failing(2), num_workers=1))
            except KeyError as error:
                assert not hasattr(error, "shipscan_report")
            assert all(batch["image"].is_shared() for batch in loaders[0])
            return str([list(loader) for loader in loaders * 2])
        gc.disable()  # Nothing may wait for it to stop a worker.
        expected = epochs()
        shipscan.install(mode="error"); listen()
        assert epochs() == expected
        iterator = iter(DataLoader(Frames(99, 3), num_workers=2))
        workers = next(iterator) and iterator._workers
        del iterator
        assert not any(worker.is_alive() for worker in workers)
        assert len(list(DataLoader(Frames(3, 2_000_000), num_workers=4))) == 3  # Ten such batches would not fit.
        assert heard() == []
        """,
        prefix=sandboxed("64m"),
    )


def test_what_a_loader_is_warned_about_or_refused(tmp_path):
    result = passes(
        tmp_path,
        LOADERS
        + """
        import h5py
        def used():
            status = os.statvfs("/dev/shm")
            return (status.f_blocks - status.f_bfree) * status.f_frsize
        shipscan.install(); listen()
        frames = Frames(2, 1)
        frames.file = h5py.File("rows.h5", "w")
        for epoch in range(3):
            list(DataLoader(frames, num_workers=1))
        assert heard() == ["fork-shared-handle loader.dataset.file"]
        spawning = DataLoader(frames, num_workers=1, collate_fn=lambda rows: rows, multiprocessing_context="spawn")
        warnings.filterwarnings("ignore", "Got pickle error")
        sys.unraisablehook = lambda _: None  # PyTorch's own complaint about an iterator that failed to start.
        assert failure(lambda: iter(spawning)) == (
            "TypeError", ["file-handle loader.dataset.file", "local-object loader.collate_fn"])

        # The first batch fits, and the loop keeps them all.
        def keep_all():
            batches, kept = iter(DataLoader(Frames(99, 500_000), num_workers=1)), []
            try:
                kept.extend(batches)
            except (OSError, EOFError):  # In old releases the worker is killed, and a signal's handler raises.
                threading.Event().wait(60)
        assert failure(keep_all)[1] == ["shm-exhausted loader"]
        assert heard() == []
        gc.collect()

        shipscan.install(mode="error")
        for _ in range(2):
            before, iterator = used(), iter(DataLoader(Frames(99, 5_000_000), num_workers=2))
            assert failure(lambda: next(iterator)) == ("refused", ["shm-exhausted loader"])
            assert used() < before + 1_000_000
        os.environ["LOCAL_WORLD_SIZE"] = "8"
        assert failure(lambda: list(DataLoader(Frames(9, 1_000_000), num_workers=1)))[0] == "refused"

        class OnGpu(Frames):
            def __getitem__(self, index):
                return torch.ones(1).cuda()
        torch.cuda._initialized = True
        assert failure(lambda: iter(DataLoader(OnGpu(2), num_workers=1))) == ("refused", ["fork-after-cuda loader"])
        assert len(list(DataLoader(Frames(2, 1), num_workers=1))) == 2

        def rank(index, guard):
            assert failure(lambda: list(DataLoader(Frames(9, 3_000_000), num_workers=1)))[0] == "refused"
        torch.cuda._initialized = False
        del os.environ["LOCAL_WORLD_SIZE"]
        assert failure(lambda: torch.multiprocessing.spawn(rank, (threading.Lock(),)))[1] == ["lock rank.guard"]
        torch.multiprocessing.start_processes(rank, (None,), nprocs=2, start_method="fork")  # One rank would fit.
        """,
        quiet=False,
        prefix=sandboxed("64m"),
    )
    assert [line for line in result.stderr.splitlines() if line.strip("\0") and "bus error" not in line] == []


def test_the_prediction_is_within_a_quarter_of_the_measured_peak(tmp_path):
    passes(
        tmp_path,
        LOADERS
        + """
        import re
        def used():
            status = os.statvfs("/dev/shm")
            return (status.f_blocks - status.f_bfree) * status.f_frsize
        def loader():
            return DataLoader(Frames(150, 3, 604, 960), batch_size=5, num_workers=10)

        # A slow consumer: it takes a batch only once the workers have delivered all that they were asked for.
        peak, iterator = 0, iter(loader())
        for _ in range(3):
            batch = next(iterator)
            while iterator._data_queue.qsize() < iterator._tasks_outstanding:
                time.sleep(0.01)
            peak = max(peak, used())
        del iterator, batch

        with open("/dev/shm/ballast", "wb") as ballast:
            os.posix_fallocate(ballast.fileno(), 0, 2**31 - 2**29)
        shipscan.install(mode="error")
        try:
            next(iter(loader()))
        except shipscan.NotShippable as error:
            predicted = float(re.search(r"need ([0-9.]+) MB", str(error))[1]) * 1e6
        print(peak, predicted)
        assert abs(predicted - peak) < peak / 4
        """,
        prefix=sandboxed("2g"),
    )


def test_the_hooks_reach_the_ranks_of_torchrun(tmp_path):
    write(tmp_path, "import sys; sys.exit(sys.modules['shipscan._hooks.state'].settings.mode != 'error')", "rank.py")
    passes(
        tmp_path,
        """
        shipscan.install(mode="error")
        from torch.distributed.run import main
        main(["--nproc-per-node=2", "--master-addr=127.0.0.1", "--local-addr=127.0.0.1", "rank.py"])
        """,
        quiet=False,
        prefix=sandboxed("64m"),
    )


def test_a_running_worker_is_judged_by_how_things_stood_at_its_fork(tmp_path):
    passes(
        tmp_path,
        """
        import multiprocessing, sqlite3, torch
        from concurrent.futures import ProcessPoolExecutor
        database = None
        def work(number):
            return (database, torch.ones(1).cuda()) if number < 0 else number
        shipscan.install(mode="error", silence_codes=["stale-copy"])  # The early workers have no database.
        fork = multiprocessing.get_context("fork")
        executor = ProcessPoolExecutor(1, fork)
        with fork.Pool(1) as early, fork.Pool(1, maxtasksperchild=1) as renewed, executor:
            assert executor.submit(abs, 1).result() == 1
            torch.cuda._initialized, database = True, sqlite3.connect(":memory:")
            assert early.map(work, [1]) == [executor.submit(work, 1).result()] == [1]
            refusal = "refused", ["fork-after-cuda work", "fork-shared-handle work.database"]
            with fork.Pool(1) as late:
                assert failure(lambda: late.map(work, [1])) == failure(lambda: renewed.map(work, [1])) == refusal
        """,
    )


@pytest.mark.parametrize(
    ("context", "method", "codes"), [(None, "spawn", ["no-main-guard", "lock"]), ("fork", "fork", [])]
)
def test_check_takes_another_default_start_method_unless_the_loader_names_one(tmp_path, context, method, codes):
    source = f"""
        import threading, torch
        next(iter(torch.utils.data.DataLoader([threading.Lock()], num_workers=1, multiprocessing_context={context!r})))
    """
    options = ("--format=json", "--start-method=spawn", write(tmp_path, source))
    report = json.loads(python("-m", "shipscan", "check", *options, cwd=tmp_path).stdout)
    assert [each["code"] for each in report["findings"]] == codes
    assert (report["checked"]["destination"], report["checked"]["start_method"]) == ("a DataLoader's workers", method)
