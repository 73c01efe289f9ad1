"""A map laid over a viewport's pixels."""

import numpy as np

from mammoview.arrays import Bytes
from mammoview.exams.geometry import inverse, warp
from mammoview.exams.pixels import UprightImage
from mammoview.hanging.sampling import Sample
from mammoview.scoring.result import Heatmap

CLEAR_BELOW = 0.25
"""The share of the full scale under which a map draws nothing."""
_SOLID_ABOVE = 0.6


def overlay_levels(
    heatmap: Heatmap, full_scale: float, image: UprightImage, sample: Sample
) -> Bytes:
    """The map for each pixel of the sample, with 255 at the bundle's fixed `full_scale`.

    Air, which the networks never see, is 0.
    """
    height, width = sample.stored.shape
    to_sample = sample.upright_to_sample @ image.file_to_upright @ heatmap.to_file
    values = warp(heatmap.values * (255 / full_scale), to_sample, width, height, extend_edges=True)
    to_sample = sample.upright_to_sample @ image.breast_to_upright
    breast = warp(image.breast.astype(np.float32), to_sample, width, height, extend_edges=True)
    return np.asarray(np.minimum(values, 255) * breast, dtype=np.uint8)


def shows_on_breast(heatmap: Heatmap, full_scale: float, image: UprightImage) -> bool:
    to_mask = inverse(image.breast_to_upright) @ image.file_to_upright @ heatmap.to_file
    rows, columns = image.breast.shape
    values = warp(heatmap.values, to_mask, columns, rows, extend_edges=True) * image.breast
    return bool(values.max() > CLEAR_BELOW * full_scale)


def alpha_ramp() -> Bytes:
    """The opacity of each level."""
    ramp = np.interp(np.linspace(0, 1, 256), (CLEAR_BELOW, _SOLID_ABOVE), (0, 255))
    return ramp.astype(np.uint8)
