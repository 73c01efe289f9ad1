"""Images as PNG files."""

from pathlib import Path

import cv2

from mammoview.exams.grey import eight_bit, look_up
from mammoview.exams.pixels import UprightImage
from mammoview.files import replacing


def write_png(image: UprightImage, path: Path) -> None:
    """Every pixel in 8 bits, oriented and windowed as first shown."""
    _, encoded = cv2.imencode(".png", look_up(eight_bit(image.grey.table()), image.stored))
    with replacing(path) as scratch:
        scratch.write_bytes(encoded.tobytes())
