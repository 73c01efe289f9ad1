"""A viewport's image under its map, redrawn only as far as a change needs."""

from dataclasses import dataclass, field, replace

import numpy as np
from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QImage, QPainter, QRegion

from mammoview.arrays import Doubles
from mammoview.exams.geometry import scaling, shifting, transform_points
from mammoview.exams.grey import look_up
from mammoview.gui.painting import Wash, grey_image, rectangle
from mammoview.hanging.layout import Size
from mammoview.hanging.sampling import Pyramid, Sample
from mammoview.hanging.tone import Tone


@dataclass(frozen=True)
class Scene:
    pyramid: Pyramid
    size: Size
    pixels_per_mm: float
    tone: Tone
    wash: Wash | None
    corner: tuple[int, int] = field(compare=False)
    """Of the image on the screen. Scenes that differ only in this are equal."""

    @classmethod
    def of(
        cls, pyramid: Pyramid, to_screen: Doubles, size: Size, tone: Tone, wash: Wash | None = None
    ) -> "Scene":
        x, y = np.rint(to_screen[:2, 2]).astype(int).tolist()
        return cls(pyramid, size, float(to_screen[0, 0]), tone, wash, (x, y))

    @property
    def to_screen(self) -> Doubles:
        return shifting(*self.corner) @ scaling(self.pixels_per_mm, self.pixels_per_mm)


class Canvas:
    """A new grey curve reuses the sampled values, and a pan all but the strips that come in."""

    def __init__(self) -> None:
        self._scene: Scene | None = None
        self._image = QImage()
        self._sampled: tuple[object, Sample | None] = None, None

    def render(self, scene: Scene) -> QImage:
        before, old = self._scene, self._image
        if before == scene and before.corner == scene.corner:
            return old
        self._scene, self._image = scene, QImage(*scene.size, QImage.Format.Format_RGB32)
        missing = QRegion(self._image.rect())
        with QPainter(self._image) as painter:
            if before == scene:
                moved = QPoint(*scene.corner) - QPoint(*before.corner)
                painter.drawImage(moved, old)
                missing -= QRegion(old.rect().translated(moved))
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            for area in missing:  # type: ignore[attr-defined]
                self._draw(painter, scene, area)
        return self._image

    def _draw(self, painter: QPainter, scene: Scene, area: QRect) -> None:
        painter.setClipRect(area)
        painter.fillRect(area, Qt.GlobalColor.black)
        placed = replace(scene, tone=Tone(), wash=None), scene.corner, area
        if self._sampled[0] != placed:
            to_area = shifting(-area.x(), -area.y()) @ scene.to_screen
            self._sampled = placed, scene.pyramid.sample(to_area, (area.width(), area.height()))
        if sample := self._sampled[1]:
            pixels = look_up(scene.tone.table(scene.pyramid.image.grey), sample.stored)
            painter.drawImage(area.topLeft() + QPoint(*sample.corner), grey_image(pixels))
        if scene.wash:
            target = rectangle(transform_points(scene.to_screen, scene.wash.corners))
            painter.drawImage(target, scene.wash.image)
