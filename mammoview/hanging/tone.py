"""The reader's changes to the grey curve."""

from dataclasses import dataclass, replace

from mammoview.arrays import Bytes
from mammoview.exams.grey import GreyScale, eight_bit


@dataclass(frozen=True)
class Tone:
    """See `GreyScale.table`."""

    preset: str = ""
    """A curve's name. An image that has no such curve keeps its first."""
    brightness: float = 0.0
    contrast: float = 1.0
    invert: bool = False

    def dragged(self, brighter: float, harder: float) -> "Tone":
        brightness = min(max(self.brightness + brighter / self.contrast, -1.0), 1.0)
        contrast = min(max(self.contrast * 2**harder, 0.2), 30.0)
        return replace(self, brightness=brightness, contrast=contrast)

    def table(self, grey: GreyScale) -> Bytes:
        return eight_bit(grey.table(self._curve(grey), self.brightness, self.contrast, self.invert))

    def describe(self, grey: GreyScale) -> str:
        changes = {"adjusted": (self.brightness, self.contrast) != (0, 1), "inverted": self.invert}
        name = grey.curves[self._curve(grey)].name
        return ", ".join([name, *(word for word, holds in changes.items() if holds)])

    def _curve(self, grey: GreyScale) -> int:
        return next((n for n, curve in enumerate(grey.curves) if curve.name == self.preset), 0)
