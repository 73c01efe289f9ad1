"""The one way from an upright image to a network's input, for training and for scoring."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from mammoview.arrays import Doubles, Floats
from mammoview.errors import ImageError
from mammoview.exams.geometry import (
    Turn,
    halved,
    inverse,
    mirroring,
    resize,
    scaling,
    shifting,
    warp,
)
from mammoview.exams.grey import look_up
from mammoview.exams.model import Side
from mammoview.exams.pixels import UprightImage
from mammoview.scoring.card import Preprocessing

BREAST_SIZE_RANGE_MM = (10, 600)
_PAD_TO_PX = 32
_HALVE_FROM = 3


@dataclass(frozen=True, eq=False)
class Crop:
    """The breast as first shown, with its chest wall on the left."""

    levels: list[Floats]
    """Its brightness, then copies of half the size as they are needed."""
    breast: Floats
    """A coarse mask of the whole image, and"""
    breast_to_crop: Doubles
    """where that mask lies."""
    size_mm: tuple[float, float]
    to_file: Doubles

    def resized(self, width: int, height: int) -> Floats:
        """Halving is far quicker than other averaging, and the networks share the halves."""
        level = 0
        while all(np.array(self.levels[level].shape) >= _HALVE_FROM * np.array((height, width))):
            if (level := level + 1) == len(self.levels):
                self.levels.append(halved(self.levels[-1]))
        return resize(self.levels[level], width, height)


@dataclass(frozen=True, eq=False)
class Prepared:
    pixels: Floats
    """Air is 0 and dense tissue is about 1."""
    to_file: Doubles
    """From these pixels to the file's."""


def crop_to_breast(image: UprightImage) -> Crop:
    """The part of preprocessing that does not depend on the bundle."""
    rows, columns = image.stored.shape
    mask_to_image = scaling(columns / image.breast.shape[1], rows / image.breast.shape[0])
    x, y, width, height = cv2.boundingRect(image.breast)
    left, right = (round(edge * mask_to_image[0, 0]) for edge in (x, x + width))
    top, bottom = (round(edge * mask_to_image[1, 1]) for edge in (y, y + height))
    size_mm = (right - left) * image.spacing.column_mm, (bottom - top) * image.spacing.row_mm
    low, high = BREAST_SIZE_RANGE_MM
    if not low <= min(size_mm) <= max(size_mm) <= high:
        raise ImageError(
            f"{image.source.label}: the breast would measure {size_mm[0]:.0f} x {size_mm[1]:.0f} "
            f"mm, outside {low} to {high} mm. Check the image and its pixel spacing."
        )
    stored = image.stored[top:bottom, left:right]
    image_to_crop = shifting(-left, -top)
    if image.source.laterality is Side.RIGHT:
        stored, image_to_crop = (
            Turn(flip_x=True).apply(stored),
            mirroring(right - left) @ image_to_crop,
        )
    return Crop(
        levels=[look_up(image.grey.table().astype(np.float32), stored)],
        breast=image.breast.astype(np.float32),
        breast_to_crop=image_to_crop @ mask_to_image,
        size_mm=size_mm,
        to_file=inverse(image.file_to_upright) @ image.pixels_to_upright @ inverse(image_to_crop),
    )


def prepare(crop: Crop, settings: Preprocessing, oversample: int = 1) -> Prepared:
    """Resample, mask the air and scale the brightness.

    Training asks to `oversample` so that it can turn an image without blurring it.
    """
    if settings.pixel_size_um:
        width, height = (round(1000 * mm / settings.pixel_size_um) for mm in crop.size_mm)
    else:
        width = height = settings.square_px or 0
    width, height = width * oversample, height * oversample
    pixels = crop.resized(width, height)
    crop_to_input = scaling(width / crop.levels[0].shape[1], height / crop.levels[0].shape[0])
    breast = warp(
        crop.breast, crop_to_input @ crop.breast_to_crop, width, height, extend_edges=True
    )
    tissue = pixels[breast > 0.5]
    black, white = np.percentile(tissue, [settings.black_percentile, settings.white_percentile])
    pixels = np.clip((pixels - black) / max(white - black, 1e-3), 0, 1.5) * breast
    padding = [(0, math.ceil(size / _PAD_TO_PX) * _PAD_TO_PX - size) for size in pixels.shape]
    return Prepared(
        np.pad(pixels.astype(np.float32), padding), crop.to_file @ inverse(crop_to_input)
    )


def standardise(pixels: Floats, settings: Preprocessing) -> Floats:
    """The last step, kept apart because training augments before it."""
    return np.asarray((pixels - settings.mean) / settings.deviation, dtype=np.float32)
