"""The AI's maps and findings laid over an image."""

import numpy as np

from mammoview.arrays import Bytes
from mammoview.exams.geometry import inverse, warp
from mammoview.exams.pixels import UprightImage
from mammoview.scoring.result import Finding, Heatmap

CLEAR_BELOW = 0.25
"""The share of the full scale under which a map draws nothing."""
OPACITY = 0.5
FINDING_COLOUR = (127, 216, 255)
_SOLID_ABOVE = 0.6


def overlay_levels(heatmap: Heatmap, full_scale: float, image: UprightImage) -> Bytes:
    """The map on the cells of `image.breast`, with 255 at the bundle's fixed `full_scale`.

    Air, which the networks never see, is 0.
    """
    to_cells = inverse(image.breast_to_upright) @ image.file_to_upright @ heatmap.to_file
    rows, columns = image.breast.shape
    values = warp(heatmap.values * (255 / full_scale), to_cells, columns, rows, extend_edges=True)
    return np.asarray(np.minimum(values, 255) * image.breast, dtype=np.uint8)


def finding_label(finding: Finding) -> str:
    return f"lesion {100 * finding.score:.0f}"


def alpha_ramp() -> Bytes:
    """The opacity of each level."""
    ramp = np.interp(np.linspace(0, 1, 256), (CLEAR_BELOW, _SOLID_ABOVE), (0, 255))
    return ramp.astype(np.uint8)
