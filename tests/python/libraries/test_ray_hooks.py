"""The hooks on a real Ray cluster. test_cases.py runs Ray Train and Ray Tune."""

import re

import pytest
import torch
from jobs import passes, write
from sandbox import sandboxed

pytestmark = pytest.mark.no_asan  # Ray's many processes would spend minutes under it, nearly all outside shipscan.


def on(cluster, folder, source):
    return passes(folder, source, quiet=False, prefix=cluster.prefix, env=cluster.env)


def test_tasks_actors_arguments_and_put(cluster, tmp_path):
    on(
        cluster,
        tmp_path,
        """
        import numpy as np, ray
        from ray import init
        shipscan.install(); listen()
        environment = {"env_vars": {"COLOUR": "red"}, "worker_process_setup_hook": lambda: os.environ.update(OWN="ran")}
        init(runtime_env=environment)
        assert environment["env_vars"] == {"COLOUR": "red"}
        guard, table = threading.Lock(), np.zeros(2_000_000)

        @ray.remote
        def locked():
            return guard
        @ray.remote
        def echo(value=None, **rest):
            return 1
        @ray.remote
        class Store:
            def __init__(self, rows=None): pass
            def add(self, row): return 1
            def facts(self): return hooked(), os.environ["COLOUR"], os.environ["OWN"]
            def nested(self): return failure(lambda: echo.remote(threading.Lock()))
        @ray.remote
        class Locked:
            def get(self): return guard

        assert failure(locked.remote) == ("TypeError", ["lock locked.guard"])
        assert failure(Locked.remote) == ("TypeError", ["lock Locked.get.guard"])
        assert failure(lambda: echo.options(name="x").remote(extra=[guard])) == ("TypeError", ["lock echo.extra[0]"])
        assert failure(lambda: Store.remote(guard)) == ("TypeError", ["lock Store.rows"])
        assert failure(lambda: ray.put({"guard": guard})) == ("TypeError", ["lock value['guard']"])
        store = Store.remote()
        assert failure(lambda: store.add.remote(guard)) == ("TypeError", ["lock add.row"])
        assert ray.get(store.facts.remote()) == (True, "red", "ran")
        assert ray.get(store.nested.remote()) == ("TypeError", ["lock echo.value"])
        try:
            store.add.remote(1, 2, 3)
        except TypeError as error:
            assert not hasattr(error, "shipscan_report")

        stored = ray.put(table)
        assert ray.get([store.add.remote(stored), store.add.remote([stored, store])]) == [1, 1]
        assert heard() == []
        assert ray.get([store.add.remote(table) for _ in range(3)]) == [1] * 3
        assert "ray.put()" in str(said[0][0])
        assert heard() == ["large-capture add.row"]

        part = table[:500_000].copy()
        ray.get([store.add.remote(stored) for _ in range(30)])
        ray.get([store.add.remote(np.full(500_000, step)) for step in range(30)])
        assert heard() == []
        ray.get([store.add.remote(part) for _ in range(30)])
        ray.get([echo.remote(part) for _ in range(30)])
        assert "ray.put()" in str(said[0][0])
        assert heard() == ["resent-payload add.row", "resent-payload echo.value"]

        huge = np.zeros(13_000_000)
        @ray.remote
        def first():
            return huge[0]
        assert failure(first.remote) == ("ValueError", ["payload-too-large first", "large-capture first.huge"])
        assert heard() == []
        shipscan.install(mode="error")
        assert failure(lambda: echo.remote(table)) == ("refused", ["large-capture echo.value"])
        assert ray.get(ray.put(table)).shape == table.shape
        """,
    )


def test_a_worker_that_lacks_shipscan_runs_the_task_and_the_users_own_hook(cluster, tmp_path):
    (tmp_path / "bare").mkdir()
    (tmp_path / "bare/shipscan.py").write_text("raise ImportError")
    (tmp_path / "bare/own.py").write_text("import os\ndef setup(): os.environ['OWN'] = 'ran'")
    on(
        cluster,
        tmp_path,
        """
        shipscan.install()
        import ray
        variables = {"PYTHONPATH": os.path.abspath("bare")}
        ray.init(runtime_env={"env_vars": variables, "worker_process_setup_hook": "own.setup"})
        task = ray.remote(lambda: ("shipscan" in sys.modules, os.environ["OWN"]))
        assert ray.get(task.remote()) == (False, "ran")
        """,
    )


def test_trainable_classes_waiting_parameters_and_the_first_version_of_ray_train(tmp_path):
    passes(
        tmp_path,
        """
        shipscan.install(mode="error", warn_bytes=10_000)
        import ray
        from ray import train, tune
        from ray.train.data_parallel_trainer import DataParallelTrainer
        guard, rows = threading.Lock(), bytes(20_000)
        class Trial(tune.Trainable):
            def step(self):
                return guard
        def loop(config):
            return guard
        def objective(config, data):
            pass
        def refused(action):
            outcome, found = failure(action)
            return outcome == "refused" and found

        wrapped = tune.with_resources(tune.with_parameters(Trial, data=rows), {"cpu": 1})
        assert refused(lambda: tune.Tuner(wrapped)) == ["lock Trial.step.guard"]
        assert refused(lambda: tune.Tuner(tune.with_parameters(objective, data=[guard]))) == ["lock objective.data[0]"]
        trainer = DataParallelTrainer(loop, train_loop_config={"rows": rows}, scaling_config=train.ScalingConfig())
        expected = ["lock loop.guard", "large-capture loop.config['rows']"]
        assert refused(trainer.fit) == refused(lambda: tune.Tuner(trainer)) == expected
        assert not ray.is_initialized()
        """,
        quiet=False,
        prefix=sandboxed("64m"),
        env={"RAY_TRAIN_V2_ENABLED": "0", "RAY_USAGE_STATS_ENABLED": "0", "HOME": str(tmp_path)},
    )


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU and PyTorch's CUDA build")
def test_a_real_cuda_tensor_is_refused_only_where_the_gpu_is_hidden(cluster, tmp_path):
    on(
        cluster,
        tmp_path,
        """
        import ray, torch
        os.environ["RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO"] = "1"
        shipscan.install(mode="error")
        total, tensor = ray.remote(lambda values: float(values.sum())), torch.ones(3, device="cuda")
        assert failure(lambda: total.remote(tensor)) == ("refused", ["device-mismatch lambda.values"])
        assert ray.get(total.options(num_gpus=1).remote(tensor)) == 3
        """,
    )


def test_a_task_whose_worker_differs_from_the_driver(cluster, tmp_path):
    write(tmp_path, "RATE = 1\nDEPTH = 1\n", "settings.py")
    on(
        cluster,
        tmp_path,
        """
        os.environ["RAY_DEDUP_LOGS"] = "0"  # Or it folds the lines that two findings have in common.
        import random, time, ray, settings
        sys.stderr = open("printed", "w", buffering=1)
        shipscan.install()
        ray.init()
        RNG, WIDTH = random.Random(0), 1
        @ray.remote
        def healthy(seed): return settings.DEPTH + WIDTH + random.Random(seed).random()
        @ray.remote
        def rate(): return settings.RATE
        @ray.remote(max_calls=1)
        def draw(): return RNG.random()
        @ray.remote
        class Reader:
            def rate(self): return settings.RATE
        @ray.remote
        class SetsItself:
            def __init__(self, rate): settings.DEPTH = rate
            def depth(self): return settings.DEPTH
        if __name__ == "__main__":
            WIDTH = settings.RATE = 2
            assert len(set(ray.get([healthy.remote(seed) for seed in range(4)]))) == 4
            assert ray.get(rate.remote()) == 1
            assert ray.get(draw.remote()) == ray.get(draw.remote())
            settings.DEPTH = 3
            reader, sets_itself = Reader.remote(), SetsItself.remote(3)
            assert ray.get([reader.rate.remote(), sets_itself.depth.remote()]) == [1, 3]
            deadline = time.monotonic() + 60
            while open("printed").read().count("help: ") < 3 and time.monotonic() < deadline:
                time.sleep(0.1)  # Ray passes on what its workers print by polling.
        """,
    )
    assert sorted(re.findall(r"warning\[([a-z-]+)].*\n.*path: (\S+)", (tmp_path / "printed").read_text())) == [
        ("global-changed", "Reader.rate.settings.RATE"),
        ("global-changed", "rate.settings.RATE"),
        ("repeated-draws", "draw.RNG"),
    ]
