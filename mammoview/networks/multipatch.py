"""The multi-patch-size DenseNet of Quintana et al. (2023), Bioengineering 10(5):534."""

from typing import cast

import timm
import torch
from timm.layers.norm import LayerNorm2d
from timm.models.densenet import DenseNet
from timm.models.resnet import Bottleneck
from torch import Tensor, nn

FEATURE_STRIDE = 32
"""Input pixels along each side of one feature cell."""


def patch_classifier(backbone: str, classes: int, pretrained: bool = False) -> DenseNet:
    model = timm.create_model(backbone, pretrained=pretrained, in_chans=1, num_classes=classes)
    return cast(DenseNet, model)


class WholeImageHead(nn.Module):
    """A bottleneck residual block for each branch, global pooling, and the MLP that joins them."""

    def __init__(self, branches: int, channels: int, hidden: int) -> None:
        super().__init__()
        self.features = nn.Identity()
        self.blocks = nn.ModuleList(
            Bottleneck(channels, channels // 4, norm_layer=LayerNorm2d) for _ in range(branches)
        )
        self.mlp = nn.Sequential(
            nn.Linear(branches * channels, hidden), nn.GELU(), nn.Linear(hidden, 1)
        )

    def forward(self, features: Tensor) -> Tensor:
        parts = self.features(features).chunk(len(self.blocks), dim=1)
        cells = torch.cat([block(part) for block, part in zip(self.blocks, parts, strict=True)], 1)
        return cast(Tensor, self.mlp(cells.mean((2, 3))))


class MultiPatchDenseNet(nn.Module):
    """One backbone for each patch size, run over the whole image."""

    def __init__(self, backbone: str, branches: int, hidden: int) -> None:
        super().__init__()
        backbones = [patch_classifier(backbone, classes=0) for _ in range(branches)]
        self.backbones = nn.ModuleList(each.features for each in backbones)
        self.head = WholeImageHead(branches, backbones[0].num_features, hidden)

    def forward_features(self, images: Tensor) -> Tensor:
        """From (images, 1, rows, columns) pixels to every backbone's last features, stacked."""
        return torch.cat([backbone(images) for backbone in self.backbones], dim=1)

    def forward_head(self, features: Tensor) -> Tensor:
        """Each image's logit of malignancy."""
        return cast(Tensor, self.head(features)).squeeze(1)

    def forward(self, images: Tensor) -> Tensor:
        return self.forward_head(self.forward_features(images))
