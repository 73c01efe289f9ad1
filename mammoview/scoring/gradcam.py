"""Grad-CAM of the features that the head joins, through the head alone."""

from collections.abc import Sequence
from contextlib import ExitStack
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
        self.head, self._features, self._places = head, features, places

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


def _start_gradients(_: nn.Module, inputs: tuple[Tensor]) -> Tensor:
    """Nothing before a tap needs a backward pass."""
    return inputs[0].detach().requires_grad_()


def explain_head(head: WholeImageHead, features: Sequence[Tensor], places: Tensor) -> Evidence:
    """Run the head on one image's features."""
    cam = _RawGradCAM(_HeadOnFeatures(head, features, places), list(head.taps))
    with ExitStack() as hooks, torch.enable_grad():
        hooks.callback(cam.activations_and_grads.release)
        for tap in head.taps:
            hooks.enter_context(tap.register_forward_pre_hook(_start_gradients))
        branches = cam(torch.empty(0), [RawScoresOutputTarget()])
    # Grad-CAM averages gradients over the cells; undoing that puts all breasts on one scale.
    parts = [each * each.size for each in branches]
    rows, columns = max(each.shape for each in parts)
    combined = np.sum([resize(each, columns, rows) for each in parts], axis=0)
    return Evidence(cam.outputs.item(), combined.clip(0), [each.clip(0) for each in parts])
