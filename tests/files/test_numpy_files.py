import gzip
import zipfile
import zlib

import joblib
import numpy as np
import pytest
from reading import Sizes, detail
from sklearn.ensemble import RandomForestClassifier

RECORD = [("name", "U5"), (("title", "when"), "M8[ns]"), ("inner", [("x", ">f4", (2, 3)), ("it's", "S3")])]
PLAIN = {
    "matrix": np.zeros((30, 40), "f4"),
    "fortran": np.zeros((30, 40), "i2", order="F"),
    "scalar": np.array(1j),
    "flags": np.zeros(77, bool),
}
ARRAYS = {
    **PLAIN,
    "text": np.array(["abc", "defgh"]),
    "dates": np.zeros(9, "M8[D]"),
    "records": np.zeros(11, RECORD),
    "padded": np.zeros(5, np.dtype([("a", "u1"), ("b", "f8")], align=True)),
}


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_npy(file, version):
    for name, array in ARRAYS.items():
        with file.open("wb") as out:
            np.lib.format.write_array(out, array, version)
        report = Sizes(file)
        assert (report.format, report.data("")) == ("npy", array.nbytes), name
        assert "[unread]" not in report.rows
        assert name not in PLAIN or report[""]["detail"] == detail(array)


def test_an_npy_of_objects_is_a_pickle(file):
    with file.open("wb") as out:
        np.save(out, {"table": np.zeros(5000)})
    assert Sizes(file).data("[0]['table']") == 40_000


def test_npz(file):
    with file.open("wb") as out:
        np.savez(out, np.ones(3), **ARRAYS, objects=np.array([[bytes(9000)], None], object))
    report = Sizes(file)
    assert (report.format, report.data("['arr_0']")) == ("npz", 24)
    for name, array in ARRAYS.items():
        assert report.data(f"['{name}']") == array.nbytes
    for entry in zipfile.ZipFile(file).infolist():
        assert report[f"['{entry.filename.removesuffix('.npy')}']"]["bytes"] == entry.compress_size


def test_a_compressed_npz_is_charged_as_it_is_stored(file):
    arrays = {"zeros": np.zeros(500_000), "noise": np.random.default_rng(0).random(20_000)}
    with file.open("wb") as out:
        np.savez_compressed(out, **arrays)
    report = Sizes(file)
    for name, array in arrays.items():
        assert report[f"['{name}']"]["bytes"] == zipfile.ZipFile(file).getinfo(f"{name}.npy").compress_size
        assert report[f"['{name}']"]["detail"] == detail(array)


@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_joblib(file, protocol):
    objects = {
        "objects": np.array([{"inner": np.ones(1000)}], object),
        "mixed": np.zeros(3, [("a", "O"), ("b", "f4")]),
        "strings": np.array(["a", "bc"], np.dtypes.StringDType()),
    }
    joblib.dump({**objects, **ARRAYS, "empty": np.ones((0, 3)), "after": "x" * 5000}, file, protocol=protocol)
    report = Sizes(file)
    assert report.format == "joblib"
    for name, array in ARRAYS.items():
        assert report.data(f"['{name}']") == array.nbytes
    assert report.data("['objects'][0]['inner']") == 8000
    assert report["['after']"]["bytes"] == pytest.approx(5000, abs=30)


def test_joblib_from_before_arrays_were_aligned(file, monkeypatch):
    monkeypatch.setattr(joblib.numpy_pickle.NumpyArrayWrapper.__init__, "__defaults__", (False, None))
    joblib.dump(PLAIN, file)
    assert b"\xff" not in file.read_bytes().replace(b"J\xff\xff\xff\xff", b"")
    assert Sizes(file).data("['flags']") == 77


@pytest.mark.parametrize("compressor", ["zlib", "gzip"])
@pytest.mark.parametrize("level", [1, 3, 9])
def test_compressed_joblib_is_charged_as_it_is_stored(file, compressor, level):
    rng = np.random.default_rng(0)
    arrays = {"zeros": np.zeros(200_000), "noise": rng.random(30_000), "bits": rng.integers(0, 256, 300_000, "u1")}
    joblib.dump(arrays, file, compress=(compressor, level))
    report = Sizes(file)
    assert report.format == f"joblib ({compressor})"
    for name, array in arrays.items():
        # Neighbours share a block of Huffman codes, so each costs a little more than it would alone.
        alone = len(zlib.compress(array.tobytes(), level))
        assert report[f"['{name}']"]["bytes"] == pytest.approx(alone, rel=0.01, abs=1500), name


def test_a_fitted_forest(file):
    rng = np.random.default_rng(0)
    forest = RandomForestClassifier(5, random_state=0).fit(rng.random((300, 4)), rng.integers(0, 2, 300))
    joblib.dump(forest, file)
    report = Sizes(file)
    assert report.report["largest"][0]["path"] == "saved.estimators_[*]"
    nodes = sum(each.tree_.__getstate__()["nodes"].nbytes for each in forest.estimators_)
    assert report.data(".estimators_[*].tree_.nodes") == nodes


def test_a_gzipped_npy(file):
    with gzip.open(file, "wb") as out:
        np.save(out, np.zeros((1000, 100)))
    report = Sizes(file)
    assert (report.format, report[""]["detail"]) == ("npy (gzip)", "float64[1000, 100]")
