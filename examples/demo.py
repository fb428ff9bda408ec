"""A training function that reads a global data set, which holds an S3 client. Nothing here touches the network."""

import os
from typing import Any

import boto3
import cloudpickle
import shipscan

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


class Images:
    def __init__(self, keys: list[str]) -> None:
        self.keys = keys
        self.s3: Any = boto3.client(
            "s3", "us-east-1", endpoint_url="http://127.0.0.1:9", aws_access_key_id="x", aws_secret_access_key="x"
        )

    def __getitem__(self, index: int) -> bytes:
        return bytes(self.s3.get_object(Bucket="photos", Key=self.keys[index])["Body"].read())


dataset = Images([f"train/{i}.jpg" for i in range(1000)])


def train(steps: int) -> int:
    return sum(len(dataset[i]) for i in range(steps))


if __name__ == "__main__":
    try:
        cloudpickle.dumps(train)
    except TypeError as error:
        print(f"cloudpickle says: {type(error).__name__}: {error}\n\nshipscan says:\n")
    print(shipscan.inspect(train))
