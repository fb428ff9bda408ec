import bz2
import os
import pickle
from pathlib import Path

import huggingface_hub
import numpy as np
import safetensors.torch
import torch
from reading import Sizes, detail, refusal, run

LFS_POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 440473133\n"


def test_a_pretrained_checkpoint(file):
    # The hub's cache is a folder of links.
    model = "sentence-transformers/all-MiniLM-L6-v2"
    huggingface_hub.hf_hub_download(model, "config.json")
    weights = Path(huggingface_hub.hf_hub_download(model, "model.safetensors"))
    tensors = safetensors.torch.load_file(weights)
    torch.save(tensors, file)
    folder, saved = Sizes(weights.parent), Sizes(file)
    assert len(tensors) > 100
    for name, tensor in tensors.items():
        row = folder[f"['model.safetensors']['{name}']"]
        assert (row["bytes"], row["detail"]) == (tensor.nbytes, detail(tensor))
        assert saved.data(f"['{name}']") == tensor.untyped_storage().nbytes()
    assert (folder.findings, saved.findings) == ([], [])


def test_every_file_has_a_row_and_the_known_ones_are_broken_down(tmp_path):
    (tmp_path / "rank0").mkdir()
    torch.save({"sample": torch.ones(500_000)[:3]}, tmp_path / "rank0" / "state.pt")
    np.save(tmp_path / "stats.npy", np.ones(100))
    others = {
        "config.json": b'{"a": 1}',
        "notes": b"Nothing.\n",
        "raw": b"x\x9c" + b"\xff" * 99,
        "z": bz2.compress(b"text"),
    }
    for name, content in others.items():
        (tmp_path / name).write_bytes(content)
    (tmp_path / "_SUCCESS").touch()
    os.mkfifo(tmp_path / "pipe")
    report = Sizes(tmp_path)
    assert (report.format, report[""]["detail"]) == ("folder", "7 files")
    assert (report.data("['rank0']['state.pt']['sample']"), report.data("['stats.npy']")) == (2_000_000, 800)
    assert {name: report[f"['{name}']"]["bytes"] for name in others} == {k: len(v) for k, v in others.items()}
    assert report["['z']"]["detail"] == "compressed with bzip2"
    assert report.findings == [f"oversized-view {tmp_path.name}['rank0']['state.pt']['sample']"]


def test_a_file_that_cannot_be_loaded_is_an_error_and_the_rest_is_still_read(tmp_path):
    whole = safetensors.torch.save({"a": torch.ones(900), "b": torch.ones(900)})
    (tmp_path / "cut.safetensors").write_bytes(whole[:-100])
    (tmp_path / "pointer.bin").write_text(LFS_POINTER)
    (tmp_path / "small.pkl").write_bytes(pickle.dumps({"key": 1}))
    report = Sizes(tmp_path, status=1)
    assert report.findings == [f"load-fails {tmp_path.name}['{name}']" for name in ("cut.safetensors", "pointer.bin")]
    assert [each["message"][:9] for each in report.report["findings"]] == ["truncated", "a Git LFS"]
    assert "['small.pkl']['key']" in report.rows


def test_a_file_with_two_names_counts_once_and_links_to_folders_are_not_followed(tmp_path):
    (tmp_path / "epoch3").write_bytes(bytes(5000))
    (tmp_path / "best").symlink_to("epoch3")
    (tmp_path / "last").hardlink_to(tmp_path / "epoch3")
    (tmp_path / "loop").symlink_to(".")
    (tmp_path / "dangling").symlink_to("nowhere")
    holders = Sizes(tmp_path, total=5000)["['epoch3']"]["also_held_by"]
    assert holders == [f"{tmp_path.name}['{name}']" for name in ("best", "last")]


def test_the_small_files_of_a_crowded_folder_are_one_row(tmp_path):
    for size in range(1, 1051):
        (tmp_path / f"{size}.jpg").write_bytes(bytes(size))
    rest = Sizes(tmp_path)["[*]"]
    assert (rest["count"], rest["bytes"]) == (50, sum(range(51)))


def test_names_stay_text(tmp_path):
    (tmp_path / os.fsdecode(b"\x1b[2J\xff\n.pkl")).write_bytes(b"\x80\x02c\x1b]0;title\x07\nname\n)R.")
    assert Sizes(tmp_path)["['\\x1b[2J\\xff\\x0a.pkl']"]["type"] == "\\x1b]0;title\\x07.name"
    assert "\x1b" not in run(tmp_path).stdout


def test_an_empty_folder_is_refused(tmp_path):
    assert refusal(tmp_path) == "the folder holds no files"
