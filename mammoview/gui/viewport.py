"""One slot on the screen: its pixels, its overlay and its corner text."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen, QPolygonF, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QGraphicsView

from mammoview.arrays import Bytes, Doubles
from mammoview.exams.model import Side, Slot

_TEXT = QColor("#b8c0cc")
_WARNING = QColor("#f0b452")
_FINDING = QColor("#7fd8ff")
_MARGIN = 8


@dataclass(frozen=True)
class Captions:
    title: str = ""
    details: str = ""
    warning: str = ""
    ai: str = ""
    centre: str = ""


class Viewport(pg.GraphicsView):  # type: ignore[misc]
    """Draws what it is given, one array element to a device pixel. Signals are in device pixels."""

    resized = Signal()
    panned = Signal(float, float)
    windowed = Signal(float, float)
    pointed = Signal(float, float)
    zoomed = Signal(float, float, float)

    def __init__(self, slot: Slot) -> None:
        super().__init__(background="black")
        self.slot = slot
        self.captions = Captions()
        self.picture = pg.ImageItem(axisOrder="row-major")
        self.overlay = pg.ImageItem(axisOrder="row-major")
        self.outlines: list[tuple[QPolygonF, str]] = []
        self._last_point = QPointF()
        self.addItem(self.picture)
        self.addItem(self.overlay)
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.FullViewportUpdate)
        self.setAccessibleName(slot)
        self.setMinimumSize(100, 100)

    @property
    def device_size(self) -> tuple[int, int]:
        size = self.viewport().size() * self.devicePixelRatioF()
        return size.width(), size.height()

    def show_picture(self, pixels: Bytes | None, corner: tuple[int, int] = (0, 0)) -> None:
        self.picture.setVisible(pixels is not None)
        if pixels is not None:
            self.picture.setImage(pixels, autoLevels=False)
        for item in (self.picture, self.overlay):
            item.setScale(1 / self.devicePixelRatioF())
            item.setPos(QPointF(*corner) / self.devicePixelRatioF())

    def show_overlay(self, levels: Bytes | None, colours: Bytes, opacity: float) -> None:
        self.overlay.setVisible(levels is not None)
        if levels is not None:
            self.overlay.setImage(levels, autoLevels=False, lut=colours, opacity=opacity)

    def show_outlines(self, outlines: Sequence[tuple[Doubles, str]]) -> None:
        """Each finding's points and its text."""
        ratio = self.devicePixelRatioF()
        self.outlines = [
            (QPolygonF([QPointF(x, y) for x, y in points / ratio]), text)
            for points, text in outlines
        ]

    def label_area(self, outline: QPolygonF, text: str) -> QRect:
        """Above the outline, moved sideways where the viewport's edge would cut the text."""
        box, metrics = outline.boundingRect().toRect(), self.fontMetrics()
        width, height = metrics.horizontalAdvance(text) + 6, metrics.height()
        left = box.center().x() - width // 2
        if box.intersects(self.viewport().rect()):
            left = max(0, min(left, self.viewport().width() - width))
        return QRect(left, box.top() - height - 1, width, height)

    def show_captions(self, captions: Captions) -> None:
        self.captions = captions
        self.viewport().update()

    def drawForeground(self, painter: QPainter, _: QRectF | QRect) -> None:
        """Text keeps to the side away from the chest wall."""
        align = Qt.AlignmentFlag
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for polygon, text in self.outlines:
            for pen in (QPen(Qt.GlobalColor.black, 3), QPen(_FINDING, 1.3)):
                painter.setPen(pen)
                painter.drawPolygon(polygon)
            above = self.label_area(polygon, text)
            self._write(painter, above, align.AlignHCenter | align.AlignTop, text, _FINDING)
        outer = align.AlignLeft if self.slot.side is Side.RIGHT else align.AlignRight
        area = self.viewport().rect().adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN)
        self._write(painter, area, align.AlignCenter, self.captions.centre, _TEXT)
        below = self._write(painter, area, outer | align.AlignBottom, self.captions.details, _TEXT)
        area.setBottom(below.top() - 2)
        self._write(painter, area, outer | align.AlignBottom, self.captions.warning, _WARNING)
        painter.save()
        font = painter.font()
        font.setPointSizeF(font.pointSizeF() * 1.6)
        font.setBold(True)
        painter.setFont(font)
        title = self._write(painter, area, outer | align.AlignTop, self.captions.title, _TEXT)
        painter.restore()
        area.setTop(title.bottom())
        self._write(painter, area, outer | align.AlignTop, self.captions.ai, _TEXT)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.resized.emit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._last_point = event.position()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        moved = (event.position() - self._last_point) * self.devicePixelRatioF()
        self._last_point = event.position()
        if event.buttons() & Qt.MouseButton.RightButton:
            self.windowed.emit(moved.x(), moved.y())
        elif event.buttons():
            self.panned.emit(moved.x(), moved.y())
        else:
            point = event.position() * self.devicePixelRatioF()
            self.pointed.emit(point.x(), point.y())

    def wheelEvent(self, event: QWheelEvent) -> None:
        point = event.position() * self.devicePixelRatioF()
        self.zoomed.emit(1.25 ** (event.angleDelta().y() / 120), point.x(), point.y())

    @staticmethod
    def _write(
        painter: QPainter, area: QRect, alignment: Qt.AlignmentFlag, text: str, colour: QColor
    ) -> QRect:
        flags = int(alignment) | int(Qt.TextFlag.TextWordWrap)
        painter.setPen(Qt.GlobalColor.black)  # a shadow keeps text legible on bright tissue
        for offset in (-1, 1):
            painter.drawText(area.translated(offset, offset), flags, text)
        painter.setPen(colour)
        painter.drawText(area, flags, text)
        return painter.boundingRect(area, flags, text)
