"""Ray: a task that has no GPU is sent a CUDA tensor. Try it with --fixed."""

import sys
from typing import Any

import ray
import torch


def on_gpu(tensor: torch.Tensor) -> torch.Tensor:
    """Without a GPU, the tensor's storage is tagged as one on a GPU is, which fails on load in the same way."""
    if torch.cuda.is_available():
        return tensor.cuda()
    address = tensor.untyped_storage().data_ptr()
    torch.serialization.register_package(
        1, lambda storage: "cuda:0" if storage.data_ptr() == address else None, lambda storage, location: None
    )
    return tensor


def accuracy(logits: torch.Tensor, labels: torch.Tensor) -> Any:
    return (logits.argmax(1) == labels).float().mean().item()


if __name__ == "__main__":
    logits, labels = on_gpu(torch.eye(10)), torch.arange(10)
    sent = logits.to("cpu", copy=True) if "--fixed" in sys.argv else logits
    print("accuracy", ray.get(ray.remote(accuracy).remote(sent, labels)))
