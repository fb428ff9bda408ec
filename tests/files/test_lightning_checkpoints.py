"""A real Lightning checkpoint, most of which is in a list of one optimizer's state."""

import lightning
import pytest
import torch
from lightning.pytorch.plugins.environments import LightningEnvironment
from reading import Sizes


class Net(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.layers = torch.nn.Sequential(torch.nn.Linear(100, 100), torch.nn.Linear(100, 100))

    def training_step(self, batch, index):
        return self.layers(batch).sum()

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters())


@pytest.mark.filterwarnings("ignore")
def test_the_optimizers_state_has_rows(tmp_path):
    alone = LightningEnvironment()  # Or it starts MPI to look for ranks.
    trainer = lightning.Trainer(max_steps=1, default_root_dir=tmp_path, accelerator="cpu", logger=False, plugins=alone)
    trainer.fit(Net(), torch.utils.data.DataLoader(torch.rand(8, 100), 8))
    trainer.save_checkpoint(file := tmp_path / "last.ckpt")
    wanted = "last['optimizer_states'][0]['state'][2]['exp_avg']"
    assert wanted in [row["path"] for row in Sizes(file).report["largest"]]
