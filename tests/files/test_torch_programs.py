"""The archives of torch.export and torch.package."""

import json
import zipfile

import pytest
import torch
import torch.package
from reading import Sizes, detail, refusal
from test_torch_files import network, rezip
from torch._export.serde.serialize import serialize
from torch.export.pt2_archive._package import package_pt2
from torch.testing._internal.two_tensor import TwoTensor

pytestmark = pytest.mark.filterwarnings("ignore")


class Tied(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding = torch.nn.Linear(100, 100, bias=False)
        self.head = torch.nn.Linear(100, 100)
        self.head.weight = self.embedding.weight
        self.register_buffer("steps", torch.zeros(7, dtype=torch.int64))
        self.register_buffer("window", torch.ones(100_000, dtype=torch.float64)[:100])
        self.table = torch.ones(100, dtype=torch.bfloat16)

    def forward(self, x):
        return self.head(self.embedding(x)) + self.table + self.window


@pytest.fixture(scope="module")
def program():
    return torch.export.export(Tied(), (torch.ones(50, 100),))


def test_an_exported_program(program, file):
    torch.export.save(program, file, extra_files={"labels.txt": "x" * 999})
    report = Sizes(file)
    assert (report.format, report.findings) == ("torch.export", ["oversized-view saved['window']"])
    for name, tensor in (program.state_dict | program.constants).items():
        if name != "head.weight":
            assert report.data(f"['{name}']") == tensor.untyped_storage().nbytes()
            assert report[f"['{name}']"]["detail"] == detail(tensor)
    assert report["['embedding.weight']"]["also_held_by"] == ["saved['head.weight']"]
    assert report.data("['data']['sample_inputs']['model.pt'][0][0]") == 20_000
    assert report["['extra']['labels.txt']"]["bytes"] == 999


def test_several_programs_in_one_archive(program, file):
    with file.open("wb") as out:
        package_pt2(out, exported_programs={"encoder": program, "decoder": program})
    report = Sizes(file)
    assert [report.data(f"['{name}']['head.bias']") for name in ("encoder", "decoder")] == [400, 400]


def test_an_exported_subclass_of_tensor_is_a_file_inside_the_archive(file):
    model = torch.nn.Identity()
    model.register_buffer("pair", TwoTensor(torch.ones(500), torch.ones(500)))
    torch.export.save(torch.export.export(model, (torch.ones(1),)), file)
    (entry,) = (each for each in zipfile.ZipFile(file).infolist() if each.filename.endswith("weight_0"))
    assert Sizes(file)["['pair']"]["bytes"] == entry.file_size


def test_an_export_in_the_layout_of_pytorch_2_7(program, file):
    parts = serialize(program)
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("serialized_exported_program.json", parts.exported_program)
        for name in ("state_dict", "constants", "example_inputs"):
            archive.writestr(f"serialized_{name}.pt", getattr(parts, name))
        archive.writestr("version", ".".join(map(str, torch._export.serde.schema.SCHEMA_VERSION)))
    assert torch.export.load(file).state_dict.keys() == program.state_dict.keys()
    report = Sizes(file)
    assert (report.format, report.data("['serialized_state_dict.pt']['head.bias']")) == ("torch.export", 400)


def test_an_export_that_lacks_a_weight_or_has_a_table_of_another_form(program, file, tmp_path):
    torch.export.save(program, whole := tmp_path / "whole.pt2")
    rezip(whole, file, keep=lambda name: not name.endswith("weight_0"))
    assert refusal(file) == "damaged: the data of 'data/weights/weight_0' is not in the file"
    rezip(whole, file, keep=lambda name: not name.endswith("weights_config.json"))
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("whole/data/weights/model_weights_config.json", json.dumps({"config": {"a": 1}}))
    report = Sizes(file)
    assert (report.findings, report["['data']['weights']['weight_0']"]["type"]) == ([], "file")


def test_a_package(file):
    model = network()
    with torch.package.PackageExporter(file) as exporter:
        exporter.extern("**")
        exporter.save_pickle("model", "model.pkl", model)
        exporter.save_pickle("state", "best", {"head": model[2].weight, "sample": torch.ones(100_000)[:2]})
        exporter.save_binary("assets", "raw", b"\x80" + bytes(999))
        exporter.save_source_string("helpers", "x = 1\n" * 100)
    report = Sizes(file)
    assert (report.format, report.findings) == ("torch.package", ["oversized-view saved['state/best']['sample']"])
    for name, tensor in model.state_dict().items():
        assert report.data(f"['model/model.pkl'].{name}") == tensor.nbytes
    assert report["['model/model.pkl'].2.weight"]["also_held_by"] == ["saved['state/best']['head']"]
    assert (report["['assets']['raw']"]["bytes"], report["['helpers.py']"]["bytes"]) == (1000, 600)


@pytest.mark.parametrize("convert", [torch.jit.script, torch.fx.symbolic_trace])
def test_a_package_of_a_scripted_or_traced_module(file, convert, monkeypatch):
    monkeypatch.setattr(torch.package.package_exporter, "_gate_torchscript_serialization", False)
    model = torch.nn.Sequential(torch.nn.Linear(64, 100))
    with torch.package.PackageExporter(file) as exporter:
        exporter.extern("**")
        exporter.save_pickle("model", "model.pkl", convert(model))
    report = Sizes(file)
    data = sum(row["bytes"] for path, row in report.rows.items() if path.endswith(".data"))
    assert (report.findings, data) == ([], sum(each.nbytes for each in model.parameters()))
