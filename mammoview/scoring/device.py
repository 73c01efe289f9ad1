"""Choosing where, and at what precision, the networks run."""

from contextlib import AbstractContextManager
from dataclasses import dataclass

import torch

from mammoview.arrays import Array

TORCH_VERSION = str(torch.__version__)


@dataclass(frozen=True)
class Device:
    kind: str
    precision: torch.dtype
    name: str

    def __str__(self) -> str:
        return f"{self.name}, {str(self.precision).removeprefix('torch.')}"

    def autocast(self) -> AbstractContextManager[object]:
        """Convolutions and matrix products in `precision`; weights and norms stay float32."""
        return torch.autocast(self.kind, self.precision, enabled=self.precision != torch.float32)

    def tensor(self, array: Array) -> torch.Tensor:
        return torch.from_numpy(array).to(self.kind)

    def images(self, array: Array) -> torch.Tensor:
        """A channels-last batch from (images, rows, columns) pixels."""
        return self.tensor(array).unsqueeze(1).to(memory_format=torch.channels_last)

    def place(self, network: torch.nn.Module) -> None:
        network.to(self.kind, memory_format=torch.channels_last)  # type: ignore[call-overload]


PLAIN_CPU = Device("cpu", torch.float32, "CPU")


def best_cpu() -> Device:
    # Without these instructions bfloat16 is emulated, which is slower than float32.
    native = torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()
    return Device("cpu", torch.bfloat16, "CPU") if native else PLAIN_CPU


def best_device() -> Device:
    if torch.cuda.is_available():
        return Device("cuda", torch.float16, f"{torch.cuda.get_device_name()} (CUDA)")
    if torch.backends.mps.is_available():
        return Device("mps", torch.float32, "Apple GPU (MPS)")
    return best_cpu()


def gpu_count() -> int:
    return torch.cuda.device_count()


def is_out_of_memory(error: RuntimeError) -> bool:
    # MPS, cuDNN and cuBLAS raise a plain RuntimeError.
    signs = ("out of memory", "ALLOC_FAILED", "ALLOCATION_FAILED")
    return isinstance(error, torch.OutOfMemoryError) or any(sign in str(error) for sign in signs)
