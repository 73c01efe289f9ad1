"""An image with the AI's map and findings drawn on it, without a window."""

import cv2
import numpy as np

from mammoview.arrays import Bytes
from mammoview.exams.geometry import scaling, transform_points, warp
from mammoview.exams.grey import eight_bit, look_up
from mammoview.exams.model import Slot
from mammoview.exams.pixels import UprightImage
from mammoview.hanging.map_styles import MapStyle
from mammoview.hanging.overlay import FINDING_COLOUR, OPACITY, finding_label, overlay_levels
from mammoview.hanging.sampling import Pyramid
from mammoview.scoring.result import MapKind, Result

_LINES_A_PICTURE = 55


def plain_picture(image: UprightImage, per_mm: float) -> Bytes:
    """Upright RGB as first shown, with square pixels."""
    width, height = (max(1, round(per_mm * each)) for each in image.size_mm)
    sample = Pyramid(image).sample(scaling(per_mm, per_mm), (width, height))
    assert sample
    grey = look_up(eight_bit(image.grey.table()), sample.stored)
    return np.asarray(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB), np.uint8)


def overlaid_picture(
    image: UprightImage, per_mm: float, slot: Slot, result: Result, style: MapStyle
) -> Bytes:
    """With Grad-CAM in `style`, and the findings."""
    picture, to_picture = plain_picture(image, per_mm), scaling(per_mm, per_mm)
    rows, columns = picture.shape[:2]
    levels = overlay_levels(result.maps[slot, MapKind.GRADCAM], style.full_scale, image)
    wash = style.colours[warp(levels, to_picture @ image.breast_to_upright, columns, rows)]
    share = wash[..., 3] * np.float32(OPACITY / 255)
    picture = np.asarray(cv2.blendLinear(picture, wash[..., :3], 1 - share, share), np.uint8)
    for finding in result.findings_on(slot):
        corners = transform_points(to_picture @ image.file_to_upright, np.array(finding.outline))
        for colour, width in (((0, 0, 0), 4), (FINDING_COLOUR, 2)):
            cv2.polylines(picture, [corners.astype(np.int32)], True, colour, width, cv2.LINE_AA)
        above = corners[:, 0].min(), corners[:, 1].min() - line_height(picture) / 3
        write_on(picture, finding_label(finding), above, FINDING_COLOUR)
    return picture


def line_height(picture: Bytes) -> int:
    return max(12, max(picture.shape) // _LINES_A_PICTURE)


def write_on(
    picture: Bytes, text: str, start: tuple[float, float], colour: tuple[int, int, int]
) -> None:
    """`start` is the baseline's left end. The text is moved, if need be, to stay in the picture."""
    font, height = cv2.FontFace("sans"), line_height(picture)
    size, (rows, columns) = round(0.75 * height), picture.shape[:2]
    width = cv2.getTextSize((0, 0), text, (0, 0), font, size)[2]
    x = round(max(2, min(start[0], columns - width - height / 3)))
    y = round(min(max(start[1], height), rows - height / 3))
    cv2.rectangle(picture, (x - 2, y - size), (x + width + 2, y + size // 4), (0, 0, 0), cv2.FILLED)
    cv2.putText(picture, text, (x, y), colour, font, size)
