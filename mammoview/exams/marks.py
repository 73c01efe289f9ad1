"""What a reader draws on an image."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from mammoview.arrays import Doubles
from mammoview.exams.geometry import transform_points
from mammoview.exams.model import Side, SpacingSource
from mammoview.exams.pixels import UprightImage

KINDS = ("mass", "calcifications", "distortion", "asymmetry", "other")
Point = tuple[float, float]


class Shape(StrEnum):
    POINT = "point"
    BOX = "box"
    ELLIPSE = "ellipse"
    RULER = "ruler"


@dataclass(frozen=True)
class Mark:
    """A finding, or a measurement."""

    image: str
    """Its `Image.key`."""
    label: str
    side: Side | None
    shape: Shape
    start: Point
    end: Point
    """Opposite corners or a ruler's ends, as (x, y) in the file's pixels."""
    kind: str | None = None
    score: int | None = None

    @property
    def is_finding(self) -> bool:
        return self.shape is not Shape.RULER

    @property
    def points(self) -> Doubles:
        return np.array([self.start, self.end], dtype=np.float64)

    @property
    def centre(self) -> Doubles:
        return np.asarray(self.points.mean(0), dtype=np.float64)


def measured(mark: Mark, image: UprightImage) -> str:
    """The distance between the mark's points. An assumed spacing gives no millimetres."""
    if image.spacing.source is SpacingSource.ASSUMED:
        return f"{np.linalg.norm(np.diff(mark.points, axis=0)):.0f} px"
    ends = transform_points(image.file_to_upright, mark.points)
    return f"{np.linalg.norm(np.diff(ends, axis=0)):.1f} mm, {image.spacing.source}"
