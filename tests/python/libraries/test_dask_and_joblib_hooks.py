"""The hooks on a real Dask cluster, Dask's process scheduler, and joblib's backends."""

from jobs import passes
from sandbox import sandboxed


def test_dask(tmp_path):
    passes(
        tmp_path,
        """
        if __name__ == "__main__":
            shipscan.install(); listen()
            import dask, dask.array, distributed, h5py, numpy as np
            guard, table = threading.Lock(), np.zeros(100_000)
            def locked(row):
                return guard
            def lookup(row):
                return table[row]

            lazy = dask.delayed(locked)(1)
            assert failure(lambda: lazy.compute(scheduler="processes")) == ("TypeError", ["lock graph.locked.guard"])

            dask.config.set({"distributed.admin.large-graph-warning-threshold": "500kB"})
            with distributed.Client(n_workers=1, host="127.0.0.1", dashboard_address=None) as client:
                assert client.submit(lambda: hooked()).result()
                assert failure(lambda: client.submit(locked, 1)) == ("TypeError", ["lock locked.guard"])
                assert failure(lambda: client.map(abs, [1, guard]))[1] == ["lock abs[0][1]"]
                assert failure(lazy.compute) == ("TypeError", ["lock graph.locked.guard"])
                assert failure(lambda: client.scatter({"guard": guard})) == ("TypeError", ["lock data['guard']"])
                assert client.submit(len, client.scatter(table)).result() == 100_000
                assert dask.array.ones(1000, chunks=100).sum().compute() == 1000
                assert heard() == []

                assert client.gather([client.submit(lookup, row) for row in range(3)]) == [0] * 3
                assert "client.scatter()" in str(said[0][0])
                assert dask.delayed(lookup)(0).compute() == 0
                assert dask.array.from_array(table, chunks=100_000).sum().compute() == 0
                first, second, third = heard()
                assert (first, second) == ("large-capture lookup.table", "large-capture graph.lookup.table")
                assert third.startswith("large-capture graph.data")

                words = bytes(4_000_000)
                client.gather([client.submit(len, words, pure=False) for _ in range(30)])
                assert heard() == ["large-capture len[0]", "resent-payload len[0]"]

                # Dask has a reducer of its own for what cloudpickle refuses here.
                shipscan.install(mode="error")
                with h5py.File("rows.h5", "w") as file:
                    file["rows"] = np.ones(10)
                with h5py.File("rows.h5") as file:
                    assert dask.array.from_array(file["rows"], lock=True).sum().compute() == 10
                assert failure(lambda: client.submit(locked, 2)) == ("refused", ["lock locked.guard"])
        """,
        quiet=False,
        prefix=sandboxed("64m"),
    )


def test_joblib(tmp_path):
    passes(
        tmp_path,
        """
        from joblib import Parallel, delayed
        import numpy as np
        shipscan.install(warn_bytes=1_000_000); listen()
        guard = threading.Lock()
        def size(rows):
            return len(rows)
        def run(function, *arguments, **options):
            return Parallel(2, **options)(delayed(function)(each) for each in arguments)

        assert failure(lambda: run(lambda row: guard, 1)) == ("PicklingError", ["lock lambda.guard"])
        assert failure(lambda: run(size, [], [], [guard])) == ("PicklingError", ["lock size.rows[0]"])
        assert failure(lambda: run(size, [guard], backend="multiprocessing")) == ("TypeError", ["lock size.rows[0]"])
        assert run(size, [guard], backend="threading") == [1]
        assert run(lambda _: hooked(), 1) == [True]
        for backend in ("loky", "multiprocessing"):
            assert run(size, np.zeros(500_000), backend=backend) == [500_000]  # It is mapped, not sent.
        assert heard() == []
        assert run(size, *[bytes(2_000_000)] * 4) == [2_000_000] * 4
        assert heard() == ["large-capture size.rows"]
        Parallel(2, max_nbytes=None)([delayed(size)(np.zeros(500_000))])
        assert heard() == ["large-capture size.rows"]

        words = bytes(900_000)
        run(size, *[words] * 120, batch_size=1)
        run(size, *[np.zeros(500_000)] * 120, batch_size=1)
        assert heard() == ["resent-payload size.rows"]
        """,
    )


def test_arrays_and_frames_that_change_in_place_are_not_taken_for_resent(tmp_path):
    passes(
        tmp_path,
        """
        import multiprocessing, numpy as np, pandas as pd
        shipscan.install(); listen()
        columns, times = np.zeros((700, 700), order="F"), np.zeros(500_000, "M8[s]")
        frame = pd.DataFrame(np.zeros(500_000))
        with multiprocessing.get_context("fork").Pool(1) as pool:
            for step in range(30):
                columns[step, 5], times[:], frame.iloc[:] = 1, step, step
                pool.apply(len, (columns,))
                pool.apply(len, (times,))
                pool.apply(len, (frame,))
            assert heard() == []
            for step in range(30):
                pool.apply(len, (frame,))
            assert [each.split()[0] for each in heard()] == ["resent-payload"]
        """,
    )
