"""Grad-CAM of the features that the head joins, through the head alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from pytorch_grad_cam import GradCAM
from pytorch_grad_cam.utils.model_targets import RawScoresOutputTarget
from torch import Tensor, nn

from mammoview.arrays import Floats
from mammoview.exams.geometry import resize
from mammoview.networks.multipatch import WholeImageHead


@dataclass(frozen=True, eq=False)
class Evidence:
    """An image's logit of malignancy, and the evidence for it in each feature cell."""

    logit: float
    combined: Floats
    parts: list[Floats]
    """For each feature map that the head joins."""


class _HeadOnFeatures(nn.Module):
    """The library hands a model one tensor, and the head takes several."""

    def __init__(self, head: WholeImageHead, features: Sequence[Tensor], places: Tensor) -> None:
        super().__init__()
        self.head, self._places = head, places
        self._features = [each.detach().requires_grad_() for each in features]

    def forward(self, _: Tensor) -> object:
        return self.head(self._features, self._places)


class _RawGradCAM(GradCAM):  # type: ignore[misc]
    """The library stretches each map to its own maximum, which lights up a normal breast."""

    def compute_cam_per_layer(self, image: Tensor, targets: object, _: bool) -> list[Floats]:
        hooked = self.activations_and_grads
        layers = zip(self.target_layers, hooked.activations, hooked.gradients, strict=True)
        return [
            self.get_cam_image(image, layer, targets, features.numpy(), gradients.numpy())[0]
            for layer, features, gradients in layers
        ]

    def aggregate_multi_layers(self, cam_per_target_layer: list[Floats]) -> list[Floats]:
        return cam_per_target_layer


def explain_head(head: WholeImageHead, features: Sequence[Tensor], places: Tensor) -> Evidence:
    """Run the head on one image's features."""
    cam = _RawGradCAM(_HeadOnFeatures(head, features, places), list(head.taps))
    try:
        with torch.enable_grad():
            branches = cam(torch.empty(0), [RawScoresOutputTarget()])
    finally:
        cam.activations_and_grads.release()
    # Grad-CAM averages gradients over the cells; undoing that puts all breasts on one scale.
    parts = [each * each.size for each in branches]
    rows, columns = max(each.shape for each in parts)
    combined = np.sum([resize(each, columns, rows) for each in parts], axis=0)
    return Evidence(cam.outputs.item(), combined.clip(0), [each.clip(0) for each in parts])
