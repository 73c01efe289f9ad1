"""The same work done plainly with pydicom, timm, pytorch-grad-cam and OpenVINO."""

import copy
import importlib.util
from collections.abc import Callable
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
    image = torch.from_numpy(pixels)[None, None].requires_grad_()
    with GradCAM(network, list(network.head.taps)) as cam:
        cam(image, [RawScoresOutputTarget()])
        hooked = cam.activations_and_grads
        maps = [
            cam.get_cam_image(image, None, None, features.numpy(), gradients.numpy())[0]
            for features, gradients in zip(hooked.activations, hooked.gradients, strict=True)
        ]
        return cam.outputs.item(), np.maximum(sum(maps), 0)


def timm_backbone(network: MultiPatchDenseNet, precision: torch.dtype) -> Callable[[Array], object]:
    """One of the three, wholly in that precision and channels-last."""
    layers = copy.deepcopy(network.branches[0].features)
    layers.to(precision, memory_format=torch.channels_last)

    @torch.inference_mode()
    def run(pixels: Array) -> object:
        image = torch.from_numpy(pixels)[None, None]
        return layers(image.to(precision, memory_format=torch.channels_last))

    return run


def openvino_backbone(
    network: MultiPatchDenseNet, shape: tuple[int, int], precision: torch.dtype
) -> Callable[[Array], object] | None:
    """One of the three, compiled for that shape. Its telemetry package would use the network."""
    if not importlib.util.find_spec("openvino") or importlib.util.find_spec("openvino_telemetry"):
        return None
    import openvino

    layers = network.branches[0].features
    model = openvino.convert_model(
        layers, example_input=torch.zeros(1, 1, 64, 64), input=[1, 1, *shape]
    )
    hint = {"INFERENCE_PRECISION_HINT": "bf16" if precision == torch.bfloat16 else "f32"}
    compiled = openvino.compile_model(model, "CPU", hint)
    return lambda pixels: compiled(pixels[None, None])
