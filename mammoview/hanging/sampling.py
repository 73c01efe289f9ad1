"""An image's pixels for a viewport."""

from dataclasses import dataclass

import numpy as np

from mammoview.arrays import Doubles, Words
from mammoview.exams.geometry import halved, scaling, shifting, transform_points, warp
from mammoview.exams.pixels import UprightImage
from mammoview.hanging.layout import Size

_SMALLEST_LEVEL_PX = 16
# Down to this scale, interpolation gives every stored pixel nearly the same weight.
_PLAIN_SCALE = 0.8


@dataclass(frozen=True, eq=False)
class Sample:
    """The part of an image that is in view, with one value for each device pixel."""

    stored: Words
    corner: tuple[int, int]
    """On the screen."""


class Pyramid:
    """An image with copies of half, a quarter, ... its size, so that a frame's cost is bounded."""

    def __init__(self, image: UprightImage) -> None:
        """Slow; build it on a worker thread."""
        self.image = image
        self._levels = [image.stored]
        while min(self._levels[-1].shape) >= 2 * _SMALLEST_LEVEL_PX:
            self._levels.append(halved(self._levels[-1]))

    @property
    def bytes(self) -> int:
        return sum(level.nbytes for level in self._levels)

    def sample(self, upright_to_screen: Doubles, size: Size) -> Sample | None:
        """None where the image is out of view. Zooming out averages pixels and skips none."""
        to_screen = upright_to_screen @ self.image.pixels_to_upright
        corners = transform_points(to_screen, np.array([(0, 0), self.image.stored.shape[::-1]]))
        shown = np.clip(np.rint(corners), 0, size).astype(int)
        (left, top), (width, height) = shown[0].tolist(), (shown[1] - shown[0]).tolist()
        if not (width and height):
            return None
        finer, coarser = sorted(np.diag(to_screen)[:2])
        level = int(np.clip(-np.log2(coarser) + 1e-9, 0, len(self._levels) - 1))
        to_sample = shifting(-left, -top) @ to_screen @ scaling(2**level, 2**level)
        # Interpolating on a finer grid and halving is much quicker than OpenCV's averaging.
        halvings = int(np.clip(np.ceil(np.log2(_PLAIN_SCALE / (finer * 2**level))), 0, 2))
        over = 2**halvings
        values = warp(
            self._levels[level],
            scaling(over, over) @ to_sample,
            over * width,
            over * height,
            extend_edges=True,
        )
        for _ in range(halvings):
            values = halved(values)
        return Sample(values, (left, top))
