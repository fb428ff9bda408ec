import functools
import pickle
import zipfile
from pathlib import Path

import pytest
import safetensors.torch
import torch
import torch.distributed.checkpoint
from reading import Sizes, detail, refusal, run

save_legacy = functools.partial(torch.save, _use_new_zipfile_serialization=False)
both_forms = pytest.mark.parametrize("save", [torch.save, save_legacy], ids=["zip", "legacy"])


def save_pickle(value, file, protocol=4):
    file.write_bytes(pickle.dumps(value, protocol))


def network():
    inner = torch.nn.Sequential(torch.nn.Conv2d(3, 16, 3), torch.nn.BatchNorm2d(16))
    return torch.nn.Sequential(inner, torch.nn.Flatten(), torch.nn.Linear(64, 100))


class Tagged(torch.Tensor):
    pass


@both_forms
@pytest.mark.parametrize("protocol", [2, 4])
def test_a_training_checkpoint(file, save, protocol):
    model = network()
    optimizer = torch.optim.Adam(model.parameters())
    model(torch.ones(2, 3, 4, 4)).sum().backward()
    optimizer.step()
    save({"model": model.state_dict(), "optimizer": optimizer.state_dict(), "epoch": 3}, file, pickle_protocol=protocol)
    report = Sizes(file)
    assert (report.format, report.findings) == ("torch.save" if save is torch.save else "torch.save (legacy)", [])
    for name, tensor in model.state_dict().items():
        assert report.data(f"['model']['{name}']") == tensor.nbytes
        assert report[f"['model']['{name}']"]["detail"] == detail(tensor)
    moments = [row for path, row in report.rows.items() if path.endswith("['exp_avg'].data")]
    assert sum(row["bytes"] for row in moments) == sum(each.nbytes for each in model.parameters())


@both_forms
def test_every_dtype(file, save):
    names = "float64 float16 bfloat16 int64 int32 int16 int8 uint8 bool complex64 complex128 uint16 uint64 float8_e5m2"
    tensors = {f"of_{name}": torch.zeros(7, 3, dtype=getattr(torch, name)) for name in names.split()}
    save(tensors, file)
    report = Sizes(file)
    for name, tensor in tensors.items():
        assert (report.data(f"['{name}']"), report[f"['{name}']"]["detail"]) == (tensor.nbytes, detail(tensor))


@both_forms
@pytest.mark.filterwarnings("ignore")
def test_other_kinds_of_tensor(file, save):
    sparse = torch.eye(50).to_sparse()
    value = {
        "sparse": sparse,
        "quantized": torch.quantize_per_tensor(torch.ones(900), 0.1, 0, torch.qint8),
        "subclass": torch.ones(500).as_subclass(Tagged),
        "meta": torch.empty(10_000, device="meta"),
        "storage": torch.ones(100_000).untyped_storage(),
    }
    save(value, file)
    report = Sizes(file)
    assert report.data("['sparse']") == sparse.indices().nbytes + sparse.values().nbytes
    assert [report.data(f"['{name}']") for name in ("quantized", "subclass", "storage")] == [900, 2000, 400_000]
    assert report["['subclass']"]["type"] == "test_torch_files.Tagged"
    assert (report["['meta']"]["detail"], report.findings) == ("float32[10000] on meta", [])


@both_forms
def test_a_whole_module_has_the_paths_of_its_state_dict(file, save):
    save(network(), file)
    report = Sizes(file)
    assert report[".2"]["type"] == "torch.nn.modules.linear.Linear"
    for name, tensor in network().state_dict().items():
        assert report.data(f".{name}") == tensor.nbytes


@pytest.mark.filterwarnings("ignore")
def test_torchscript(file):
    torch.jit.save(torch.jit.script(network()), file, _extra_files={"labels.txt": bytes(range(256))})
    report = Sizes(file)
    assert report.format == "TorchScript"
    for name, tensor in network().state_dict().items():
        assert report.data(f".{name}") == tensor.nbytes
    entries = zipfile.ZipFile(file).infolist()
    (labels,) = (each for each in entries if each.filename.endswith("labels.txt"))
    assert report["[archive]['extra/labels.txt']"]["bytes"] == labels.compress_size
    assert report["[archive]['code/']"]["bytes"] == sum(e.compress_size for e in entries if "/code/" in e.filename)

    table = torch.rand(5000)
    torch.jit.save(torch.jit.trace(lambda x: x + table, torch.ones(1)), str(file))
    assert Sizes(file).data("[constants][0]") == table.nbytes


@both_forms
def test_tied_weights_are_charged_once(file, save):
    weight = torch.ones(1000, 100)
    save({"embedding": weight.detach(), "head": weight.detach()}, file)
    report = Sizes(file)
    assert (report.data("['embedding']"), report["['embedding']"]["also_held_by"]) == (400_000, ["saved['head']"])
    assert report.findings == []


@pytest.mark.parametrize("save", [torch.save, save_legacy, save_pickle])
def test_a_view_that_drags_its_storage_is_flagged(file, save):
    save({"sample": torch.ones(1000, 250)[:2], "copy": torch.ones(1000, 250)[:2].clone()}, file)
    report = Sizes(file)
    assert report.findings == ["oversized-view saved['sample']"]
    assert report.report["findings"][0]["message"] == "a view of 2.0 kB drags along its whole storage of 1.0 MB"


def test_views_are_fine_if_together_they_use_their_storage(file):
    flat = torch.ones(400_000)
    torch.save({"chunks": flat.chunk(8), "wide": torch.ones(3).expand(1_000_000, 3)}, file)
    assert Sizes(file).findings == []
    torch.save({"wide": flat[:1].expand(400_000)}, file)
    assert Sizes(file).findings == ["oversized-view saved['wide']"]


def test_a_plain_pickle_repeats_a_shared_storage(file):
    weight = torch.ones(100_000)
    save_pickle({"embedding": weight.detach(), "head": weight.detach()}, file)
    assert Sizes(file).findings == ["duplicated-data saved['head']"]


@pytest.mark.parametrize(
    "save", [torch.save, save_legacy, *(functools.partial(save_pickle, protocol=each) for each in (0, 2, 5))]
)
def test_storages_tagged_for_a_gpu_are_one_warning(file, save, monkeypatch):
    """torch writes the file as it would on a GPU: only the function that names a storage's device is replaced."""
    monkeypatch.setattr(torch.serialization, "location_tag", lambda each: "cuda:1" if each.nbytes() > 99 else "cpu")
    save({"model": {"a": torch.ones(250), "b": torch.ones(500)}, "step": torch.ones(1)}, file)
    report = Sizes(file)
    assert report.findings == ["device-mismatch saved['model'][*] x2"]
    (finding,) = report.report["findings"]
    assert (finding["severity"], finding["detail"]) == ("warning", "3.0 kB on cuda:1")
    assert report["['model']['a']"]["detail"] == "float32[250] on cuda:1"


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_tensor_saved_from_a_real_gpu(file):
    torch.save({"weight": torch.ones(3, device="cuda")}, file)
    assert Sizes(file).findings == ["device-mismatch saved['weight']"]


def rezip(source, target, keep=lambda name: True):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as new:
        new.comment = b"packed again"
        for name in filter(keep, old.namelist()):
            new.writestr(name, old.read(name))


def test_an_archive_that_was_packed_again_or_unpacked(file, tmp_path):
    original = tmp_path / "original.pt"
    torch.save({"weight": torch.zeros(100_000)}, original)
    rezip(original, file)
    assert Sizes(file).data("['weight']") == zipfile.ZipFile(file).getinfo("original/data/0").compress_size
    zipfile.ZipFile(file).extractall(tmp_path)
    assert Sizes(tmp_path / "original").findings == []
    rezip(original, file, keep=lambda name: name != "original/data/0")
    assert refusal(file) == "damaged: the data of storage '0' is not in the file"


def test_an_archive_over_4_gb(file):
    with torch.serialization.skip_data():  # It leaves holes in the file in place of the data.
        torch.save({name: torch.empty(3 * 10**9, dtype=torch.uint8) for name in ("a", "b", "c")}, file)
    report = Sizes(file)
    file.unlink()
    assert [report.data(f"['{name}']") for name in "abc"] == [3 * 10**9] * 3


def bytes_read():
    """By this process and the children that it has waited for."""
    return int(Path("/proc/self/io").read_text().split()[1])


@pytest.mark.parametrize("save", [torch.save, save_legacy, save_pickle, safetensors.torch.save_file])
def test_tensor_data_is_not_read(file, save):
    save({f"layer{i}": torch.zeros(1_000_000) for i in range(5)}, file)
    before = bytes_read()
    Sizes(file)
    assert bytes_read() - before < 500_000


def test_safetensors(file):
    dtypes = [torch.float32, torch.bfloat16, torch.int64, torch.uint8, torch.bool, torch.float16]
    tensors = {f"layers.{i}/kernel:0": torch.zeros(i + 1, 50, dtype=dtype) for i, dtype in enumerate(dtypes)}
    tensors["größe"] = torch.ones(())
    safetensors.torch.save_file({**tensors, "empty": torch.ones(0)}, file, {"format": "pt", "shape": "secret"})
    report = Sizes(file)
    assert (report.format, report[""]["detail"]) == ("safetensors", "8 tensors")
    for name, tensor in tensors.items():
        assert (report[f"['{name}']"]["bytes"], report[f"['{name}']"]["detail"]) == (tensor.nbytes, detail(tensor))
    assert report["[header]"]["bytes"] == 8 + int.from_bytes(file.read_bytes()[:8], "little")
    assert "secret" not in run(file, "--format", "json").stdout


@pytest.mark.parametrize("start", [b"\x80\x02", b"\x78\x9c", b"PK"])
def test_a_safetensors_header_whose_length_looks_like_another_format(file, start):
    length = int.from_bytes(start, "little")
    data = b""
    padding = length - 200
    while not data.startswith(start):
        padding += 8
        data = safetensors.torch.save({"a": torch.ones(1)}, {"padding": "x" * padding})
    file.write_bytes(data)
    assert Sizes(file).format == "safetensors"


def test_more_tensors_than_there_are_rows_fold_and_keep_their_outlier(file):
    tensors = {f"experts.{i}.weight": torch.ones(1) for i in range(9000)} | {"embedding": torch.ones(2_000_000)}
    torch.save(tensors, file)
    report = Sizes(file)
    assert (report["[*]"]["count"], report.data("['embedding']")) == (9000, 8_000_000)


@pytest.mark.filterwarnings("ignore")
def test_a_distributed_checkpoint_takes_its_names_from_its_metadata(tmp_path):
    state = network().state_dict()
    torch.distributed.checkpoint.save({"model": state, "step": 3}, checkpoint_id=tmp_path)
    report = Sizes(tmp_path)
    for name, tensor in state.items():
        assert report.data(f"['__0_0.distcp']['model.{name}']") == tensor.nbytes
    assert Sizes(tmp_path / "__0_0.distcp")[""]["detail"] == f"{len(state) + 1} archives"
