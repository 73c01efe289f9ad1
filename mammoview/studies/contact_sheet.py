"""Pages of thumbnails on which a coordinator looks for burned-in text."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from mammoview.arrays import Bytes
from mammoview.exams.geometry import resize
from mammoview.exams.grey import eight_bit, look_up
from mammoview.exams.model import Image
from mammoview.exams.pixels import load_image
from mammoview.files import write_bytes

_COLUMNS, _ROWS, _CELL_PX, _CAPTION_PX = 4, 3, 640, 28
# Text can lie outside the usual window, where a reader would find it by windowing.
_SOFTER = 0.5


def thumbnail(image: Image, longest_px: int) -> Bytes:
    """As the file lies, so that places on it are the file's pixels to scale."""
    loaded = load_image(image)
    stored = loaded.orientation.turn.undo(loaded.stored)
    rows, columns = (max(1, round(size * longest_px / max(stored.shape))) for size in stored.shape)
    table = loaded.grey.table(contrast=_SOFTER)
    shown = resize(look_up(eight_bit(table), stored), columns, rows)
    return np.asarray(cv2.normalize(shown, shown, 0, 255, cv2.NORM_MINMAX), dtype=np.uint8)


def write_pages(images: Sequence[Image], folder: Path) -> list[Path]:
    pages: list[Path] = []
    count, pitch = _COLUMNS * _ROWS, _CELL_PX + _CAPTION_PX
    for first in range(0, len(images), count):
        page = np.full((_ROWS * pitch, _COLUMNS * (_CELL_PX + 8)), 40, np.uint8)
        for position, image in enumerate(images[first : first + count]):
            top, left = (
                position // _COLUMNS * pitch + _CAPTION_PX,
                position % _COLUMNS * (_CELL_PX + 8),
            )
            small = thumbnail(image, _CELL_PX)
            page[top : top + small.shape[0], left : left + small.shape[1]] = small
            caption = f"{image.key}   {image.shape[1]} x {image.shape[0]}"
            cv2.putText(page, caption, (left, top - 7), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (255,))
        pages.append(folder / f"page-{len(pages) + 1:03}.png")
        write_bytes(pages[-1], cv2.imencode(".png", page)[1].tobytes())
    return pages
