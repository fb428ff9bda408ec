"""A slice of Arrow data is pickled with the whole of its parent's buffers."""

import pickle

import numpy as np
import pyarrow as pa
import pytest
from jobs import passes
from oracle import findings

TALL = pa.table({"clicks": np.arange(100_000), "word": pa.array(map(str, range(100_000)))})
WIDE = pa.table({f"column{i}": np.arange(10_000) for i in range(20)})
PARTS = {
    "table": TALL.slice(500, 100),
    "batch": TALL.to_batches()[0].slice(0, 10),
    "column": TALL["word"].slice(5, 5),
    "small columns": WIDE.slice(0, 10),
    "chunks of one buffer": pa.Table.from_batches(TALL.to_batches(10_000)),
    "whole": TALL,
    "most of it": TALL.slice(1000),
    "taken": TALL.take(list(range(100))),
    "copied column": pa.concat_arrays(TALL["word"].slice(5, 5).chunks),
    "of a small table": pa.table({"clicks": range(1000)}).slice(0, 1),
    "empty": TALL.schema.empty_table(),
}


@pytest.mark.parametrize("name", PARTS)
def test_a_slice_is_named_where_its_pickle_is_mostly_waste(name):
    part = PARTS[name]
    is_wasteful = len(pickle.dumps(part)) > 2 * part.nbytes + 256_000
    assert findings({"shard": part}, "pickle") == ["oversized-view object['shard']"] * is_wasteful


def test_small_columns_are_warned_of_and_never_refused(tmp_path):
    passes(
        tmp_path,
        """
        import multiprocessing, pyarrow as pa
        shipscan.install(mode="error", warn_bytes=10**6); listen()
        column = pa.array(bytes(200_000), pa.uint8())
        shard = pa.table({str(i): pa.concat_arrays([column]) for i in range(10)}).slice(0, 10)
        def count(shards):
            return len(shards)
        with multiprocessing.get_context("fork").Pool(1, count, ([],)) as pool:
            assert pool.map(count, [shard]) == [10]
        assert heard() == ["oversized-view count.items[0]"]
        """,
    )


def test_a_warning_that_is_never_refused_neither_brings_on_a_refusal_nor_hides_one(tmp_path):
    passes(
        tmp_path,
        """
        import multiprocessing, pyarrow
        MISSING = object()
        class Job:
            def __init__(self, rows=None): self.limit, self.rows = MISSING, rows
            def run(self, rows): return self.limit is MISSING
        small, large = (pyarrow.repeat(1, count)[:10] for count in (100_000, 2_000_000))
        shipscan.install(mode="error"); listen()
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert pool.map(Job(small).run, [1]) == [False]
            assert "identity-lost run.self.limit" in heard()
            assert failure(lambda: pool.map(Job().run, [large])) == ("refused", ["oversized-view run.items[0]"])
        """,
    )
