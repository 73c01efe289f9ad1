"""Grey curves: from stored values to brightness, where 0 is black and 1 is white."""

from dataclasses import dataclass, field, replace
from typing import Literal

import cv2
import numpy as np

from mammoview.arrays import Array, Doubles, Words

WindowFunction = Literal["LINEAR", "LINEAR_EXACT", "SIGMOID"]


@dataclass(frozen=True, eq=False)
class Curve:
    """A window or a VOI table over rescaled values."""

    name: str
    centre: float
    width: float
    function: WindowFunction = "LINEAR_EXACT"
    table: Doubles | None = field(default=None, repr=False)
    """Outputs from 0 to 1, spread evenly over the window."""

    def __call__(self, values: Doubles) -> Doubles:
        position = (values - self.centre) / self.width
        if self.table is not None:  # PS3.3 C.11.2.1.1
            return np.interp(position, np.linspace(-0.5, 0.5, len(self.table)), self.table)
        if self.function == "SIGMOID":  # PS3.3 C.11.2.1.3.1, in a form that cannot overflow
            return 0.5 + 0.5 * np.tanh(2 * position)
        if self.function == "LINEAR":  # PS3.3 C.11.2.1.2.1
            position = (values - (self.centre - 0.5)) / max(self.width - 1, 1e-6)
        return np.clip(position + 0.5, 0, 1)  # PS3.3 C.11.2.1.3.2


@dataclass(frozen=True, eq=False)
class GreyScale:
    """All that turns one image's stored values into brightness."""

    curves: tuple[Curve, ...]
    """The first is the default."""
    slope: float = 1.0
    intercept: float = 0.0
    negative: bool = False
    """Low values are white (MONOCHROME1)."""
    padding: tuple[int, int] | None = None
    """The first and last stored value that mean air."""
    highest: int = 2**16 - 1
    """Of the image's stored values. A table is quicker to make if it can stop there."""

    def table(
        self, preset: int = 0, brightness: float = 0.0, contrast: float = 1.0, invert: bool = False
    ) -> Doubles:
        """The brightness of every stored value.

        `brightness` slides the curve by that share of its width and `contrast` narrows it, so the
        curve keeps its shape.
        """
        curve = self.curves[preset % len(self.curves)]
        slide = brightness * curve.width * (1 if self.negative else -1)
        curve = replace(curve, centre=curve.centre + slide, width=curve.width / contrast)
        shown = curve(np.arange(self.highest + 1, dtype=np.float64) * self.slope + self.intercept)
        if self.negative != invert:
            shown = 1 - shown
        if self.padding:
            shown[self.padding[0] : self.padding[1] + 1] = 0
        return shown


def look_up(table: Array, stored: Words) -> Array:
    """Pass stored values through a table from `GreyScale.table`."""
    whole = np.zeros(2**16, table.dtype)
    whole[: len(table)] = table
    return cv2.LUT(stored, whole)


def eight_bit(table: Doubles) -> Array:
    return np.rint(table * 255).astype(np.uint8)


def full_range(low: float, high: float) -> Curve:
    """The curve for an image that brings none and holds values from `low` to `high`.

    Exports hold 8, 12 or 16 bits whatever their container says, so the bits in use set white.
    """
    if low >= 0 and high > 1:
        low, high = 0, 2 ** max(8, int(high).bit_length()) - 1
    return Curve("Full range", (low + high) / 2, high - low)
