"""The comparison of parent and worker, on a real DataLoader, spawned ranks, NumPy and joblib."""

import re

import pytest
from jobs import workers_pass, write

LOADERS = """
        import numpy as np, torch
        from torch.utils.data import BatchSampler, DataLoader, Dataset, IterableDataset, RandomSampler, Subset
        from torch.utils.data import get_worker_info
        class Rows(Dataset):
            def __init__(self, item, **attributes):
                self.item = item
                vars(self).update(attributes)
            def __len__(self): return 8
            def __getitem__(self, index): return self.item(self, index)
        def loader(dataset, workers=2, **options):
            return DataLoader(dataset, num_workers=workers, multiprocessing_context=FORK, **options)
        def drawn(loader): return [float(each) for each in loader]
"""


@pytest.mark.no_asan  # It forks dozens of workers beside threads, and one can inherit a held lock of ASan's allocator.
def test_a_loaders_generators_and_files(tmp_path):
    workers_pass(
        tmp_path,
        LOADERS
        + """
        class Jitter:
            def __init__(self):
                self.new = np.random.default_rng()
                self.old = np.random.RandomState()
                self.torchs = torch.Generator()
            def __call__(self, *_): return self.new.random() + self.old.rand() + torch.rand((), generator=self.torchs)
        assert len(set(drawn(loader(Rows(Jitter()))))) == 4
        expect(
            "repeated-draws loader.dataset.item.new | self.new = np.random.default_rng()",
            "repeated-draws loader.dataset.item.old | self.old = np.random.RandomState()",
            "repeated-draws loader.dataset.item.torchs | self.torchs = torch.Generator()",
        )
        class Noise(Rows):
            def __init__(self): self.noise = random.Random(0)
            def __getitem__(self, index): return self.noise.random()
        def alike(_): get_worker_info().dataset.noise = random.Random(1)
        drawn(loader(Noise()))
        expect("repeated-draws loader.dataset.noise | def __init__(self): self.noise = random.Random(0)")
        list(loader(Noise(), worker_init_fn=alike))
        expect("repeated-draws loader.dataset.noise")  # Now either line can have made it.
        def renew(_): get_worker_info().dataset.rng = random.Random(get_worker_info().seed)
        def by_index(rows, index):
            rows.rng.seed(index)
            return rows.rng.random()
        class Shards(IterableDataset):
            rng = random.Random(0)
            def __iter__(self): yield from self.rng.sample(range(8), 8)[get_worker_info().id :: 2]
        draws = lambda rows, _: rows.rng.random()
        renewed = loader(Rows(draws, rng=random.Random()), shuffle=True, worker_init_fn=renew)
        assert len({*drawn(renewed), *drawn(renewed)}) == 16
        alive = loader(Rows(draws, rng=random.Random()), 1, shuffle=True, persistent_workers=True)
        assert len({*drawn(alive), *drawn(alive)}) == 16
        validation = loader(Rows(draws, rng=random.Random(0)), 1)
        assert drawn(validation) == drawn(validation)
        listed = loader(Rows(draws, rng=random.Random(0)), 1, sampler=[3, 1])
        assert drawn(listed) == drawn(listed)
        assert len(set(drawn(loader(Rows(by_index, rng=random.Random()))))) == 8
        assert sorted(drawn(loader(Shards()))) == list(range(8))
        usual = loader(Rows(lambda *_: torch.rand(()) + np.random.rand() + random.random()), shuffle=True)
        for _ in range(2):
            torch.manual_seed(0)
            assert len(set(drawn(usual))) == 8
        expect()

        own, batches = Rows(draws, rng=random.Random()), BatchSampler(RandomSampler(range(8)), 1, False)
        assert drawn(loader(own, 1, batch_sampler=batches)) == drawn(loader(own, 1, batch_sampler=batches))
        expect("repeated-draws loader.dataset.rng")
        by_number = loader(Rows(lambda *_: np.random.rand()), shuffle=True, worker_init_fn=np.random.seed)
        assert drawn(by_number) == drawn(by_number)
        expect("repeated-draws loader")

        np.savez("rows.npz", row=np.zeros(3))
        def racing(rows, _):
            try:
                return rows.archive["row"][0]
            except Exception:
                return 0
        def reopen(_):
            rows = get_worker_info().dataset
            rows.archive.close()  # The new one can get the same descriptor, at the same offset.
            rows.archive = np.load("rows.npz")
        drawn(loader(Rows(racing, archive=np.load("rows.npz")), worker_init_fn=reopen))
        drawn(loader(Rows(racing, archive=np.load("rows.npz")), 1))
        files = [open("rows.npz", "rb", buffering=0) for _ in range(2)]
        drawn(loader(Rows(lambda rows, _: rows.files[get_worker_info().id].read(1)[0], files=files)))
        expect()
        drawn(loader(Rows(racing, archive=np.load("rows.npz"))))
        expect("shared-offset loader.dataset.archive")
        del alive
        """,
    )


def test_what_the_parent_changes_and_what_reading_copies(tmp_path):
    workers_pass(
        tmp_path,
        LOADERS
        + """
        class Curriculum(Dataset):
            def __init__(self):
                self.level, self.order, self.title, self.cache = 0, list(range(100)), "", {}
                self.weights, self.shared = np.zeros(3), torch.zeros(()).share_memory_()
                self.options = {"noise": 0, "folder": "a"}
            def __len__(self): return 2
            def __getitem__(self, index):
                (cache := self.cache)[index] = index
                return self.level + self.order[0] + self.weights[0] + self.shared + self.options["noise"]
        rows = Curriculum()
        alive, renewed = loader(Subset(rows, [0]), 1, persistent_workers=True), loader(rows, 1)
        assert drawn(alive) == [0]
        rows.title = "second"
        rows.options["folder"] = "b"
        rows.shared += 1
        rows[1]
        assert drawn(alive) == [1]
        expect()
        if rows:
            rows.level = 1
        assert drawn(alive) == [1] and drawn(renewed) == [2, 2]
        rows.order.reverse()
        rows.weights.fill(1)
        alive.dataset.indices = [1]
        assert drawn(alive) == [1]
        expect(
            "stale-copy loader.dataset.dataset.level | rows.level = 1",
            "stale-copy loader.dataset.dataset.order | rows.order.reverse()",
            "stale-copy loader.dataset.dataset.weights | rows.weights.fill(1)",
            "stale-copy loader.dataset.indices | alive.dataset.indices = [1]",
        )
        import gc, weakref
        gc.disable()
        dropped, alive = weakref.ref(alive), None
        assert dropped() is None

        records = [{"file": f"{i}.jpg"} for i in range(200_000)]
        first = lambda rows, index: len(rows.records[index])
        drawn(loader(Rows(first, records=[records[0]] * 2_000_000), shuffle=True))
        drawn(loader(Rows(first, records=records[:20_000]), shuffle=True))
        drawn(loader(Rows(first, records=["a"] * 8, unread=records), shuffle=True))
        drawn(loader(Rows(first, records=records)))  # In order, each worker reads its own part.
        expect()
        drawn(loader(Rows(first, records=records), shuffle=True))
        expect("copy-on-read loader.dataset.records")
        """,
    )


@pytest.mark.no_asan  # Each spawned rank imports PyTorch.
def test_ranks_that_step_the_same_weights_and_a_setting_that_stays_behind(tmp_path):
    workers_pass(
        tmp_path,
        """
        import copy, torch
        def train(rank, stepped, copied, hogwild, frozen, by_one):
            for model in (stepped, copy.deepcopy(copied), hogwild, *[by_one] * rank):
                optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
                for _ in range(2):
                    optimizer.zero_grad()
                    model(frozen(torch.ones(1))).sum().backward()
                    optimizer.step()
        if __name__ == "__main__":
            models = [torch.nn.Sequential(torch.nn.Linear(1, 1)) for _ in range(5)]
            models[2].share_memory()
            torch.set_default_dtype(torch.float64)
            torch.multiprocessing.spawn(train, tuple(models), 2)
            expect("shared-weights train.stepped", "global-changed train | torch.set_default_dtype(torch.float64)")
        """,
    )


def test_numpys_global_generator_in_a_pool_and_joblibs_workers(tmp_path):
    write(tmp_path, "RATE = 1\n", "settings.py")
    result = workers_pass(
        tmp_path,
        """
        import numpy as np, settings
        from joblib import Parallel, delayed
        from PIL import Image
        BOTH, WIDTH = FORK.Barrier(2), 1
        def noise(_):
            BOTH.wait(60)
            return np.random.rand()
        def seeded(seed):
            np.random.seed(seed)
            return noise(0)
        def draw(rng): return rng.random()
        def rate(): return settings.RATE
        def largest(): return Image.MAX_IMAGE_PIXELS
        def width(): return WIDTH
        np.random.rand()
        with FORK.Pool(2) as pool:
            assert len(set(pool.map(noise, range(2), 1))) == 1
            expect("repeated-draws noise")
            assert len(set(pool.map(seeded, range(2), 1))) == 2
            expect()
        if __name__ == "__main__":
            WIDTH = settings.RATE = 2
            Image.MAX_IMAGE_PIXELS = None
        def run(function, *arguments):
            # Loky's workers do not import this script, so their warnings go to stderr.
            return Parallel(2, batch_size=1)(delayed(function)(*each) for each in arguments)
        rng = np.random.default_rng()
        assert run(width, ()) == [2]
        assert len(set(run(draw, *[(each,) for each in rng.spawn(4)]))) == 4
        print("healthy so far", file=sys.stderr, flush=True)
        assert len(set(run(draw, *[(rng,)] * 4))) == 1
        assert run(rate, ()) == [1] and run(largest, ()) != [None]
        """,
        quiet=False,
    )
    assert result.stderr.startswith("healthy so far")
    assert re.findall(r"warning\[(.*)]:.*\n  path: (\S+)", result.stderr) == [
        ("repeated-draws", "draw.rng"),
        ("global-changed", "rate.settings.RATE"),
        ("global-changed", "largest"),
    ]
