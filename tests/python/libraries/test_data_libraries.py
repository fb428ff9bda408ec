"""Real objects of torch, torchvision, pandas, pyarrow and scikit-learn, against the real serializers."""

import copyreg
import gc
import os
import threading
import tracemalloc
from collections import OrderedDict

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import torch
import torchvision
from oracle import disagreement, dumps, findings, scan, summary
from shipscan import Receiver
from sklearn import ensemble, linear_model, pipeline, preprocessing
from torch import nn
from torch.utils import data


def trained():
    model = nn.Sequential(nn.Linear(300, 200), nn.BatchNorm1d(200))
    optimizer = torch.optim.Adam(model.parameters())
    model(torch.ones(2, 300)).sum().backward()
    optimizer.step()
    return model, optimizer


def real_objects():
    tensor, (model, optimizer) = torch.rand(200, 300), trained()
    frame = pd.DataFrame(
        {"n": range(30_000), "s": [f"word{i}" for i in range(30_000)], "c": pd.Categorical([1, 2] * 15_000)}
    )
    x, y = np.random.default_rng(0).random((200, 5)), [0, 1] * 100
    transforms = torchvision.transforms
    return [
        *(tensor, tensor[:2], [tensor, tensor.T], tensor.half(), torch.empty(0), torch.empty(9, device="meta")),
        *(torch.eye(300).to_sparse(), model(torch.ones(2, 300)), torch.float32, torch.device("cpu"), tensor.shape),
        *(model, optimizer, (model, optimizer), model.state_dict(), torch.optim.lr_scheduler.StepLR(optimizer, 2)),
        *(torch.Generator(), data.DataLoader(data.TensorDataset(tensor), batch_size=4), nn.LSTM(8, 8)),
        *(
            torchvision.models.squeezenet1_1(),
            transforms.Compose([transforms.Resize(9), transforms.Lambda(lambda x: x)]),
        ),
        *(
            frame,
            frame.head(),
            frame["s"],
            frame.groupby("c"),
            pd.date_range("2020", periods=999),
            frame.astype(object),
        ),
        *(pa.array(range(90_000)), pa.array(range(90_000))[:1], pa.table({"s": ["word"] * 9000})),
        pipeline.make_pipeline(preprocessing.StandardScaler(), linear_model.LogisticRegression()).fit(x, y),
        ensemble.RandomForestClassifier(5).fit(x, y),
    ]


@pytest.mark.parametrize("serializer", ["pickle", "cloudpickle", "forking", "ray", "dill"])
@pytest.mark.filterwarnings("ignore")
def test_verdicts_and_sizes_agree(serializer):
    wrong = {f"{i} {type(obj)}": disagreement(obj, serializer) for i, obj in enumerate(real_objects())}
    assert not {name: how for name, how in wrong.items() if how}


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.int64, torch.bool, torch.complex64])
@pytest.mark.parametrize("shape", [(), (0,), (300,), (2, 3, 4), (2, 3, 4, 70_000)])
def test_each_further_tensor_adds_what_it_adds_to_a_dump(dtype, shape):
    def tensors(count):
        plain = [torch.zeros(shape, dtype=dtype) for _ in range(count)]
        return [*plain, *(nn.Parameter(each.clone(), requires_grad=False) for each in plain)]

    few, more = tensors(1), tensors(4)
    added = scan(more).total_bytes - scan(few).total_bytes
    framing = 9 * 6 if few[0].untyped_storage().nbytes() > 2**16 else 0  # Frames are estimated around large data.
    assert abs(added - (len(dumps(more, "cloudpickle")) - len(dumps(few, "cloudpickle")))) <= framing


@pytest.mark.parametrize("spawning", [True, False])
def test_no_tensor_moves_to_shared_memory(spawning):
    model, optimizer = trained()
    gc.collect()  # Or other tests' files could close meanwhile.
    before = [p.data_ptr() for p in model.parameters()], os.listdir("/proc/self/fd"), threading.active_count()
    assert findings((model, optimizer), "forking", spawning=spawning, verify=spawning) == []
    assert ([p.data_ptr() for p in model.parameters()], os.listdir("/proc/self/fd"), threading.active_count()) == before
    assert not any(p.is_shared() for p in model.parameters())


@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_no_buffer_is_copied(protocol):
    size = 8_000_000
    big = [torch.zeros(size // 4), np.zeros(size // 8), bytearray(size), pa.py_buffer(bytes(size))]
    scan(big, protocol=protocol)
    tracemalloc.start()
    report = scan(big, protocol=protocol)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert report.total_bytes > 4 * size
    assert peak < size / 10


def test_tensors_that_only_look_ordinary(monkeypatch):
    x = torch.ones(3, requires_grad=True)
    zero, functional = torch.autograd.grad(torch.sgn(x).sum(), x)[0], torch._to_functional_tensor(torch.ones(3))
    assert not scan(zero).ok
    assert not disagreement(zero, "cloudpickle")
    assert not scan(functional).ok
    if torch.__version__ >= "2.10":  # In 2.0, the real dump crashes the process.
        assert not disagreement(functional, "cloudpickle")
    monkeypatch.setitem(copyreg.dispatch_table, torch.Tensor, lambda tensor: 1 / 0)
    assert not scan(nn.Linear(3, 3)).ok


def test_an_inspection_under_a_mode_does_not_affect_later_ones():
    tensor = torch.ones(3, dtype=torch.int16)
    with getattr(torch.serialization, "skip_data", torch.inference_mode)():
        scan(tensor)
    assert findings(tensor) == []


def test_views_and_duplicated_storages_are_warnings():
    whole = torch.zeros(1000, 500)
    assert findings({"row": whole[0]}) == ["oversized-view object['row']"]
    assert findings({"whole": whole, "turned": whole.T}) == ["duplicated-data object['turned']"]
    assert findings({"row": whole[0].clone(), "whole": whole, "same": whole}) == []
    assert findings({"row": whole[0]}, "forking") == []
    assert findings(pa.array(range(90_000))[:1]) == ["oversized-view object"]


def test_modules_and_optimizers_go_by_parameter_name():
    model, optimizer = trained()
    report = scan({"model": model, "optimizer": optimizer})
    assert [row.path for row in report.largest(2)] == ["object['optimizer']", "object['model'][0].weight"]
    assert report.largest(2)[1].detail == "float32[200, 300] on cpu"
    assert "\"['0.weight']\"" in report.to_json()


def test_a_list_of_one_optimizers_state_has_rows():
    report = scan({"optimizer_states": [trained()[1].state_dict()]}, name="last")
    assert "last['optimizer_states'][0]['state'][0]['exp_avg']" in [row.path for row in report.largest()]


@pytest.mark.parametrize("serializer", ["pickle", "cloudpickle", "dill"])
def test_a_module_whose_parts_are_in_ordered_dicts_as_in_old_releases(serializer):
    model = nn.Sequential(nn.Linear(2, 2), nn.ReLU())
    model._modules = OrderedDict(model._modules)
    assert not disagreement(model, serializer)
    model[1].rows = (row for row in ())
    assert findings(model, serializer, name="model") == ["generator model[1].rows"]


def test_a_hook_is_blamed_on_its_layer_and_a_loader_is_seen_through():
    model = nn.Sequential(nn.Linear(2, 2), nn.ReLU())
    model[1].register_forward_hook(lambda *args: None)
    assert findings(model, "pickle", name="model") == ["local-object model[1]"]
    model[0].guard = threading.Lock()
    assert findings(model[0], name="layer") == ["lock layer.guard"]
    loader = data.DataLoader([1], collate_fn=lambda batch: batch)
    assert findings(loader, "forking", name="loader") == ["local-object loader.collate_fn"]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU and PyTorch's CUDA build")
def test_cuda_tensors_and_streams():
    assert not disagreement(torch.zeros(90_000, device="cuda"), "pickle")
    assert summary(scan({"stream": torch.cuda.Stream()})) == ["device-handle object['stream']"]


@pytest.mark.parametrize("serializer", ["pickle", "cloudpickle"])
@pytest.mark.filterwarnings("ignore")
def test_a_lazy_module_is_healthy_and_no_code_of_a_tensors_subclass_runs_for_a_rule(serializer):
    model = nn.Sequential(nn.LazyLinear(3), nn.LazyBatchNorm1d())
    assert findings(model, serializer, receiver=Receiver(gpus=0)) == []
    assert not disagreement(model, serializer)
