"""Lesion masks, as boxes."""

from pathlib import Path

import cv2
import numpy as np

from mammoview.errors import ImageError, explain
from mammoview.exams import dicom_pixels, pictures
from mammoview.exams.dicom_file import looks_like_dicom
from mammoview.exams.model import Image

Box = tuple[float, float, float, float]
"""x, y, width and height in the image file's pixels."""
_SPECK_SHARE = 0.01


def mask_boxes(mask: Path, image: Image) -> list[Box]:
    """A box for each separate region. A mask of another size is stretched over the image."""
    try:
        with mask.open("rb") as file:
            decoder = dicom_pixels if looks_like_dicom(mask) else pictures
            stored, _ = decoder.decode(file, memoryview(mask.read_bytes()))
    except (ImageError, OSError) as error:
        raise ImageError(f"Mask {mask}: {explain(error)}") from error
    *_, regions, _ = cv2.connectedComponentsWithStats((stored > stored.max() / 2).astype(np.uint8))
    areas = regions[1:, cv2.CC_STAT_AREA]
    scale = np.tile(np.divide(image.shape, stored.shape)[::-1], 2)
    boxes = regions[1:][areas >= _SPECK_SHARE * areas.max(), :4] * scale
    return [(x, y, width, height) for x, y, width, height in boxes.tolist()]
