"""An image's pixels for a viewport."""

from dataclasses import dataclass

import cv2
import numpy as np

from mammoview.arrays import Bytes, Doubles, Words
from mammoview.exams.geometry import inverse, resize, scaling, shifting, transform_points, warp
from mammoview.exams.grey import eight_bit, look_up
from mammoview.exams.pixels import UprightImage
from mammoview.hanging.layout import Size, Tone

_SMALLEST_LEVEL_PX = 256


@dataclass(frozen=True, eq=False)
class Sample:
    """The part of an image that is in view, with one value for each device pixel."""

    stored: Words
    corner: tuple[int, int]
    """On the screen."""
    upright_to_sample: Doubles


class Pyramid:
    """An image with copies of half, a quarter, ... its size, so that a frame's cost is bounded."""

    def __init__(self, image: UprightImage) -> None:
        """Slow; build it on a worker thread."""
        self.image = image
        self._levels = [image.stored]
        while min((last := self._levels[-1]).shape) >= 2 * _SMALLEST_LEVEL_PX:
            rows, columns = (size // 2 for size in last.shape)
            even = last[: 2 * rows, : 2 * columns]
            self._levels.append(
                np.asarray(cv2.resize(even, (columns, rows), interpolation=cv2.INTER_AREA))
            )
        self._table: tuple[Tone, Bytes] | None = None

    def sample(self, upright_to_screen: Doubles, size: Size) -> Sample | None:
        """None where the image is out of view. Zooming out averages pixels and skips none."""
        to_screen = upright_to_screen @ self.image.pixels_to_upright
        magnification = max(to_screen[0, 0], to_screen[1, 1])
        level = int(np.clip(-np.log2(magnification), 0, len(self._levels) - 1))
        pixels, to_screen = self._levels[level], to_screen @ scaling(2**level, 2**level)

        corners = np.array([(0, 0), pixels.shape[::-1]])
        shown = np.clip(np.rint(transform_points(to_screen, corners)), 0, size).astype(int)
        (left, top), (width, height) = shown[0].tolist(), (shown[1] - shown[0]).tolist()
        if not (width and height):
            return None
        if min(to_screen[0, 0], to_screen[1, 1]) >= 1:
            values = warp(
                pixels, shifting(-left, -top) @ to_screen, width, height, extend_edges=True
            )
        else:
            source = np.rint(transform_points(inverse(to_screen), shown)).astype(int)
            (x0, y0), (x1, y1) = np.clip(source, corners[0], corners[1] - [(1, 1), (0, 0)])
            values = resize(pixels[y0 : max(y1, y0 + 1), x0 : max(x1, x0 + 1)], width, height)
        return Sample(values, (left, top), shifting(-left, -top) @ upright_to_screen)

    def shown(self, sample: Sample, tone: Tone) -> Bytes:
        if self._table is None or self._table[0] != tone:
            table = self.image.grey.table(tone.preset, tone.brightness, tone.contrast, tone.invert)
            self._table = tone, eight_bit(table)
        return look_up(self._table[1], sample.stored)
