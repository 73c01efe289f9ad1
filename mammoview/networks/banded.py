"""A timm DenseNet's own layers, run on the CPU in an order that keeps the work in the cache.

Run plainly, each step of each layer streams a whole feature map through memory, into freshly
allocated pages. Here a dense block fills one buffer, a band of rows at a time. Maps are
(rows, columns, channels).
"""

from collections.abc import Iterator, Sequence
from typing import Any, cast

import numpy as np
import torch
from timm.models.densenet import DenseTransition
from torch import Tensor, nn

_BAND_BYTES = 2**22
_STEM_BAND_PX = 2**17
_STAGES = (
    ("conv0", "norm0", "denseblock1", "transition1"),
    ("denseblock2", "transition2"),
    ("denseblock3", "transition3"),
    ("denseblock4", "norm5"),
)


def banded_features(
    backbones: Sequence[nn.Module], images: Sequence[Tensor], precision: torch.dtype
) -> list[Tensor]:
    """For inference: from each backbone's (1, 1, rows, columns) pixels to its last features.

    Sides are multiples of 32. First stages that were frozen while one patch classifier was trained
    from another are equal in both, and run once.
    """
    runners, maps = [_BandedDenseNet(each, precision) for each in backbones], list(images)
    for names in _STAGES:
        inputs, maps = maps, []
        for n, runner in enumerate(runners):
            is_repeat = n and inputs[n] is inputs[n - 1] and runner.equals(runners[n - 1], names)
            maps.append(maps[-1] if is_repeat else runner.run(names, inputs[n]))
    return [_as_image(each) for each in maps]


class _BandedDenseNet:
    def __init__(self, features: nn.Module, precision: torch.dtype) -> None:
        self._features, self._precision = features, precision

    def equals(self, other: "_BandedDenseNet", names: Sequence[str]) -> bool:
        return all(map(torch.equal, self._weights(names), other._weights(names)))

    def run(self, names: Sequence[str], maps: Tensor) -> Tensor:
        *_, block, last = map(self._layer, names)
        layers: list[Any] = list(block.children())  # timm registers their parts by name
        if "conv0" in names:
            # In bfloat16 the first dense layer alone can move a score by 0.05.
            maps = _grown(self._stem(maps), [layers.pop(0)], torch.float32)
        maps = _grown(maps, layers, self._precision)
        is_transition = isinstance(last, DenseTransition)
        return _transition(last, maps) if is_transition else _activated(last, maps)

    def _weights(self, names: Sequence[str]) -> Iterator[Tensor]:
        for name in names:
            tensors = self._layer(name).state_dict().values()
            yield from (each for each in tensors if each.is_floating_point())

    def _stem(self, image: Tensor) -> Tensor:
        """In float32: see `PatchClassifier`."""
        convolution, norm = cast(nn.Conv2d, self._layer("conv0")), self._layer("norm0")
        rows, columns = image.shape[2] // 4, image.shape[3] // 4
        maps = _buffer(torch.float32, rows, columns, convolution.out_channels)
        step = max(8, _STEM_BAND_PX // (16 * columns))
        for first in range(0, rows, step):
            # Two rows on each side cover the reach of the 7 x 7 kernel and of the pooling.
            top, last = max(first - 2, 0), min(first + step, rows)
            band = _activated(norm, _as_maps(convolution(image[:, :, 4 * top : 4 * last + 8])))
            pooled = _as_maps(self._layer("pool0")(_as_image(band)))
            maps[first:last] = pooled[first - top : last - top]
        return maps

    def _layer(self, name: str) -> nn.Module:
        return self._features.get_submodule(name)


def _grown(start: Tensor, layers: Sequence[Any], precision: torch.dtype) -> Tensor:
    """`start` with the channels that these dense layers add."""
    rows, columns, used = start.shape
    growth = layers[0].conv2.out_channels
    maps = _buffer(precision, rows, columns, used + growth * len(layers))
    narrow = _buffer(precision, rows, columns, layers[0].conv1.out_channels)
    maps[..., :used] = start
    for layer in layers:
        for band in _bands(maps[..., :used]):
            wide = _activated(layer.norm1, maps[band, :, :used].contiguous())
            _activated(layer.norm2, _convolved(layer.conv1, wide), out=narrow[band])
        maps[..., used : used + growth] = _convolved(layer.conv2, narrow)
        used += growth
    return maps


def _transition(transition: nn.Module, maps: Tensor) -> Tensor:
    """Averaging commutes with a 1 x 1 convolution, and done first it saves most of that."""
    norm, convolution, pool = transition.children()
    rows, columns, channels = maps.shape
    pooled = _buffer(maps.dtype, rows // 2, columns // 2, channels)
    for band in _bands(maps):
        halved = _as_maps(pool(_as_image(_activated(norm, maps[band]))))
        pooled[band.start // 2 : band.stop // 2] = halved
    return _convolved(cast(nn.Conv2d, convolution), pooled)


def _convolved(layer: nn.Conv2d, maps: Tensor) -> Tensor:
    weight = layer.weight.to(maps.dtype)
    return _as_maps(nn.functional.conv2d(_as_image(maps), weight, padding=layer.padding))


def _buffer(precision: torch.dtype, *shape: int) -> Tensor:
    """numpy asks the system for large pages, which cost far less to touch."""
    return torch.from_numpy(np.empty(shape, f"i{precision.itemsize}")).view(precision)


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
