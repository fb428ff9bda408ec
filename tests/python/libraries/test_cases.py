"""Each case in examples/ fails without shipscan, is explained with it, and is silent once the advice is followed."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from jobs import python, write
from sandbox import sandboxed

pytestmark = pytest.mark.no_asan  # Ray's many processes would spend minutes under it, nearly all outside shipscan.

ROOT = Path(__file__).parents[3]
RUN = ("-m", "shipscan", "run")

# The command, what follows the advice, the framework's own complaint, and what the report must say.
CASES = {
    "ray-train-client": (
        "ray_train_client.py",
        "--fixed",
        "PicklingError|TypeError",
        ["error[tls-context]", "path: train.dataset.s3 ", "`dataset` is captured here"],
    ),
    "spawn-data-loader": (
        "spawn_data_loader.py",
        "--fixed",
        "TypeError: cannot pickle 'posix.DirEntry'",
        ["start method spawn", "path: loader.dataset.info "],
    ),
    "ray-cuda-tensor": (
        "ray_cuda_tensor.py",
        "--fixed",
        "Attempting to deserialize object on a CUDA device",
        ["error[device-mismatch]", "path: accuracy.logits ", "num_gpus=1"],
    ),
    "data-loader-shm": (
        "data_loader_shm.py",
        "--workers=0",
        r"unable to allocate shared memory|[Bb]us error",
        ["error[shm-exhausted]", "22 batches of 34.8 MB", "--shm-size=1g", "num_workers=0"],
    ),
    "data-loader-shm in Ray Train": (
        "data_loader_shm.py --ray",
        "--workers=0",
        r"unable to allocate shared memory|[Bb]us error",
        ["error[shm-exhausted]", "22 batches of 34.8 MB", "--shm-size=1g", "num_workers=0"],
    ),
    "ray-tune-global": (
        "ray_tune_global.py",
        "--fixed",
        "ImplicitFunc is too large",
        ["error[payload-too-large]", "path: objective.FEATURES ", "--> examples/ray_tune_global.py:15"],
    ),
}


@pytest.fixture(scope="module")
def runs(cluster):
    """Starting Python with Ray and PyTorch takes most of the time, so two programs run at once."""

    def run(name, before, after):
        script, *arguments = CASES[name][0].split()
        # The cases that fill /dev/shm must not meet.
        place = {"prefix": cluster.prefix} if "ray" in name.lower() else {"prefix": sandboxed("64m")}
        return python(*before, f"examples/{script}", *arguments, *after, cwd=ROOT, env=cluster.env, **place)

    def three(name):
        return run(name, (), ()), run(name, RUN, ()), run(name, RUN, [CASES[name][1]])

    with ThreadPoolExecutor(2) as pool:
        futures = {name: pool.submit(three, name) for name in sorted(CASES, key=len, reverse=True)}
        yield futures
        pool.shutdown(cancel_futures=True)


@pytest.mark.parametrize("name", CASES)
def test_a_case(runs, name):
    _, _, complaint, explanation = CASES[name]
    bare, hooked, fixed = runs[name].result()
    for result in (bare, hooked):
        assert result.returncode == 1, result.stderr
        assert re.search(complaint, result.stdout + result.stderr), result.stderr
    assert "shipscan checked" not in bare.stderr
    assert [each for each in explanation if each not in hooked.stderr] == [], hooked.stderr
    assert fixed.returncode == 0, fixed.stderr
    assert not re.search("shipscan (checked|could not)", fixed.stdout + fixed.stderr), fixed.stderr

    # Notes and totals vary with the libraries' versions, and what is free with whatever else runs.
    page = (ROOT / f"docs/cases/{name.split()[0]}.md").read_text()
    shown = re.findall(r"^(?:error\[|warning\[|  path:|  help:|   -->|    \|).*", page, re.MULTILINE)
    assert shown
    assert [line for line in shown if line.partition(", which has ")[0] not in hooked.stderr] == []


def test_the_warning_comes_before_shared_memory_runs_out(runs):
    _, hooked, _ = runs["data-loader-shm"].result()
    assert hooked.stderr.index("ShipscanWarning") < re.search(CASES["data-loader-shm"][2], hooked.stderr).start()


def test_the_advised_size_of_shared_memory_is_enough():
    result = python(*RUN, "examples/data_loader_shm.py", cwd=ROOT, prefix=sandboxed("1g"))
    assert (result.returncode, "Shipscan" in result.stderr) == (0, False), result.stderr


@pytest.mark.parametrize(
    ("script", "path"), [("ray_train_client.py", "train.dataset.s3"), ("ray_tune_global.py", "objective.FEATURES")]
)
def test_check_catches_a_case_before_ray_starts(tmp_path, script, path):
    env = {"RAY_TMPDIR": str(tmp_path), "HOME": str(tmp_path), "RAY_USAGE_STATS_ENABLED": "0"}
    arguments = ("-m", "shipscan", "check", "--format=json", ROOT / "examples" / script)
    result = python(*arguments, env=env, prefix=sandboxed("64m"))
    assert result.returncode == 1, result.stderr
    assert json.loads(result.stdout)["findings"][-1]["path"] == path
    assert list(tmp_path.glob("ray/session*")) == []


def test_check_reads_past_data_that_is_put_on_purpose(cluster, tmp_path):
    source = """
        import ray, threading
        from ray import tune
        ray.init()
        guard, rows = threading.Lock(), bytes(20_000_000)
        def objective(config, rows):
            return guard
        tune.run(tune.with_parameters(objective, rows=rows))
    """
    arguments = ("-m", "shipscan", "check", "--format=json", write(tmp_path, source))
    result = python(*arguments, cwd=tmp_path, env=cluster.env, prefix=cluster.prefix)
    assert [each["path"] for each in json.loads(result.stdout)["findings"]] == ["objective.guard"], result.stderr
