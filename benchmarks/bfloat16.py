"""The numbers of the bfloat16 path on a CPU without its instructions, in reasonable time."""

from contextlib import AbstractContextManager, nullcontext

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map_only

from mammoview.scoring.device import Device, best_cpu

HALF = Device("cpu", torch.bfloat16, "CPU")
_PRODUCTS = ("convolution", "mm", "addmm", "bmm")


class _ProductsInFloat32(TorchDispatchMode):
    """The instructions also take bfloat16, add up in float32, and round the result."""

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        if operation.overloadpacket.__name__ in _PRODUCTS and args[0].dtype == torch.bfloat16:
            wide = tree_map_only(torch.Tensor, torch.Tensor.float, args)
            return operation(*wide, **kwargs or {}).bfloat16()
        return operation(*args, **kwargs or {})


def bfloat16_anywhere() -> AbstractContextManager[object]:
    return nullcontext() if best_cpu() == HALF else _ProductsInFloat32()
