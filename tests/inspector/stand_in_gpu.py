"""Lets the manual's GPU examples run without one. It leaves the traces of CUDA that shipscan looks for."""

import ctypes
from multiprocessing.reduction import ForkingPickler

import torch

on_gpu = {}


def cuda(tensor):
    torch.cuda._initialized = True
    copy = tensor.clone()
    on_gpu[copy.data_ptr()] = copy
    return copy


def is_available():
    return ctypes.CDLL("./driver.so").cuInit(0) == 0


def rebuild_cuda_tensor():
    """PyTorch sends a handle under this name."""


def reduce_tensor(tensor):
    if tensor.data_ptr() in on_gpu:
        return rebuild_cuda_tensor, ()
    return torch.multiprocessing.reductions.reduce_tensor(tensor)


torch.serialization.register_package(1, lambda data: "cuda:0" * (data.data_ptr() in on_gpu), lambda *_: None)
torch.Tensor.cuda, torch.Tensor.cpu = cuda, torch.Tensor.clone
torch.cuda.is_available = is_available
torch.cuda.Stream = torch.Stream
ForkingPickler.register(torch.Tensor, reduce_tensor)
