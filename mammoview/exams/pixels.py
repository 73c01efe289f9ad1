"""The one pixel path: from a file to upright, correctly signed pixels."""

from dataclasses import dataclass, replace
from typing import BinaryIO

import cv2
import numpy as np
import xxhash

from mammoview.arrays import Bytes, Doubles, Floats, Words
from mammoview.errors import ImageError, explain
from mammoview.exams.decoding import stamp_of
from mammoview.exams.geometry import resize, scaling
from mammoview.exams.grey import GreyScale, look_up
from mammoview.exams.model import SPACING_RANGE_MM, Image, Kind, Spacing, SpacingSource
from mammoview.exams.orientation import Orientation, orient
from mammoview.exams.outline import THUMBNAIL_PX, breast_mask, chest_wall

ASSUMED_FRAME_HEIGHT_MM = 240.0
_AROUND_BREAST_MM = 6.0


@dataclass(frozen=True, eq=False)
class UprightImage:
    """A decoded image, turned as it hangs."""

    source: Image
    digest: str
    """A hash of the bytes that were decoded."""
    stored: Words
    grey: GreyScale
    spacing: Spacing
    """Between the upright rows and columns."""
    orientation: Orientation
    breast: Bytes
    """A coarse mask, 1 on the breast, that spans the whole image."""
    file_to_upright: Doubles
    """From the file's pixels to upright millimetres."""

    @property
    def pixels_to_upright(self) -> Doubles:
        """From the pixels of `stored` to upright millimetres."""
        return scaling(self.spacing.column_mm, self.spacing.row_mm)

    @property
    def breast_to_upright(self) -> Doubles:
        """From the cells of `breast` to upright millimetres."""
        (width, height), (rows, columns) = self.size_mm, self.breast.shape
        return scaling(width / columns, height / rows)

    @property
    def size_mm(self) -> tuple[float, float]:
        """Width and height."""
        rows, columns = self.stored.shape
        return columns * self.spacing.column_mm, rows * self.spacing.row_mm

    @property
    def black(self) -> int:
        """The stored value that shows darkest."""
        values = np.array([self.stored.min(), self.stored.max()])
        return int(values[self.grey.table()[values].argmin()])

    def without_labels(self) -> "UprightImage":
        """Black away from the breast, where a film's label or burned-in text can name a patient."""
        reach = _AROUND_BREAST_MM / self.breast_to_upright[0, 0]
        is_near = cv2.distanceTransform(1 - self.breast, cv2.DIST_L2, 3) <= reach
        rows, columns = self.stored.shape
        kept = resize(is_near.astype(np.uint8), columns, rows)
        return replace(self, stored=np.where(kept, self.stored, np.uint16(self.black)))


def load_image(image: Image) -> UprightImage:
    """Decode and orient an image. Safe on any thread."""
    from mammoview.exams import dicom_pixels, pictures  # the window starts without the codecs

    try:
        with open_file(image) as file:
            data = _content(file)
            stored, grey = (dicom_pixels if image.is_dicom else pictures).decode(file, data)
    except (ImageError, OSError) as error:
        raise ImageError(f"{image.label} ({image.path.name}): {explain(error)}") from error
    thumbnail = _thumbnail(stored, grey, image.spacing)
    mask = breast_mask(thumbnail)
    orientation = orient(image, chest_wall(thumbnail, mask))
    turn = orientation.turn
    upright = turn.apply(stored)
    spacing = _upright_spacing(image.spacing, turn.transpose, rows=len(upright))
    return UprightImage(
        source=image,
        digest=xxhash.xxh3_128_hexdigest(data),
        stored=upright,
        grey=grey,
        spacing=spacing,
        orientation=orientation,
        breast=turn.apply(mask),
        file_to_upright=scaling(spacing.column_mm, spacing.row_mm) @ turn.transform(*stored.shape),
    )


def open_file(image: Image) -> BinaryIO:
    if image.damage:
        raise ImageError(image.damage)
    if image.kind is Kind.TOMOSYNTHESIS:
        raise ImageError("MammoView does not show or score tomosynthesis.")
    # Another patient's image may have taken the file's place.
    if image.stamp not in (None, stamp_of(image.path)):
        raise ImageError("The file has changed since it was listed. Open it again.")
    return image.path.open("rb")


def _content(file: BinaryIO) -> memoryview:
    """numpy asks the system for large pages, which fill several times faster."""
    data = np.fromfile(file, np.uint8).data
    file.seek(0)
    return data


def file_digest(image: Image) -> str:
    """`UprightImage.digest` without decoding."""
    with open_file(image) as file:
        return xxhash.xxh3_128_hexdigest(_content(file))


def _upright_spacing(spacing: Spacing | None, transposed: bool, rows: int) -> Spacing:
    if spacing is None:
        assumed = float(np.clip(ASSUMED_FRAME_HEIGHT_MM / rows, *SPACING_RANGE_MM))
        return Spacing(assumed, assumed, SpacingSource.ASSUMED)
    if transposed:
        return replace(spacing, row_mm=spacing.column_mm, column_mm=spacing.row_mm)
    return spacing


def _thumbnail(stored: Words, grey: GreyScale, spacing: Spacing | None) -> Floats:
    """A small copy as first shown, with square pixels."""
    height = stored.shape[0] * (spacing.row_mm if spacing else 1.0)
    width = stored.shape[1] * (spacing.column_mm if spacing else 1.0)
    scale = THUMBNAIL_PX / max(height, width)
    size = max(1, round(width * scale)), max(1, round(height * scale))
    # Sixteen samples for each thumbnail pixel are plenty, and far quicker than all of them.
    step = max(1, min(stored.shape[1] // size[0], stored.shape[0] // size[1]) // 4)
    samples = stored[step // 2 :: step, step // 2 :: step]
    return resize(look_up(grey.table().astype(np.float32), samples), *size)
