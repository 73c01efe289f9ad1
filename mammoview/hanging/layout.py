"""Where images lie in their viewports.

Screen space is a viewport's device pixels, with the axes and origin of `exams.geometry`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum

from mammoview.arrays import Doubles
from mammoview.exams.geometry import scaling, shifting
from mammoview.exams.model import Side
from mammoview.exams.pixels import UprightImage

MAX_MAGNIFICATION = 8.0
"""Device pixels for one stored pixel."""
Size = tuple[int, int]


class Scale(Enum):
    """The values are shown on the image."""

    FIT = "Same size"
    ZOOMED = "Same size, zoomed"
    TRUE = "True size"
    ACTUAL = "Actual pixels"


@dataclass(frozen=True)
class Framing:
    """One physical scale and one pan for all of a layout's images, mirrored between the sides."""

    size: Size = (1, 1)
    """Of the smallest viewport."""
    extent_mm: tuple[float, float] = (1.0, 1.0)
    """The greatest width and height among the images."""
    finest_mm: float = 1.0
    """Their smallest pixel spacing."""
    scale: Scale = Scale.FIT
    chosen_per_mm: float = 0.0
    hidden_mm: float = 0.0
    """How much of the chest wall side is out of view."""
    lowered_mm: float = 0.0
    """How far below the images' middle the viewport's middle is."""

    def around(self, images: Sequence[UprightImage], size: Size) -> "Framing":
        """The same view, for these images in viewports of this size."""
        sizes = [image.size_mm for image in images] or [self.extent_mm]
        extent = max(width for width, _ in sizes), max(height for _, height in sizes)
        finest = min(map(_finest_mm, images), default=self.finest_mm)
        framing = replace(self, size=size, extent_mm=extent, finest_mm=finest)
        return framing.moved_to(self.hidden_mm, self.lowered_mm)

    @property
    def pixels_per_mm(self) -> float:
        if self.scale is Scale.ACTUAL:
            return 1 / self.finest_mm
        return self._fitting if self.scale is Scale.FIT else self.chosen_per_mm

    @property
    def shows_all(self) -> bool:
        return self.pixels_per_mm <= self._fitting

    def upright_to_screen(self, image: UprightImage, size: Size) -> Doubles:
        """Chest walls lie on the edge that a right and a left viewport share."""
        scale = 1 / _finest_mm(image) if self.scale is Scale.ACTUAL else self.pixels_per_mm
        width, height = image.size_mm
        if image.source.laterality is Side.RIGHT:
            x = size[0] - (width - self.hidden_mm) * scale
        else:
            x = -self.hidden_mm * scale
        y = size[1] / 2 - (height / 2 + self.lowered_mm) * scale
        # On whole pixels, so that panning moves the picture without changing it.
        return shifting(round(x), round(y)) @ scaling(scale, scale)

    def panned(self, x: float, y: float, side: Side) -> "Framing":
        """After an image of `side` is dragged by (x, y) on the screen."""
        outwards = x if side is Side.LEFT else -x
        scale = self.pixels_per_mm
        return self.moved_to(self.hidden_mm - outwards / scale, self.lowered_mm - y / scale)

    def zoomed(self, factor: float, from_wall: float, below_middle: float) -> "Framing":
        """The place at those distances on the screen stays where it is."""
        most = max(MAX_MAGNIFICATION / self.finest_mm, self._fitting)
        wanted = min(self.pixels_per_mm * factor, most)
        if wanted > self._fitting or (factor > 1 and wanted < self._fitting):
            return self.rescaled(Scale.ZOOMED, from_wall, below_middle, wanted)
        return self if self.pixels_per_mm < self._fitting else self.rescaled(Scale.FIT)

    def rescaled(
        self, scale: Scale, from_wall: float = 0, below_middle: float = 0, per_mm: float = 0
    ) -> "Framing":
        """`per_mm` is for the scales that do not follow from the images."""
        rescaled = replace(self, scale=scale, chosen_per_mm=per_mm)
        shrink = 1 / self.pixels_per_mm - 1 / rescaled.pixels_per_mm
        return rescaled.moved_to(
            self.hidden_mm + from_wall * shrink, self.lowered_mm + below_middle * shrink
        )

    def moved_to(self, hidden_mm: float, lowered_mm: float) -> "Framing":
        """As far as the images reach."""
        spare_x, spare_y = (
            max(0.0, mm - px / self.pixels_per_mm)
            for mm, px in zip(self.extent_mm, self.size, strict=True)
        )
        return replace(
            self,
            hidden_mm=min(max(hidden_mm, 0.0), spare_x),
            lowered_mm=min(max(lowered_mm, -spare_y / 2), spare_y / 2),
        )

    @property
    def _fitting(self) -> float:
        return min(self.size[0] / self.extent_mm[0], self.size[1] / self.extent_mm[1])


def _finest_mm(image: UprightImage) -> float:
    return min(image.spacing.row_mm, image.spacing.column_mm)
