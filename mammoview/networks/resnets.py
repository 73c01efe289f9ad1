"""The two convolutional baselines of Chen et al. (2022)."""

from typing import Literal, cast

import timm
import torch
from timm.models.resnet import ResNet
from torch import Tensor, nn

from mammoview.networks.multiview import SLOTS, MultiViewNetwork

Fusion = Literal["concatenation", "view-wise"]


class MultiViewResNet(MultiViewNetwork):
    """ResNets whose pooled features are joined. A missing view's features are zero.

    `concatenation` has a ResNet for each slot and one head on all four. `view-wise` has a ResNet
    and a head for the two CC views and another for the two MLO views, and averages their logits.
    """

    def __init__(self, backbone: str, fusion: Fusion, pretrained: bool = False) -> None:
        super().__init__()
        encoders, heads = (SLOTS, 1) if fusion == "concatenation" else (2, 2)
        made = [
            cast(
                ResNet,
                timm.create_model(backbone, pretrained=pretrained, in_chans=1, num_classes=0),
            )
            for _ in range(encoders)
        ]
        self.encoders = nn.ModuleList(made)
        self.width = made[0].num_features
        self.heads = nn.ModuleList(nn.Linear(SLOTS * self.width // heads, 1) for _ in range(heads))

    def forward_features(self, views: Tensor, slots: Tensor | None = None) -> Tensor:
        """(cases, SLOTS, width)."""
        if slots is None:
            slots = torch.arange(views.shape[1], device=views.device).expand(views.shape[:2])
        features = views.new_zeros(len(views), SLOTS, self.width)
        owners = slots // (SLOTS // len(self.encoders))
        for number, encoder in enumerate(self.encoders):
            case, view = torch.nonzero(owners == number, as_tuple=True)
            if len(case):
                features[case, slots[case, view]] = encoder(views[case, view, None]).to(features)
        return features

    def forward_head(self, features: Tensor) -> Tensor:
        parts = features.flatten(1).chunk(len(self.heads), dim=1)
        return torch.cat(
            [head(part) for head, part in zip(self.heads, parts, strict=True)], 1
        ).mean(1)

    def forward(self, views: Tensor, slots: Tensor | None = None) -> Tensor:
        return self.forward_head(self.forward_features(views, slots))
