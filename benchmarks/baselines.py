"""The same work done plainly with pydicom, timm and pytorch-grad-cam, in float32."""

from pathlib import Path

import cv2
import numpy as np
import pydicom
import torch
from pydicom.pixels import apply_voi_lut
from pytorch_grad_cam import GradCAM
from pytorch_grad_cam.utils.model_targets import RawScoresOutputTarget

from mammoview.arrays import Array, Floats
from mammoview.networks.multipatch import MultiPatchDenseNet


def plain_picture(path: Path) -> Array:
    """A file's brightness from 0 to 1."""
    if path.suffix == ".dcm":
        dataset = pydicom.dcmread(path)
        pixels = apply_voi_lut(dataset.pixel_array, dataset).astype(np.float32)
    else:
        pixels = cv2.imread(str(path), cv2.IMREAD_ANYDEPTH).astype(np.float32)
    return pixels / pixels.max()


def plain_gradcam(network: MultiPatchDenseNet, pixels: Floats) -> tuple[float, Floats]:
    """The logit, and the library's map through the whole network before it is stretched."""
    layers = list(network.head.taps)
    image = torch.from_numpy(pixels)[None, None].requires_grad_()
    with GradCAM(network, layers) as cam:
        cam(image, [RawScoresOutputTarget()])
        hooked = cam.activations_and_grads
        maps = [
            cam.get_cam_image(image, None, None, features.numpy(), gradients.numpy())[0]
            for features, gradients in zip(hooked.activations, hooked.gradients, strict=True)
        ]
        return cam.outputs.item(), np.maximum(sum(maps), 0)
