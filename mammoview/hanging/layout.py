"""Where images lie in their viewports.

Screen space is a viewport's device pixels, with the axes and origin of `exams.geometry`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from mammoview.arrays import Doubles
from mammoview.exams.geometry import scaling, shifting
from mammoview.exams.model import Side
from mammoview.exams.pixels import UprightImage

MAX_ZOOM = 40.0
Size = tuple[int, int]


@dataclass(frozen=True)
class Tone:
    """The reader's changes to the grey curve; see `GreyScale.table`."""

    preset: int = 0
    brightness: float = 0.0
    contrast: float = 1.0
    invert: bool = False

    def dragged(self, brighter: float, harder: float) -> "Tone":
        brightness = min(max(self.brightness + brighter / self.contrast, -1.0), 1.0)
        contrast = min(max(self.contrast * 2**harder, 0.2), 30.0)
        return replace(self, brightness=brightness, contrast=contrast)


@dataclass(frozen=True)
class Framing:
    """One physical scale and one pan for all of a layout's images, mirrored between the sides."""

    extent_mm: tuple[float, float] = (1.0, 1.0)
    """The greatest width and height among the images."""
    zoom: float = 1.0
    hidden_mm: float = 0.0
    """How much of the chest wall side is out of view."""
    lowered_mm: float = 0.0
    """How far below the images' middle the viewport's middle is."""

    @classmethod
    def fitting(cls, images: Sequence[UprightImage]) -> "Framing":
        sizes = [image.size_mm for image in images] or [cls.extent_mm]
        return cls((max(width for width, _ in sizes), max(height for _, height in sizes)))

    def pixels_per_mm(self, size: Size) -> float:
        return self.zoom * min(size[0] / self.extent_mm[0], size[1] / self.extent_mm[1])

    def upright_to_screen(self, image: UprightImage, size: Size) -> Doubles:
        """Chest walls lie on the edge that a right and a left viewport share."""
        scale, (width, height) = self.pixels_per_mm(size), image.size_mm
        if image.source.laterality is Side.RIGHT:
            x = size[0] - (width - self.hidden_mm) * scale
        else:
            x = -self.hidden_mm * scale
        y = size[1] / 2 - (height / 2 + self.lowered_mm) * scale
        return shifting(x, y) @ scaling(scale, scale)

    def panned(self, x: float, y: float, side: Side, size: Size) -> "Framing":
        """After an image of `side` is dragged by (x, y) on the screen."""
        scale = self.pixels_per_mm(size)
        outwards = x if side is Side.LEFT else -x
        return self._within_images(
            self.hidden_mm - outwards / scale, self.lowered_mm - y / scale, size
        )

    def zoomed(self, factor: float, x: float, y: float, side: Side, size: Size) -> "Framing":
        """Keep the place under the screen point (x, y) where it is."""
        zoomed = replace(self, zoom=min(max(self.zoom * factor, 1.0), MAX_ZOOM))
        shrink = 1 / self.pixels_per_mm(size) - 1 / zoomed.pixels_per_mm(size)
        from_wall = x if side is Side.LEFT else size[0] - x
        return zoomed._within_images(
            self.hidden_mm + from_wall * shrink, self.lowered_mm + (y - size[1] / 2) * shrink, size
        )

    def _within_images(self, hidden_mm: float, lowered_mm: float, size: Size) -> "Framing":
        scale = self.pixels_per_mm(size)
        spare_x, spare_y = (
            max(0.0, mm - px / scale) for mm, px in zip(self.extent_mm, size, strict=True)
        )
        return replace(
            self,
            hidden_mm=min(max(hidden_mm, 0.0), spare_x),
            lowered_mm=min(max(lowered_mm, -spare_y / 2), spare_y / 2),
        )
