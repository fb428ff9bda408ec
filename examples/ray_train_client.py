"""Ray Train: the training function reads a global data set, which holds a boto3 resource. Try it with --fixed."""

import sys
import tempfile
from typing import Any

import boto3
from ray.train import RunConfig, ScalingConfig
from ray.train.torch import TorchTrainer


class Photos:
    def __init__(self, keys: list[str]) -> None:
        self.keys = keys
        # A stand-in account. Signing a URL touches no network.
        self.s3: Any = boto3.resource(
            "s3", "us-east-1", endpoint_url="http://127.0.0.1:9", aws_access_key_id="x", aws_secret_access_key="x"
        )

    def __getitem__(self, index: int) -> Any:
        return self.s3.meta.client.generate_presigned_url("get_object", {"Bucket": "photos", "Key": self.keys[index]})


keys = [f"train/{i}.jpg" for i in range(100)]
dataset = Photos(keys)


def train() -> None:
    assert all(dataset[i] for i in range(10))


def train_fixed() -> None:
    dataset = Photos(keys)
    assert all(dataset[i] for i in range(10))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as results:
        trainer = TorchTrainer(
            train_fixed if "--fixed" in sys.argv else train,
            scaling_config=ScalingConfig(num_workers=1),
            run_config=RunConfig(storage_path=results),
        )
        trainer.fit()
    print("trained")
