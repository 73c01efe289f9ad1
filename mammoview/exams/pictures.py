"""PNG, JPEG, TIFF and PGM files."""

from pathlib import Path
from typing import BinaryIO

import imagecodecs
import numpy as np
import PIL.Image
import PIL.ImageOps
from PIL.ExifTags import Base
from PIL.TiffImagePlugin import PHOTOMETRIC_INTERPRETATION, TiffImageFile

from mammoview.arrays import Words
from mammoview.errors import ImageError
from mammoview.exams.decoding import (
    as_words,
    check_file_size,
    check_size,
    reporting_damage,
    sampled_fingerprint,
    stamp_of,
)
from mammoview.exams.grey import GreyScale, full_range
from mammoview.exams.model import Image

PICTURE_SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".tif", ".tiff", ".pgm"})
_FORMATS = ("PNG", "JPEG", "TIFF", "PPM")
_WHITE_IS_ZERO = 0


def read_header(path: Path) -> Image:
    """Check that the file is a picture. Its side and view must come from elsewhere."""
    with reporting_damage():
        check_file_size(path)
        with _open(path) as picture:
            # PNG would be decoded to look for EXIF, and is never turned by it.
            turned = picture.format == "JPEG" and picture.getexif().get(Base.Orientation, 1) > 4
            shape = picture.size if turned else picture.size[::-1]
        return Image(path, shape=shape, fingerprint=sampled_fingerprint(path), stamp=stamp_of(path))


def decode(file: BinaryIO, data: memoryview) -> tuple[Words, GreyScale]:
    """`data` is the file's content."""
    with reporting_damage(), _open(file) as picture:
        # Pillow undoes white-is-zero for 8-bit TIFF only.
        negative = (
            isinstance(picture, TiffImageFile)
            and picture.mode.startswith("I")
            and picture.tag_v2.get(PHOTOMETRIC_INTERPRETATION) == _WHITE_IS_ZERO
        )
        if picture.format == "PNG":  # Pillow would cut 16-bit RGB to 8 bits
            pixels = imagecodecs.png_decode(data.tobytes())
        else:
            PIL.ImageOps.exif_transpose(picture, in_place=True)
            is_grey = picture.mode.startswith(("L", "I", "F"))
            pixels = np.asarray(picture if is_grey else picture.convert("L"))
    stored, _, highest = as_words(pixels)
    return stored, GreyScale((full_range(0, highest),), negative=negative, highest=highest)


def _open(source: Path | BinaryIO) -> PIL.Image.Image:
    try:
        picture = PIL.Image.open(source, formats=_FORMATS)
    except PIL.UnidentifiedImageError as error:
        raise ImageError("The file is damaged, or is not PNG, JPEG, TIFF or PGM.") from error
    check_size(picture.height, picture.width)
    return picture
