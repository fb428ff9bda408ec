"""Where a rule stands in for a reducer, the size is the real one, or is called an estimate."""

import dill
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from oracle import disagreement, findings


class Labelled(np.ndarray):
    pass


class Batch:
    def __init__(self, *rest):
        self.rest = rest

    def __reduce__(self):
        return self.rest


@pytest.mark.parametrize("protocol", [2, 4, 5])
@pytest.mark.parametrize("size", [2, 1000])
def test_arrays_under_dill(protocol, size):
    assert not disagreement([np.zeros(size).view(cls) for cls in (np.ndarray, Labelled) * 150], "dill", protocol)


@pytest.mark.parametrize("serializer", ["dill", "pickle"])
@pytest.mark.parametrize("obj", [Batch(list, (), None, [1, 2]), Batch(dict, (), None, None, [[1, 2]])])
def test_only_dill_takes_a_list_for_the_items_of_a_reduction(obj, serializer):
    assert dill.loads(dill.dumps(obj))
    assert not disagreement(obj, serializer)


@pytest.mark.parametrize(
    ("data", "encoding", "found"),
    [
        (b"ab\n" * 5000, "utf-8", []),
        (b"ab\r\n" * 5000, "utf-8", ["estimated-size object"]),
        (("ab\n" * 5000).encode("utf-16"), "utf-16", []),
        (b"caf\xe9\n" * 5000, "latin-1", []),
        (b"caf\xe9\n", "utf-8", ["file-handle object"]),
    ],
    ids=range(5),
)
def test_an_open_text_file_counts_as_its_text_and_stays_where_it_is(tmp_path, data, encoding, found):
    (tmp_path / "rows").write_bytes(data)
    with open(tmp_path / "rows", encoding=encoding) as file:
        assert findings(file) == found
        assert file.buffer.raw.tell() == 0
        assert not disagreement(file, "cloudpickle")


def column(*chunks):
    return pd.Series(pd.arrays.ArrowExtensionArray(pa.chunked_array(chunks)))


@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_arrow_columns(protocol):
    words, others = (pa.array([f"{i:050d}" for i in range(at, at + 3000)]) for at in (0, 9))
    flags, shared = pa.array([1] * 200_000, pa.int8()), words.dictionary_encode()
    sure = [column(words), column(words, others), column(words[1:2500]), column(*[shared] * 5)]
    sure.append(column(flags, pa.array([None], pa.int8())))
    for series in sure:
        is_estimate = "estimated-size object" in findings(series, "pickle", protocol=protocol)
        assert is_estimate == (protocol == 2 and series is not sure[0])
        assert is_estimate or not disagreement(series, "pickle", protocol)
    assert findings(column(shared, others.dictionary_encode()), protocol=protocol) == ["estimated-size object"]
