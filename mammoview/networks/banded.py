"""A timm DenseNet's own layers, run on the CPU in an order that keeps the work in the cache.

Run plainly, each step of each layer streams a whole feature map through memory, into freshly
allocated pages. Here a dense block fills one buffer, a band of rows at a time. Maps are
(rows, columns, channels).
"""

from collections.abc import Iterator
from typing import Any, cast

import numpy as np
import torch
from timm.models.densenet import DenseBlock, DenseTransition
from torch import Tensor, nn

_BAND_BYTES = 2**22
_STEM_BAND_PX = 2**17


class BandedDenseNet:
    """For inference only. Images' sides are multiples of 32."""

    def __init__(self, features: nn.Module, precision: torch.dtype) -> None:
        self._features, self._precision = features, precision

    def __call__(self, image: Tensor) -> Tensor:
        """From (1, 1, rows, columns) pixels to (1, channels, rows / 32, columns / 32)."""
        maps = self._stem(image)
        for layer in self._features.children():
            if isinstance(layer, DenseBlock):
                maps = self._block(layer, maps)
            elif isinstance(layer, DenseTransition):
                maps = self._transition(layer, maps)
        return _as_image(_activated(self._layer("norm5"), maps))

    def _stem(self, image: Tensor) -> Tensor:
        """In float32: see `PatchClassifier`."""
        convolution, norm = cast(nn.Conv2d, self._layer("conv0")), self._layer("norm0")
        rows, columns = image.shape[2] // 4, image.shape[3] // 4
        maps = self._buffer(rows, columns, convolution.out_channels)
        step = max(8, _STEM_BAND_PX // (16 * columns))
        for first in range(0, rows, step):
            # Two rows on each side cover the reach of the 7 x 7 kernel and of the pooling.
            top, last = max(first - 2, 0), min(first + step, rows)
            band = _activated(norm, _as_maps(convolution(image[:, :, 4 * top : 4 * last + 8])))
            pooled = _as_maps(self._layer("pool0")(_as_image(band)))
            maps[first:last] = pooled[first - top : last - top]
        return maps

    def _block(self, block: DenseBlock, start: Tensor) -> Tensor:
        layers = cast(list[Any], list(block.values()))  # timm registers their parts by name
        rows, columns, used = start.shape
        growth = layers[0].conv2.out_channels
        maps = self._buffer(rows, columns, used + growth * len(layers))
        narrow = self._buffer(rows, columns, layers[0].conv1.out_channels)
        maps[..., :used] = start
        for layer in layers:
            for band in _bands(maps[..., :used]):
                wide = _activated(layer.norm1, maps[band, :, :used].contiguous())
                _activated(layer.norm2, self._convolved(layer.conv1, wide), out=narrow[band])
            maps[..., used : used + growth] = self._convolved(layer.conv2, narrow)
            used += growth
        return maps

    def _transition(self, transition: DenseTransition, maps: Tensor) -> Tensor:
        """Averaging commutes with a 1 x 1 convolution, and done first it saves most of that."""
        norm, convolution, pool = transition.children()
        rows, columns, channels = maps.shape
        pooled = self._buffer(rows // 2, columns // 2, channels)
        for band in _bands(maps):
            halved = _as_maps(pool(_as_image(_activated(norm, maps[band]))))
            pooled[band.start // 2 : band.stop // 2] = halved
        return self._convolved(cast(nn.Conv2d, convolution), pooled)

    def _convolved(self, layer: nn.Conv2d, maps: Tensor) -> Tensor:
        weight = layer.weight.to(self._precision)
        return _as_maps(nn.functional.conv2d(_as_image(maps), weight, padding=layer.padding))

    def _layer(self, name: str) -> nn.Module:
        return self._features.get_submodule(name)

    def _buffer(self, *shape: int) -> Tensor:
        """numpy asks the system for large pages, which cost far less to touch."""
        return torch.from_numpy(np.empty(shape, f"i{self._precision.itemsize}")).view(
            self._precision
        )


def _bands(maps: Tensor) -> Iterator[slice]:
    """Each has an even number of rows."""
    rows, columns, channels = maps.shape
    size = _BAND_BYTES * torch.get_num_threads()
    step = 2 * max(1, size // (2 * columns * channels * maps.element_size()))
    return (slice(first, first + step) for first in range(0, rows, step))


def _activated(layer: nn.Module, maps: Tensor, out: Tensor | None = None) -> Tensor:
    """Batch norm, then ReLU."""
    norm, out = cast(nn.BatchNorm2d, layer), torch.empty_like(maps) if out is None else out
    statistics = norm.weight, norm.bias, norm.running_mean, norm.running_var
    unused = torch.empty(0), torch.empty(0)
    flat, target = maps.flatten(0, 1), out.flatten(0, 1)
    torch.native_batch_norm(flat, *statistics, False, 0.0, norm.eps, out=(target, *unused))
    # A float is negative when its bits are, as an integer; and that is much quicker to clip.
    out.view(torch.int16 if out.element_size() == 2 else torch.int32).clamp_min_(0)
    return out


def _as_image(maps: Tensor) -> Tensor:
    return maps.unsqueeze(0).permute(0, 3, 1, 2)


def _as_maps(image: Tensor) -> Tensor:
    return image[0].permute(1, 2, 0).contiguous()
