"""The multi-patch-size DenseNet of Quintana et al. (2023), Bioengineering 10(5):534."""

from collections.abc import Sequence
from typing import Literal, cast

import timm
import torch
from timm.layers.norm import LayerNorm2d
from timm.models.densenet import DenseNet
from timm.models.resnet import Bottleneck
from torch import Tensor, nn

PATCH_CLASSES = 5
"""Background, then benign and malignant mass, then benign and malignant calcification."""
Pooling = Literal["mean", "max"]


def patch_classifier(backbone: str, pretrained: bool = False) -> DenseNet:
    model = timm.create_model(
        backbone, pretrained=pretrained, in_chans=1, num_classes=PATCH_CLASSES
    )
    return cast(DenseNet, model)


class WholeImageHead(nn.Module):
    """A bottleneck residual block for each feature map, global pooling, and the joining MLP."""

    def __init__(self, channels: Sequence[int], hidden: int, pooling: Pooling) -> None:
        super().__init__()
        self.pooling = pooling
        # Grad-CAM hooks these.
        self.inputs = nn.ModuleList(nn.Identity() for _ in channels)
        # Images differ in size and go through one at a time, which rules out batch norm.
        blocks = [Bottleneck(n, n // 4, base_width=16, norm_layer=LayerNorm2d) for n in channels]
        for block in blocks:
            block.zero_init_last()
        self.blocks = nn.ModuleList(blocks)
        self.mlp = nn.Sequential(nn.Linear(sum(channels), hidden), nn.GELU(), nn.Linear(hidden, 1))

    def forward_cells(self, features: Sequence[Tensor]) -> list[Tensor]:
        """For each feature map, (images, channels, cells)."""
        layers = zip(self.inputs, self.blocks, features, strict=True)
        return [block(tap(each)).flatten(2) for tap, block, each in layers]

    def forward_pooled(self, cells: Sequence[Tensor]) -> Tensor:
        pooled = [each.amax(2) if self.pooling == "max" else each.mean(2) for each in cells]
        return cast(Tensor, self.mlp(torch.cat(pooled, 1))).squeeze(1)

    def forward(self, features: Sequence[Tensor]) -> Tensor:
        return self.forward_pooled(self.forward_cells(features))


class MultiPatchDenseNet(nn.Module):
    """One patch classifier for each patch size, whose backbone runs over the whole image."""

    def __init__(self, backbone: str, branches: int, hidden: int, pooling: Pooling) -> None:
        super().__init__()
        classifiers = [patch_classifier(backbone) for _ in range(branches)]
        self.branches = nn.ModuleList(classifiers)
        self.head = WholeImageHead([each.num_features for each in classifiers], hidden, pooling)

    def forward_features(self, images: Tensor) -> list[Tensor]:
        """From (images, 1, rows, columns) pixels to each backbone's last features."""
        return [cast(DenseNet, branch).forward_features(images) for branch in self.branches]

    def forward_head(self, features: Sequence[Tensor]) -> Tensor:
        """Each image's logit of malignancy."""
        return cast(Tensor, self.head(features))

    def forward(self, images: Tensor) -> Tensor:
        return self.forward_head(self.forward_features(images))
