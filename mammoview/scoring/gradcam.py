"""Grad-CAM of the backbones' last features, through the head alone."""

import numpy as np
import torch
from pytorch_grad_cam import GradCAM
from pytorch_grad_cam.utils.model_targets import RawScoresOutputTarget
from torch import Tensor

from mammoview.arrays import Floats
from mammoview.networks.multipatch import WholeImageHead


class _RawGradCAM(GradCAM):  # type: ignore[misc]
    """The library stretches each map to its own maximum, which lights up a normal breast."""

    def compute_cam_per_layer(self, input_tensor: Tensor, targets: object, _: bool) -> Floats:
        features = self.activations_and_grads.activations[0].numpy()
        gradients = self.activations_and_grads.gradients[0].numpy()
        layer = self.target_layers[0]
        return np.asarray(self.get_cam_image(input_tensor, layer, targets, features, gradients))

    def aggregate_multi_layers(self, cam_per_target_layer: Floats) -> Floats:
        return cam_per_target_layer


def logit_and_gradcam(head: WholeImageHead, features: Tensor) -> tuple[float, Floats]:
    """For one image: its logit of malignancy, and the evidence for it in each feature cell."""
    cam = _RawGradCAM(head, [head.features])
    try:
        with torch.enable_grad():
            evidence = cam(features.detach().requires_grad_(), [RawScoresOutputTarget()])[0]
    finally:
        cam.activations_and_grads.release()
    # Grad-CAM averages gradients over the cells; undoing that puts all breasts on one scale.
    return cam.outputs.item(), np.maximum(evidence * evidence.size, 0).astype(np.float32)
