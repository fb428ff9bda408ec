"""Checkpoint folders in tar and zip archives, and archives inside compressors."""

import contextlib
import gzip
import io
import lzma
import pickle
import random
import shutil
import subprocess
import tarfile
import zipfile

import h5py
import joblib
import numpy as np
import pytest
import safetensors.torch
import torch
import torch.distributed.checkpoint
from backports import zstd
from reading import Sizes, refusal
from test_folders import LFS_POINTER
from test_refusals import cause, written
from test_torch_files import bytes_read, network


def noise(size, seed=0):
    """No compressor shrinks it, so it costs its own size in any archive."""
    return torch.from_numpy(np.random.default_rng(seed).integers(0, 256, size, "u1"))


def add(archive, name, content):
    entry = tarfile.TarInfo(name)
    entry.size = len(content)
    archive.addfile(entry, io.BytesIO(content))


@pytest.fixture
def checkpoint(tmp_path):
    folder = tmp_path / "checkpoint"
    (folder / "code").mkdir(parents=True)
    torch.save({"weight": noise(400_000), "sample": noise(300_000, 1)[:3]}, folder / "model.pth")
    safetensors.torch.save_file({"head.weight": noise(200_000, 2)}, folder / "größe.safetensors")
    joblib.dump({"mean": noise(100_000, 3).numpy()}, folder / "code/scaler.joblib", compress=("xz", 1))
    np.save(folder / "stats.npy", noise(100_000, 4).numpy())
    (folder / "code/inference.py").write_text("class Handler:\n    pass\n" * 50)
    return folder


ARRAYS = {
    "['model.pth']['weight']": 400_000,
    "['größe.safetensors']['head.weight']": 200_000,
    "['code']['scaler.joblib']['mean']": 100_000,
    "['stats.npy']": 100_000,
}


@pytest.mark.parametrize(
    ("form", "name"),
    [("tar", "tar"), ("gztar", "tar (gzip)"), ("bztar", "tar (bzip2)"), ("xztar", "tar (xz)"), ("zip", "zip")],
)
def test_an_archive_has_the_rows_and_findings_of_its_folder(checkpoint, file, form, name):
    shutil.move(shutil.make_archive(file, form, checkpoint), file)
    report = Sizes(file)
    assert (report.format, report[""]["detail"], report["['code']"]["detail"]) == (name, "5 files", "2 files")
    assert report.findings == ["oversized-view saved['model.pth']['sample']"]
    assert {path: report[path]["bytes"] for path in ARRAYS} == pytest.approx(
        ARRAYS, abs=65_536 if form == "bztar" else 3000
    )
    assert sorted(each.name for each in file.parent.iterdir()) == ["checkpoint", "saved.dat"]


@pytest.mark.parametrize("form", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_a_plain_tar_is_exact_and_its_data_is_not_read(file, form):
    """As NeMo writes a .nemo file, but with a path too long for a tar header's first field."""
    weights = written(lambda out: torch.save({"encoder.weight": torch.zeros(2_000_000)}, out))
    with tarfile.open(file, "w:", format=form) as archive:
        add(archive, "./model_config.yaml", b"sample_rate: 16000\n")
        add(archive, f"./{'é' * 60}/model_weights.ckpt", weights)
    before = bytes_read()
    report = Sizes(file)
    assert bytes_read() - before < 1_000_000
    path = f"['{'é' * 60}']['model_weights.ckpt']"
    assert (report["['model_config.yaml']"]["bytes"], report[path]["bytes"]) == (19, len(weights))
    assert report.data(f"{path}['encoder.weight']") == 8_000_000
    assert report["[archive]"]["bytes"] == file.stat().st_size - 19 - len(weights)


def test_a_tar_archive_from_before_posix_is_known_by_its_checksum(checkpoint, file):
    subprocess.run(
        ["tar", "--create", "--format=v7", "--file", file, "-C", checkpoint, "größe.safetensors"], check=True
    )
    report = Sizes(file)
    assert (report.format, report["['größe.safetensors']['head.weight']"]["bytes"]) == ("tar", 200_000)
    assert cause(file, b"G" + file.read_bytes()[1:]).startswith("unknown format: ")


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2])
def test_a_file_in_a_zip_costs_what_the_directory_says(checkpoint, file, method):
    with zipfile.ZipFile(file, "w", method) as archive:
        for path in checkpoint.glob("*.*"):
            archive.write(path, f"run\\{path.name}")  # As Compress-Archive names them.
    report = Sizes(file)
    for entry in zipfile.ZipFile(file).infolist():
        assert report[f"['run']['{entry.filename[4:]}']"]["bytes"] == entry.compress_size


def test_an_npz_with_a_small_file_added_is_still_an_npz(file):
    file.write_bytes(written(lambda out: np.savez(out, **{"dense/kernel": np.ones(1000)})))
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("meta.json", "{}")
    report = Sizes(file)
    assert (report.format, report.data("['dense/kernel']")) == ("npz", 8000)


@pytest.mark.parametrize(("name", "compress"), [("gzip", gzip.compress), ("xz", lzma.compress)])
def test_a_compressed_torch_file(file, name, compress):
    tensors = {"zeros": torch.zeros(500_000), "noise": noise(200_000)}
    file.write_bytes(compress(written(lambda out: torch.save(tensors, out))))
    report = Sizes(file)
    assert report.format == f"torch.save ({name})"
    assert report.data("['noise']") == pytest.approx(200_000, rel=0.02)


@pytest.mark.parametrize(("module", "level"), [(gzip, {"compresslevel": 1}), (zstd, {"level": 1})])
def test_members_larger_than_what_is_kept_in_memory_take_two_passes(file, module, level):
    """The directory of each member is at its end, and its pickle at its start. The biggest member comes last."""
    with module.open(file, "wb", **level) as out, tarfile.open(fileobj=out, mode="w") as archive:
        for i in range(6):
            tensors = {"noise": noise(1_000_000 + 50_000 * i, i), "zeros": torch.zeros(5_000_000)}
            add(archive, f"rank{i}.pt", written(lambda out, tensors=tensors: torch.save(tensors, out)))
    before = bytes_read()
    report = Sizes(file)
    assert bytes_read() - before < 2 * file.stat().st_size + 500_000
    for i in range(6):
        assert report.data(f"['rank{i}.pt']['noise']") == pytest.approx(1_000_000 + 50_000 * i, rel=0.01)


@pytest.mark.filterwarnings("ignore")
def test_a_distributed_checkpoint_in_an_archive_has_its_names(tmp_path, file):
    torch.distributed.checkpoint.save({"model": network().state_dict()}, checkpoint_id=tmp_path / "weights")
    with tarfile.open(file, "w:gz") as archive:
        archive.add(tmp_path / "weights", "weights")
    assert Sizes(file)["['weights']['__0_0.distcp']['model.2.weight']"]["detail"] == "float32[100, 64]"


def test_archives_in_a_folder_and_in_each_other(tmp_path):
    with zipfile.ZipFile(inner := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("state.pkl", pickle.dumps({"table": noise(50_000).numpy()}))
    with tarfile.open(tmp_path / "model.tar.gz", "w:gz") as archive:
        add(archive, "inner.zip", inner.getvalue())
    report = Sizes(tmp_path)
    assert report.data("['model.tar.gz']['inner.zip']['state.pkl']['table']") == pytest.approx(50_000, rel=0.02)


def test_a_bad_member_is_an_error_and_an_unread_one_is_named(file):
    weights = written(lambda out: h5py.File(out, "w").close())
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("pointer.bin", LFS_POINTER)
        archive.writestr("cut.pkl", pickle.dumps(list(range(99)))[:-9])
        archive.writestr("model.weights.h5", weights)
        archive.writestr("weights.h5.gz", gzip.compress(weights))
        archive.writestr("state.pkl", pickle.dumps({}), zipfile.ZIP_LZMA)
    report = Sizes(file, status=1)
    assert sorted(report.findings) == ["load-fails saved['cut.pkl']", "load-fails saved['pointer.bin']"]
    details = [report[f"['{name}']"]["detail"] for name in ("model.weights.h5", "weights.h5.gz", "state.pkl")]
    assert details == ["an HDF5 file", "an HDF5 file, compressed with gzip", "compressed with lzma"]


def test_raw_data_in_an_archive_is_never_called_damaged(file):
    """Such as the chunks of a zarr array. A few in a thousand start like a pickle of protocol 0 or 1."""
    rng = random.Random(0)
    with tarfile.open(file, "w") as archive:
        for i in range(4000):
            add(archive, f"{i // 1000}/{i}", bytes([rng.choice(b"(]})NKMJU")]) + rng.randbytes(300))
    assert Sizes(file).findings == []


def test_links_and_sparse_files_in_a_tar(tmp_path, file):
    (folder := tmp_path / "run").mkdir()
    np.save(folder / "a.npy", np.ones(1000))
    (folder / "b").hardlink_to(folder / "a.npy")
    (folder / "c").symlink_to("a.npy")
    with torch.serialization.skip_data():
        torch.save(torch.empty(10**7), folder / "holes.pt")
    subprocess.run(["tar", "--create", "--sparse", "--sort=name", "--file", file, "-C", folder, "."], check=True)
    report = Sizes(file)
    assert (report.data("['a.npy']"), report.findings) == (8000, [])
    assert report["['holes.pt']"]["detail"] == "a sparse file"


@pytest.mark.parametrize("form", ["tar", "gztar", "xztar", "zip"])
def test_a_truncated_archive(checkpoint, file, form):
    shutil.move(shutil.make_archive(file, form, checkpoint), file)
    whole = file.read_bytes()
    for length in (600, len(whole) // 2, *([] if form == "tar" else [len(whole) - 1])):
        assert cause(file, whole[:length]).startswith("truncated: "), length


@pytest.mark.parametrize("mode", ["w", "w:gz"])
def test_a_tar_archive_whose_writer_failed_between_two_files(file, mode):
    with contextlib.suppress(FileNotFoundError), tarfile.open(file, mode) as archive:
        add(archive, "config.json", b"{}")
        archive.add(file.with_name("missing.pt"))
    assert cause(file, file.read_bytes()).startswith("truncated: its tar archive has no end mark")


def test_a_damaged_tar_header(file):
    with tarfile.open(file, "w") as archive:
        add(archive, "first", b"1")
        add(archive, "second", b"2")
    assert cause(file, file.read_bytes().replace(b"second", b"SECOND")).startswith(
        "damaged: its tar archive is invalid"
    )


def test_without_libarchive_a_file_is_named_and_zlib_still_works(checkpoint, file, monkeypatch):
    monkeypatch.setenv("SHIPSCAN_LIBARCHIVE", str(checkpoint / "missing.so"))
    assert refusal(checkpoint / "code/scaler.joblib").startswith("compressed with xz, which needs libarchive: ")
    shutil.move(shutil.make_archive(file, "gztar", checkpoint), file)
    assert refusal(file).startswith("a tar archive, which needs libarchive: ")
    shutil.move(shutil.make_archive(file, "zip", checkpoint), file)
    report = Sizes(file)
    assert report["['code']['scaler.joblib']"]["detail"] == "compressed with xz"
    assert report.findings == ["oversized-view saved['model.pth']['sample']"]
