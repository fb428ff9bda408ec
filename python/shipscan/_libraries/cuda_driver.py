"""The CUDA driver, which `torch.cuda.is_available()` starts while `torch.cuda.is_initialized()` stays false."""

from __future__ import annotations

import ctypes
import os

from shipscan._libraries.torch import cuda, ipc
from shipscan._model.rules import Device, Library
from shipscan._model.signals import ignoring
from shipscan._walker import Problem


def _is_started_alone() -> bool:
    """Asks only a driver that is loaded. Until `cuInit` has succeeded, the call does nothing but fail."""
    if not cuda.is_started():  # That is a finding of its own.
        with ignoring(OSError, AttributeError):
            driver, count = ctypes.CDLL("libcuda.so.1", os.RTLD_NOLOAD), ctypes.c_int()
            return driver.cuDeviceGetCount(ctypes.byref(count)) == 0 and count.value > 0
    return False


_PROBLEM = Problem(
    "fork-after-driver",
    "a call such as torch.cuda.is_available() has started the CUDA driver, so a forked child cannot use the GPU",
    'use the "spawn" start method, or set PYTORCH_NVML_BASED_CUDA_CHECK=1, with which is_available() starts nothing',
)

LIBRARY = Library(
    "nvidia",
    device=Device(_is_started_alone, lambda _: None, cuda.AFTER_FORK.is_used_by, _PROBLEM),
    hooks={"torch.multiprocessing.reductions": ipc.attach},
)
