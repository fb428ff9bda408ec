import bz2
import gzip
import lzma
import pickle
import zipfile
import zlib
from pathlib import Path

import joblib
import lz4.frame
import numpy as np
import pytest
from backports import zstd
from reading import Sizes, detail, refusal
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
    "subarrays": np.zeros(4, [("a", (("f4", (2,)), (5,)), (3,)), ("b", ([("c", "i2")], (2,)), (3,))]),
    "titles": np.zeros(6, [((7, "a"), "f4"), (((1.5, "),'"), "b"), "i8"), ((b"x", "c"), "u1")]),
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


@pytest.mark.parametrize("protocol", [0, 1, 2, 4, 5])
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


@pytest.mark.parametrize(
    ("name", "module", "joblibs_name"),
    [
        ("bzip2", bz2, "bz2"),
        ("xz", lzma, "xz"),
        ("lzma", lzma, "lzma"),
        ("lz4", lz4.frame, "lz4"),
        ("zstd", zstd, None),
    ],
)
def test_block_compressors_charge_each_array_about_what_it_costs_alone(file, name, module, joblibs_name):
    rng = np.random.default_rng(0)
    arrays = {"zeros": np.zeros(200_000), "noise": rng.random(30_000), "ones": np.ones(300_000, "f4")}
    arrays["bits"] = rng.integers(0, 256, 1_000_000, "u1")
    if joblibs_name:
        joblib.dump(arrays, file, compress=(joblibs_name, 3))
    else:
        with module.open(file, "wb") as out:
            joblib.dump(arrays, out)
    report = Sizes(file)
    assert report.format == f"joblib ({name})"
    for key, array in arrays.items():
        alone = len(module.compress(array.tobytes()))
        assert report[f"['{key}']"]["bytes"] == pytest.approx(alone, abs=65_536 if name == "bzip2" else 15_000), key
        assert report[f"['{key}']"]["detail"] == detail(array)


@pytest.mark.parametrize("module", [gzip, bz2, lzma, lz4.frame, zstd], ids=lambda module: module.__name__)
def test_pickles_appended_to_a_compressed_file(file, module):
    for _ in range(3):
        with module.open(file, "ab") as out:
            pickle.dump({"step": np.ones(10)}, out)
    assert Sizes(file)[""]["detail"] == "3 pickles"


OLD_FILES = Path(joblib.__file__).parent / "test/data"


def test_files_that_old_versions_of_joblib_wrote():
    """joblib ships them for its own tests. Each holds a list that starts with np.arange(5)."""
    report = Sizes(OLD_FILES)
    assert report.findings == []
    names = [each.name for each in OLD_FILES.glob("joblib_*") if ".npy" not in each.name]
    assert {name.split("_")[1] for name in names} >= {"0.8.4", "0.9.2", "0.10.0", "0.11.0"}
    assert [name for name in names if report[f"['{name}']"]["type"] != "list"] == []
    for name, form in {
        "0.8.4_compressed_pickle_py27_np17.gz": "joblib (zlib)",
        "0.9.2_compressed_pickle_py35_np19.gz": "joblib (zlib)",
        "0.9.2_pickle_py27_np17.pkl": "joblib",
        "0.10.0_pickle_py27_np17.pkl.xz": "joblib (xz)",
    }.items():
        assert Sizes(OLD_FILES / f"joblib_{name}").format == form
    assert refusal(next(OLD_FILES.glob("*.npy.z"))).startswith("an array of joblib before 0.10")


def test_an_array_that_old_joblib_put_beside_its_pickle_names_its_file(file):
    wrapper = joblib.numpy_pickle_compat.NDArrayWrapper("saved.dat_01.npy", np.ndarray)
    joblib.dump({"weights": wrapper}, file)
    row = Sizes(file)["['weights']"]
    assert (row["type"], row["detail"]) == ("numpy.ndarray", "in the file saved.dat_01.npy")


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
