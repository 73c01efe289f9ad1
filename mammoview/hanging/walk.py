"""The walk: every part of the breast in turn, at full resolution."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from mammoview.exams.model import Side
from mammoview.exams.pixels import UprightImage
from mammoview.hanging.layout import Framing, Scale

_OVERLAP = 0.08
# The outline can miss the dark fat under the skin.
_MARGIN_MM = 10.0


def walk(images: Sequence[UprightImage], framing: Framing) -> list[Framing]:
    """Down the chest wall, then up and down towards the nipple. Parts with only air are skipped."""
    actual = framing.rescaled(Scale.ACTUAL)
    if not images:
        return [actual]
    tissue = np.concatenate([_tissue(image) for image in images])
    view = np.array(actual.size) / actual.pixels_per_mm
    firsts, lasts = tissue[:, :2], tissue[:, 2:]
    parts = []
    for column, left in enumerate(_starts(firsts[:, 0].min(), lasts[:, 0].max(), view[0])):
        inside = (lasts[:, 0] > left) & (firsts[:, 0] < left + view[0])
        if inside.any():
            tops = _starts(firsts[inside, 1].min(), lasts[inside, 1].max(), view[1])
            parts += [actual.moved_to(left, top + view[1] / 2) for top in tops[:: (-1) ** column]]
    return list(dict.fromkeys(parts))


def _tissue(image: UprightImage) -> np.ndarray:
    """The corners of the breast's cells, in mm from the chest wall and below the middle."""
    cell = np.diag(image.breast_to_upright)[:2]
    reach = 2 * np.ceil(_MARGIN_MM / cell).clip(max=len(image.breast)).astype(int) + 1
    mask = cv2.dilate(image.breast, np.ones(reach[::-1], np.uint8))
    from_wall = mask[:, ::-1] if image.source.laterality is Side.RIGHT else mask
    firsts = np.argwhere(from_wall)[:, ::-1] * cell - (0, image.size_mm[1] / 2)
    return np.hstack([firsts, firsts + cell])


def _starts(low: float, high: float, length: float) -> list[float]:
    spare = high - low - length
    if spare <= 0:
        return [low + spare / 2]
    count = math.ceil(spare / (length * (1 - _OVERLAP))) + 1
    return list(np.linspace(low, low + spare, count).tolist())
