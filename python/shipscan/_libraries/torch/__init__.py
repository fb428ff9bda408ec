"""PyTorch."""

from shipscan._hooks.patches import in_turn
from shipscan._libraries.torch import (
    attributes,
    collectives,
    cuda,
    data_loader,
    dense,
    in_source,
    launchers,
    shared_memory,
    tensors,
    workers,
)
from shipscan._model import advice
from shipscan._model.rules import Dump, Handle, Library

_DATA = "torch.utils.data"

LIBRARY = Library(
    "torch",
    handles=[
        advice.event_writer("torch.utils.tensorboard.writer.SummaryWriter"),
        Handle(
            "torch.Stream torch.Event torch._C._CudaStreamBase torch._C._CudaEventBase torch._C._CUDAGraph",
            "device-handle",
            "create the CUDA stream or event on the worker, after it has chosen its device",
            made_by="torch.cuda.Stream torch.cuda.Event torch.cuda.CUDAGraph torch.cuda.current_stream",
            travels_with=lambda made: "forking" * made.name.endswith("Event"),
        ),
        Handle(
            "torch.distributed.distributed_c10d.ProcessGroup torch._C._distributed_c10d.ProcessGroup "
            "torch._C._distributed_c10d.Backend",
            "connection",
            "ship the ranks, and call init_process_group() or new_group() on the worker",
            "a process group cannot leave its process",
            made_by="torch.distributed.new_group",
        ),
    ],
    seen_through=f"{_DATA}.dataloader.DataLoader {_DATA}.dataset.ConcatDataset {_DATA}.dataset.Subset "
    f"{_DATA}.dataset.TensorDataset",
    holders=f"{_DATA}.dataset.Dataset",
    opened={"torch.nn.modules.module.Module": ("_modules", "_parameters", "_buffers")},
    substitutes=tensors.SUBSTITUTES,
    shortcuts=dict.fromkeys(("Tensor.__reduce_ex__", "Parameter.__reduce_ex__"), dense.dense_tensor),
    annotators={
        "torch.Tensor torch.nn.modules.module.Module": tensors.annotate,
        "torch._C.TensorBase torch._C._TensorBase": attributes.check,
    },
    conclusion=shared_memory.problems_of,
    device=cuda.AFTER_FORK,
    outlines={"torch.Tensor": lambda tensor: (max(tensor.numel().bit_length() - 18, 0), tensor.is_cuda)},
    compared=workers.COMPARED,
    standing=workers.STANDING,
    dumps=[
        Dump("torch.serialization", "save", "obj", "pickle"),
        Dump("torch.distributed", "_object_to_tensor", "obj", "pickle"),
    ],
    in_source=in_source.IN_SOURCE,
    hooks={
        "torch.distributed.distributed_c10d": collectives.attach,
        f"{_DATA}.dataloader": in_turn(workers.attach_to_loader, data_loader.attach),
        "torch.multiprocessing": in_turn(workers.attach_to_spawn, launchers.attach_to_spawn),
        "torch.distributed.elastic.multiprocessing.api": launchers.attach_to_torchrun,
    },
)
