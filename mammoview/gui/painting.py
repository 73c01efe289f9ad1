"""The pieces that a viewport draws. Coordinates are device pixels."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from PySide6.QtCore import QPoint, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QImage, QPainter, QPainterPath, QPen

from mammoview.arrays import Bytes, Doubles
from mammoview.exams.geometry import transform_points
from mammoview.exams.marks import Shape
from mammoview.hanging.overlay import FINDING_COLOUR

TEXT, WARNING, READER, SELECTED = "#b8c0cc", "#f0b452", "#7fe0a0", "#ffe680"
AI = QColor(*FINDING_COLOUR).name()
_POINT_RADIUS = 9
_TICK = 5
_BEHIND_TEXT = "#a0000000"  # keeps text legible on bright tissue


@dataclass(frozen=True, eq=False)
class Figure:
    """An AI finding's outline, or a reader's mark."""

    shape: Shape | None
    """None for a polygon."""
    points: Doubles
    """In upright millimetres."""
    text: str
    colour: str


@dataclass(frozen=True, eq=False)
class Wash:
    """The part of a map that is not clear."""

    image: QImage
    corners: Doubles
    """In upright millimetres."""


def grey_image(pixels: Bytes) -> QImage:
    """It shares the array's memory and keeps it alive."""
    rows, columns = pixels.shape
    return QImage(pixels.data, columns, rows, pixels.strides[0], QImage.Format.Format_Grayscale8)


def wash(levels: Bytes, colours: Bytes, opacity: float, cells_to_upright: Doubles) -> Wash | None:
    """None where the map is clear everywhere."""
    visible = cv2.dilate(colours[:, 3][levels], np.ones((3, 3), np.uint8))
    x, y, width, height = cv2.boundingRect(visible)
    if not width:
        return None
    table = (colours * (1, 1, 1, opacity)).astype(np.uint8)
    pixels = table[levels[y : y + height, x : x + width]]
    image = QImage(pixels.data, width, height, QImage.Format.Format_RGBA8888)
    corners = transform_points(cells_to_upright, np.array([(x, y), (x + width, y + height)]))
    return Wash(image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied), corners)


def rectangle(corners: Doubles) -> QRectF:
    return QRectF(QPointF(*corners[0]), QPointF(*corners[1])).normalized()


def outline(figure: Figure, to_screen: Doubles, ratio: float) -> QPainterPath:
    points = transform_points(to_screen, figure.points)
    ends = [QPointF(x, y) for x, y in points.tolist()]
    path = QPainterPath()
    if figure.shape is None:
        path.addPolygon(ends)
        path.closeSubpath()
    elif figure.shape is Shape.POINT:  # a ring, which leaves the place itself uncovered
        path.addEllipse(ends[0], _POINT_RADIUS * ratio, _POINT_RADIUS * ratio)
    elif figure.shape is Shape.BOX:
        path.addRect(rectangle(points))
    elif figure.shape is Shape.ELLIPSE:
        path.addEllipse(rectangle(points))
    else:
        along = points[1] - points[0]
        x, y = along * _TICK * ratio / max(np.linalg.norm(along), 1e-9)
        path.addPolygon(ends)
        for end in ends:
            path.addPolygon([end - QPointF(-y, x), end + QPointF(-y, x)])
    return path


def stroke(painter: QPainter, path: QPainterPath, colour: str, ratio: float) -> None:
    for pen in (QPen(Qt.GlobalColor.black, 3 * ratio), QPen(QColor(colour), 1.3 * ratio)):
        painter.strokePath(path, pen)


def label_place(around: QRectF, label: QImage, area: QRect) -> QPoint:
    """Above the figure, moved where the viewport's edge would cut the text."""
    left, top = round(around.center().x() - label.width() / 2), round(around.top()) - label.height()
    if around.adjusted(-1, -1, 1, 1).intersects(area):
        left, top = max(0, min(left, area.width() - label.width())), max(0, top)
    return QPoint(left, top)


@lru_cache(256)
def text_image(
    text: str, colour: str, size_px: int, width: int, align: Qt.AlignmentFlag, bold: bool = False
) -> QImage:
    """Laying out text takes longer than drawing the mammogram, so each is done once."""
    font = QFont()
    font.setPixelSize(size_px)
    font.setBold(bold)
    flags = int(align) | int(Qt.TextFlag.TextWordWrap)
    size = QFontMetrics(font).boundingRect(QRect(0, 0, width, 4000), flags, text).size()
    area = QRect(1, 1, min(size.width(), width), size.height() if text else 0)
    image = QImage(area.width() + 2, area.height() + 2, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(QColor(_BEHIND_TEXT) if text else Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        painter.setFont(font)
        painter.setPen(QColor(colour))
        painter.drawText(area, flags, text)
    return image
