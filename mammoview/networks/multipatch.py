"""The whole-image classifiers of Quintana et al. (2023), Bioengineering 10(5):534."""

from collections.abc import Sequence
from typing import Literal, cast

import torch
from timm.layers.norm import LayerNorm2d
from timm.models.resnet import Bottleneck
from torch import Tensor, nn

from mammoview.networks.patch_classifiers import (
    BACKGROUND,
    CELL_PX,
    PatchClassifier,
    around_each_cell,
)

Pooling = Literal["mean", "max", "lesions"]
# The log-odds of all places together under which features fade, and under which the score falls.
_FAINT_EVIDENCE, _CLEAR_EVIDENCE = 3.0, 6.0
# Above 1, pooling keeps to a lesion's middle.
_FOCUS = 2.0
_MALIGNANT_AGAINST_BENIGN = (0, -1, 1, -1, 1)


class WholeImageHead(nn.Module):
    """A bottleneck residual block for each feature map, global pooling, and the joining MLP.

    Pooling by "lesions" weighs each place by how much the patch classifiers see a lesion there, so
    the MLP judges the lesion and not the breast. An image without one scores low.
    """

    def __init__(self, channels: Sequence[int], hidden: int, pooling: Pooling) -> None:
        super().__init__()
        self.pooling = pooling
        # Grad-CAM hooks these.
        self.taps = nn.ModuleList(nn.Identity() for _ in channels)
        # Images differ in size and go through one at a time, which rules out batch norm.
        blocks = [Bottleneck(n, n // 4, base_width=16, norm_layer=LayerNorm2d) for n in channels]
        for block in blocks:
            block.zero_init_last()
        self.blocks = nn.ModuleList(blocks)
        self.mlp = nn.Sequential(nn.Linear(sum(channels), hidden), nn.GELU(), nn.Linear(hidden, 1))

    @torch.no_grad()
    def start_as(self, weights: Tensor, bias: Tensor) -> None:
        """Make the MLP this linear function: GELU(x) - GELU(-x) is x."""
        first, last = cast(nn.Linear, self.mlp[0]), cast(nn.Linear, self.mlp[2])
        signs = weights.new_tensor([1, -1])[: first.out_features]
        first.weight[:2], first.bias[:2] = signs[:, None] * weights, signs * bias
        last.weight.zero_()[0, :2] = signs
        last.bias.zero_()

    def forward_cells(self, features: Sequence[Tensor]) -> list[Tensor]:
        """For each feature map, (images, channels, cells)."""
        layers = zip(self.taps, self.blocks, features, strict=True)
        return [block(tap(each)).flatten(2) for tap, block, each in layers]

    def forward_pooled(self, cells: Sequence[Tensor]) -> Tensor:
        pooled = [each.amax(2) if self.pooling == "max" else each.mean(2) for each in cells]
        return cast(Tensor, self.mlp(torch.cat(pooled, 1))).squeeze(1)

    def forward(self, features: Sequence[Tensor], places: Tensor) -> Tensor:
        """`places` are the patch classifiers' logits."""
        if self.pooling != "lesions":
            return self.forward_pooled(self.forward_cells(features))
        lesions = places.detach()[:, BACKGROUND + 1 :].logsumexp(1) - places.detach()[:, BACKGROUND]
        evidence = lesions.logsumexp((1, 2))
        fading = (evidence - _FAINT_EVIDENCE).sigmoid().unsqueeze(1)
        shares = (_FOCUS * lesions).flatten(1).softmax(1) * fading
        weights = around_each_cell(shares.reshape_as(lesions).unsqueeze(1)) * shares.shape[1]
        cells = [
            tap(
                block(each)
                * nn.functional.adaptive_avg_pool2d(weights, (each.size(2), each.size(3)))
            ).flatten(2)
            for tap, block, each in zip(self.taps, self.blocks, features, strict=True)
        ]
        return self.forward_pooled(cells) + nn.functional.logsigmoid(evidence - _CLEAR_EVIDENCE)


class MultiPatchDenseNet(nn.Module):
    """Patch classifiers whose backbones run over the whole image, under one head.

    One branch is the paper's base classifier or, with a pyramid, its FPN. Branches that differ in
    patch size are its multi-patch classifier, and with `coarsening` its multi-resolution one.
    """

    def __init__(
        self,
        branches: Sequence[PatchClassifier],
        coarsening: Sequence[float],
        hidden: int,
        pooling: Pooling,
    ) -> None:
        super().__init__()
        self.branches = nn.ModuleList(branches)
        self.coarsening = tuple(coarsening)
        self.head = WholeImageHead([n for each in branches for n in each.channels], hidden, pooling)

    @property
    def classifiers(self) -> list[PatchClassifier]:
        return cast(list[PatchClassifier], list(self.branches))

    def start_head_from_votes(self) -> None:
        """The head starts as the patch classifiers' mean log-odds of malignant against benign."""
        layers = [each.classifier for each in self.classifiers]
        contrast = layers[0].weight.new_tensor(_MALIGNANT_AGAINST_BENIGN) / len(layers)
        weights = torch.cat([contrast @ each.weight for each in layers])
        self.head.start_as(weights, torch.stack([contrast @ each.bias for each in layers]).sum())

    def forward_features(self, images: Tensor) -> list[Tensor]:
        """From (images, 1, rows, columns) pixels to the feature maps, which all span the image."""
        branches = zip(self.classifiers, self.branch_inputs(images), strict=True)
        return [each for branch, seen in branches for each in branch.forward_features(seen)]

    def branch_inputs(self, images: Tensor) -> list[Tensor]:
        return [_coarsened(images, by) for by in self.coarsening]

    def forward_places(self, features: Sequence[Tensor]) -> Tensor:
        """The classifiers' mean logits around each place: (images, classes, rows, columns)."""
        maps = iter(features)
        votes = [
            each.forward_places([next(maps) for _ in each.channels]) for each in self.classifiers
        ]
        size = max(each.shape[2:] for each in votes)
        resized = [nn.functional.interpolate(each, size, mode="bilinear") for each in votes]
        return torch.stack(resized).mean(0)

    def forward_head(self, features: Sequence[Tensor]) -> Tensor:
        """Each image's logit of malignancy."""
        return cast(Tensor, self.head(features, self.forward_places(features)))

    def forward(self, images: Tensor) -> Tensor:
        return self.forward_head(self.forward_features(images))


def _coarsened(images: Tensor, by: float) -> Tensor:
    if by == 1:
        return images
    # Whole cells only, or the backbone would drop the image's last rows and columns.
    cells = [max(1, round(size / by / CELL_PX)) for size in images.shape[2:]]
    size = [count * CELL_PX for count in cells]
    return nn.functional.interpolate(images, size, mode="bilinear", antialias=True)
