"""The five-class patch classifiers of Quintana et al. (2023)."""

from collections.abc import Iterator, Sequence
from typing import cast

import timm
import torch
from timm.models.densenet import DenseNet
from torch import Tensor, nn

PATCH_CLASSES = 5
"""Background, then benign and malignant mass, then benign and malignant calcification."""
BACKGROUND = 0
CELL_PX = 32
"""The stride of the coarsest feature map."""
_PLACE_CELLS = 3
_PYRAMID_CHANNELS = 256
_STEM_LAYERS = 3


def around_each_cell(cells: Tensor) -> Tensor:
    """The mean over a small patch of cells."""
    padded = nn.functional.pad(cells, [_PLACE_CELLS // 2] * 4, "replicate")
    return nn.functional.avg_pool2d(padded, _PLACE_CELLS, stride=1)


class PatchClassifier(nn.Module):
    """A DenseNet with global average pooling and a linear layer."""

    def __init__(self, backbone: str, pretrained: bool = False) -> None:
        super().__init__()
        model = cast(DenseNet, timm.create_model(backbone, pretrained=pretrained, in_chans=1))
        self.features = model.features
        self.channels = [model.num_features]
        """Of each map that `forward_features` gives."""
        self.classifier = nn.Linear(model.num_features, PATCH_CLASSES)

    def forward_features(self, images: Tensor) -> list[Tensor]:
        return list(self._tap(images, ("norm5",)))

    def _tap(self, images: Tensor, names: Sequence[str]) -> Iterator[Tensor]:
        """Run the backbone, yielding the outputs of the named layers."""
        layers, kind = list(self.features.named_children()), images.device.type
        # Half precision in the stem blurs faint texture, which triples the error of the scores.
        with torch.autocast(kind, enabled=False):
            for _, layer in layers[:_STEM_LAYERS]:
                images = layer(images)
        if torch.is_autocast_enabled(kind):
            images = images.to(torch.get_autocast_dtype(kind))
        for name, layer in layers[_STEM_LAYERS:]:
            images = layer(images)
            if name in names:
                yield images

    def forward_places(self, features: Sequence[Tensor]) -> Tensor:
        """The class logits of a small patch around each cell of the coarsest map."""
        size = features[-1].shape[2], features[-1].shape[3]
        cells = torch.cat([nn.functional.adaptive_avg_pool2d(each, size) for each in features], 1)
        return around_each_cell(self.classifier(cells.movedim(1, -1)).movedim(-1, 1).float())

    def forward(self, patches: Tensor) -> Tensor:
        pooled = [each.mean((2, 3)) for each in self.forward_features(patches)]
        return cast(Tensor, self.classifier(torch.cat(pooled, 1)))


class PyramidPatchClassifier(PatchClassifier):
    """The same with a feature pyramid (Lin et al., 2017) over the last three dense blocks."""

    _TAPS = ("denseblock2", "denseblock3", "norm5")

    def __init__(self, backbone: str, pretrained: bool = False) -> None:
        super().__init__(backbone, pretrained)
        norms = ("transition2.norm", "transition3.norm", "norm5")
        tapped = [
            cast(nn.BatchNorm2d, self.features.get_submodule(name)).num_features for name in norms
        ]
        self.channels = [_PYRAMID_CHANNELS] * len(tapped)
        self.lateral = nn.ModuleList(nn.Conv2d(each, _PYRAMID_CHANNELS, 1) for each in tapped)
        self.smoothing = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(each, each, 3, padding=1, bias=False), nn.BatchNorm2d(each), nn.ReLU()
            )
            for each in self.channels
        )
        self.classifier = nn.Linear(sum(self.channels), PATCH_CLASSES)

    def forward_features(self, images: Tensor) -> list[Tensor]:
        """From the finest map to the coarsest."""
        tapped = zip(self.lateral, self._tap(images, self._TAPS), strict=True)
        levels = [lateral(each) for lateral, each in tapped]
        for finer in reversed(range(len(levels) - 1)):
            above = nn.functional.interpolate(levels[finer + 1], levels[finer].shape[2:])
            levels[finer] = levels[finer] + above
        return [smooth(level) for smooth, level in zip(self.smoothing, levels, strict=True)]
