"""Hugging Face, Lightning and scikit-learn: the verdict and size are the real ones, and paths are the user's names."""

import importlib
import os
import sys
import threading
from unittest import mock

import datasets
import lightning
import numpy as np
import pytest
import shipscan
import torch
import transformers
from jobs import PRELUDE
from lightning.pytorch.plugins.environments import LightningEnvironment
from oracle import disagreement, findings, scan
from sklearn import compose, ensemble, pipeline, preprocessing

pytestmark = pytest.mark.filterwarnings("ignore")
SERIALIZERS = ["pickle", "cloudpickle", "forking", "dill"]


def agrees(obj):
    wrong = {serializer: disagreement(obj, serializer) for serializer in SERIALIZERS}
    assert not any(wrong.values()), wrong


def heaviest(obj, name):
    return scan(obj, name=name).largest(1)[0].path


@pytest.fixture(scope="module")
def texts():
    return datasets.Dataset.from_dict({"text": [f"sentence {i} " * 20 for i in range(5000)]})


def test_a_pretrained_model_with_its_tokenizer_and_data_set(texts):
    name = "sentence-transformers/all-MiniLM-L6-v2"
    model, tokenizer = transformers.AutoModel.from_pretrained(name), transformers.AutoTokenizer.from_pretrained(name)

    def embed(row):
        return model(**tokenizer(texts[row]["text"], return_tensors="pt"))

    before = embed(0).last_hidden_state
    agrees([model, tokenizer, texts])
    assert not disagreement(embed, "cloudpickle")
    assert findings(embed, warn_bytes=10**9) == []
    assert heaviest(embed, "embed") == "embed.model.embeddings.word_embeddings.weight"
    wrapped = transformers.pipeline("feature-extraction", model=model, tokenizer=tokenizer)
    assert heaviest(wrapped, "extract") == "extract.model.embeddings.word_embeddings.weight"
    assert torch.equal(embed(0).last_hidden_state, before)


def test_data_sets_on_disk_sliced_and_mapped(texts, tmp_path):
    texts.save_to_disk(tmp_path)
    on_disk, few, guard = datasets.load_from_disk(tmp_path), texts.select(range(10)), threading.Lock()
    agrees([on_disk, few, texts.shuffle(1)])
    assert scan(on_disk).total_bytes < 5000
    assert findings(few, name="few") == ["oversized-view few"]
    assert "Dataset.from_dict(dataset[:])" in scan(few).findings[0].help
    assert findings(datasets.Dataset.from_dict(few[:])) == []
    assert findings(texts.to_iterable_dataset().map(lambda row: guard and row), name="rows") == [
        "lock rows._ex_iterable.function.guard"
    ]


class Net(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(100, 100)

    def training_step(self, batch, index):
        return self.layer(batch[0]).sum()

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters())


class Notify(lightning.Callback):
    pass


def test_a_lightning_module_and_its_trainer(tmp_path):
    net, notify = Net(), Notify()
    alone = LightningEnvironment()  # Or it starts MPI to look for ranks.
    trainer = lightning.Trainer(
        max_steps=2, default_root_dir=tmp_path, callbacks=[notify], accelerator="cpu", plugins=alone
    )
    trainer.fit(net, torch.utils.data.DataLoader(torch.utils.data.TensorDataset(torch.rand(9000, 100)), 8))
    agrees(net)
    agrees(trainer)
    assert heaviest(net, "net") == "net.layer.weight"  # It leaves its trainer behind.
    assert heaviest(trainer, "trainer") == "trainer.train_dataloader.dataset.tensors[0]"

    notify.guard, net.guard = threading.Lock(), threading.Lock()
    assert findings(net, name="net") == ["lock net.guard"]
    # The profiler's weak proxy of the module is pickled as a second module, with the same members.
    holders = ["model.guard", "callbacks[0].guard", "profiler"]
    assert findings(trainer, name="trainer") == [f"lock trainer.{holder}" for holder in holders]
    assert net.trainer is trainer


def fitted(function):
    columns = [
        ("scale", preprocessing.StandardScaler(), [0]),
        ("log", preprocessing.FunctionTransformer(function), [1]),
    ]
    steps = [("prepare", compose.ColumnTransformer(columns)), ("skip", "passthrough")]
    steps.append(("forest", ensemble.RandomForestClassifier(5, random_state=0)))
    return pipeline.Pipeline(steps).fit(np.random.default_rng(0).random((600, 2)), [0, 1] * 300)


def test_a_pipelines_steps_go_by_their_names():
    model = fitted(np.log1p)
    agrees(model)
    [top] = scan(model, name="model").largest(1)
    assert (top.path, top.also_held_by) == ("model['forest'].estimators_[*]", [])
    assert findings(fitted(lambda x: x), "pickle", name="model") == ["local-object model['prepare']['log'].func"]


def test_many_steps_are_each_counted_once():
    scalers = [(f"scale{i}", preprocessing.StandardScaler().fit(np.ones((2, 500)))) for i in range(40)]
    assert [row for row in scan(pipeline.FeatureUnion(scalers)).largest(99) if row.also_held_by] == []


class Forgetful(pipeline.Pipeline):
    def __getstate__(self):
        return {"memory": None}


def test_steps_that_are_not_saved_are_not_blamed():
    assert findings(Forgetful([("log", preprocessing.FunctionTransformer(lambda x: x))]), "pickle") == []


@pytest.mark.parametrize("package", ["lightning.pytorch", "lightning.fabric"])
def test_the_hooks_reach_the_ranks_that_lightning_starts(package, tmp_path, monkeypatch):
    """Its launcher runs the script again. This one never calls install()."""
    (tmp_path / "rank.py").write_text(PRELUDE + "sys.exit(7 if hooked() else 0)")
    monkeypatch.setattr(sys, "argv", [str(tmp_path / "rank.py")])
    monkeypatch.setattr(sys.modules["__main__"], "__spec__", None)
    module = importlib.import_module(f"{package}.strategies.launchers.subprocess_script")
    launcher = module._SubprocessScriptLauncher(LightningEnvironment(), num_processes=2, num_nodes=1)
    with mock.patch.dict(os.environ, MASTER_PORT="1"):
        path = os.environ.get("PYTHONPATH")
        shipscan.install()
        try:
            launcher._call_children_scripts()
            assert os.environ.get("PYTHONPATH") == path
        finally:
            shipscan.uninstall()
    assert [rank.wait() for rank in launcher.procs] == [7]
