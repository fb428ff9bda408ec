"""Spark, pathos, datasets, collectives, MPI, loky, Dask's way back and Jupyter, each for real."""

import pytest
from jobs import passes, python, write
from sandbox import sandboxed

HOLDER = """
        import sqlite3
        class Holder:
            def __init__(self, held):
                self.held = held
            def work(self, item):
                return item
        def rows():
            return (row for row in ())
"""


@pytest.mark.no_asan
def test_spark(tmp_path):
    passes(
        tmp_path,
        HOLDER
        + """
        from pyspark import SparkConf, SparkContext
        shipscan.install(mode="error", warn_bytes=10**5); listen()
        settings = SparkConf().set("spark.ui.enabled", "false").set("spark.driver.host", "127.0.0.1")
        with SparkContext("local[1]", "test", conf=settings) as context:
            numbers, holder, table = context.parallelize([1, 2], 1), Holder(context), bytes(10**6)
            shared = context.broadcast(table)
            assert numbers.map(lambda n: len(shared.value)).collect() == [10**6] * 2 and heard() == []
            assert numbers.map(lambda n: len(table)).collect() == [10**6] * 2
            assert heard() == ["large-capture lambda.table"]
            assert failure(numbers.map(holder.work).collect) == ("refused", ["connection work.self.held"])
            shipscan.uninstall()
            try:
                numbers.map(holder.work).collect()
            except Exception:
                assert brief(shipscan.why()) == ["connection work.self.held"]
            else:
                assert False
        """,
        quiet=False,
        prefix=sandboxed("64m"),
        env={"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "localhost"},
    )


def test_pathos_datasets_and_loky(tmp_path):
    passes(
        tmp_path,
        HOLDER
        + """
        import datasets, hashlib, joblib
        from pathos.pools import ProcessPool
        datasets.disable_progress_bars()
        shipscan.install(warn_bytes=10**5); listen()
        pool = ProcessPool(1)
        assert pool.map(Holder(threading.Lock()).work, [1]) == [1] and heard() == []
        assert pool.map(Holder(bytes(10**6)).work, [1]) == [1] and heard() == ["large-capture work.self.held"]
        assert failure(lambda: pool.map(Holder(rows()).work, [1])) == ("TypeError", ["generator work.self.held"])
        assert failure(lambda: pool.map(lambda _: Holder(rows()), [1]))[1][0].endswith("().held")
        pool.clear()

        def hold(_):
            return Holder(rows())
        assert failure(lambda: joblib.Parallel(2)([joblib.delayed(hold)(1)]))[1] == ["generator hold().held"]

        try:
            joblib.dump(model := Holder(rows()), "model.joblib")
        except TypeError:
            explained = brief(shipscan.why())
        assert explained == ["generator model.held"]

        shipscan.install(mode="error")
        table, salted = datasets.Dataset.from_dict({"a": [1, 2]}), hashlib.sha256()
        def digest(row):
            return {"a": salted.digest_size}
        assert table.map(Holder(1).work)._fingerprint == table.map(Holder(1).work)._fingerprint and heard() == []
        assert table.map(digest)._fingerprint != table.map(digest)._fingerprint
        assert "cache never hits" in str(said[0][0]) and heard() == ["unpicklable digest.salted"]
        assert failure(lambda: table.map(Holder(rows()).work, num_proc=2)) == ("refused", ["generator work.self.held"])
        datasets.disable_caching()
        table.map(digest)
        assert heard() == []
        """,
        quiet=False,
        prefix=sandboxed("64m"),
    )


@pytest.mark.no_asan
def test_object_collectives_and_mpi(tmp_path):
    passes(
        tmp_path,
        HOLDER
        + """
        import pickle, torch, torch.distributed as dist
        from mpi4py import MPI
        plan = Holder(rows())
        try:
            MPI.COMM_WORLD.allgather(plan)
        except TypeError:
            plain = brief(shipscan.why())
        assert plain == ["generator plan.held"]
        shipscan.install(); listen()
        dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
        def gather(obj):
            dist.all_gather_object(got := [None], obj)
            return got
        for send in (gather, MPI.COMM_WORLD.allgather):
            assert send(bytes(2 * 10**7)) == [bytes(2 * 10**7)] and heard() == []
            assert failure(lambda: send(plan)) == ("TypeError", ["generator obj.held"])
        gather(torch.zeros(4 * 10**6)[:1])
        assert heard() == ["oversized-view obj"]
        dist.destroy_process_group()

        shipscan.uninstall()
        MPI.pickle.__init__(lambda obj, *_: pickle.dumps("own"), pickle.loads)
        shipscan.install()
        assert MPI.COMM_WORLD.allgather(1) == ["own"]
        """,
        quiet=False,
        prefix=sandboxed("64m"),
        env={"GLOO_SOCKET_IFNAME": "lo"},
    )


@pytest.mark.parametrize("send", ["dist.broadcast_object_list([plan])", "copy.deepcopy(plan)"])
@pytest.mark.no_asan
def test_a_ranks_prefix_is_kept_off_the_report(tmp_path, send):
    source = f"""{HOLDER}
        import copy, torch.distributed as dist
        dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
        plan = Holder(rows())
        {send}
    """
    options = {"cwd": tmp_path, "prefix": sandboxed("64m"), "env": {"GLOO_SOCKET_IFNAME": "lo"}}
    text = python("-m", "shipscan", "run", write(tmp_path, source), **options).stderr
    assert "[rank0]: TypeError" in text
    assert text.count("error[generator]") == text.count("\nerror[generator]") == 1


def test_the_way_back_from_dask(tmp_path):
    source = (
        HOLDER
        + """
        import distributed, traceback
        class QuotaError(Exception):
            def __init__(self, a, b):
                super().__init__(a)
            def __reduce__(self):
                return QuotaError, self.args
        def build():
            return Holder(rows())
        def ask():
            raise QuotaError(1, 2)
        if __name__ == "__main__":
            with distributed.Client(n_workers=1, threads_per_worker=1, dashboard_address=None, host="127.0.0.1") as c:
                for task in (build, ask):
                    try:
                        c.submit(task).result(timeout=200)
                    except Exception as error:
                        print(*traceback.format_exception(error))
        """
    )
    result = python("-m", "shipscan", "run", write(tmp_path, source), cwd=tmp_path, prefix=sandboxed("64m"))
    assert "path: Holder.held  (generator)" in result.stdout + result.stderr
    assert "on load, QuotaError is called with 1 argument" in result.stderr


@pytest.mark.no_asan
def test_ray_data_serve_and_the_way_back(tmp_path, cluster):
    passes(
        tmp_path,
        HOLDER
        + """
        import copy, ray, ray.data
        from ray import serve
        shipscan.install(); listen()
        ray.init()
        @ray.remote(max_retries=0)
        def task(kind):
            class QuotaError(Exception):
                def __init__(self, a, b):
                    super().__init__(a)
            if kind == "raise":
                raise QuotaError(1, 2)
            holder = Holder(rows())
            return copy.deepcopy(holder) if kind == "copy" else holder if kind == "return" else 1 / 0
        def text(kind):
            try:
                ray.get(task.remote(kind))
            except Exception as error:
                return str(error)
        assert ".held  (generator)" in text("return") and "path: holder.held" in text("copy")
        assert "QuotaError is called with 1 argument" in text("raise") and "shipscan" not in text("other")

        numbers = ray.data.from_items([1])
        numbers.map(Holder(1).work)
        assert heard() == []
        numbers.map_batches(Holder(rows()).work)
        assert heard() == ["generator work.self.held"]

        class Model:
            def __init__(self, store):
                pass
        deployment = serve.deployment(Model)
        deployment.bind(Holder(1))
        assert failure(lambda: deployment.bind(Holder(rows()))) == ("TypeError", ["generator Model.store.held"])
        assert heard() == []
        """,
        quiet=False,
        prefix=cluster.prefix,
        env=cluster.env,
    )


def test_a_real_jupyter_kernel(tmp_path):
    passes(
        tmp_path,
        """
        from jupyter_client.manager import start_new_kernel
        manager, client = start_new_kernel(startup_timeout=200)
        def cell(code):
            shown = []
            client.execute_interactive(code, output_hook=lambda message: shown.append(message["content"]), timeout=200)
            return "".join(each.get("ename", "") + each.get("text", "") for each in shown)
        try:
            cell("import pickle, sqlite3\\nclass Store:\\n  def __init__(self):\\n    self.db = sqlite3.connect('')")
            assert cell("store = Store(); pickle.dumps(store)") == "TypeError"
            assert "path: store.db" in cell("import shipscan; print(shipscan.why())")
            assert cell("%load_ext shipscan") == "" and cell("1 / 0") == "ZeroDivisionError"
            text = cell("pickle.dumps(store)")
            assert text.startswith("TypeError") and "| self.db = sqlite3.connect('')" in text, text
            assert cell("%unload_ext shipscan") == "" and cell("pickle.dumps(store)") == "TypeError"
        finally:
            manager.shutdown_kernel(now=True)
        """,
        quiet=False,
        prefix=sandboxed("64m"),
        env={"HOME": str(tmp_path)},
    )


def test_a_compiled_module_that_is_not_imported_yet_is_not_taken_for_missing(tmp_path):
    passes(tmp_path, "shipscan.install(); listen()\nimport mpi4py\nassert heard() == []")
