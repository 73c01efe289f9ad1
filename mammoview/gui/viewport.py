"""One image on the screen, with its overlay, marks and corner text."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPoint, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from mammoview.arrays import Doubles
from mammoview.exams.geometry import inverse, scaling, shifting, transform_points
from mammoview.exams.model import Side
from mammoview.gui import painting
from mammoview.gui.canvas import Canvas, Scene
from mammoview.gui.captions import Captions
from mammoview.gui.painting import Figure, Wash
from mammoview.hanging.layout import Framing, Size
from mammoview.hanging.sampling import Pyramid
from mammoview.hanging.steps import Cell
from mammoview.hanging.tone import Tone

_Align = Qt.AlignmentFlag
_MARGIN = 8
_LOCATOR_HEIGHT = 56
_DIVIDER = QColor("#22262d")


@dataclass(frozen=True)
class Loupe:
    size: int = 320
    """In the window's units, so it looks alike on any screen."""
    power: float = 3.0


class Viewport(QWidget):
    """Draws what it is given, one array element to a device pixel."""

    painted = Signal(object)
    """Its cell, whose image is now on the screen."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.cell = Cell("", Side.LEFT, None)
        self.pyramid: Pyramid | None = None
        self.framing = Framing()
        self.tone = Tone()
        self.wash: Wash | None = None
        self.figures: Sequence[Figure] = ()
        self.captions = Captions()
        self.faces_chest_wall = False
        """Its outer edge is where a neighbour has its chest wall."""
        self.loupe: tuple[Loupe, Doubles] | None = None
        """And where it is."""
        self._canvas = Canvas()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMouseTracking(True)

    @property
    def device_size(self) -> Size:
        size = self.size() * self.devicePixelRatioF()
        return size.width(), size.height()

    @property
    def upright_to_screen(self) -> Doubles:
        assert self.pyramid
        return self.framing.upright_to_screen(self.pyramid.image, self.device_size)

    @property
    def file_to_screen(self) -> Doubles:
        assert self.pyramid
        return self.upright_to_screen @ self.pyramid.image.file_to_upright

    def file_point(self, screen_point: Doubles) -> Doubles:
        return transform_points(inverse(self.file_to_screen), screen_point)

    def release(self) -> None:
        """Let go of the pixels."""
        self.pyramid, self._canvas = None, Canvas()

    def paintEvent(self, _: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.scale(*[1 / self.devicePixelRatioF()] * 2)
            self.draw(painter)
        if self.pyramid:
            self.painted.emit(self.cell)

    def draw(self, painter: QPainter) -> None:
        """In device pixels."""
        area = QRect(0, 0, *self.device_size)
        if self.pyramid:
            to_screen = self.upright_to_screen
            scene = Scene.of(self.pyramid, to_screen, self.device_size, self.tone, self.wash)
            painter.drawImage(0, 0, self._canvas.render(scene))
            self._draw_figures(painter, to_screen, area)
        else:
            painter.fillRect(area, Qt.GlobalColor.black)
        outer_edge = 0 if self.cell.side is Side.RIGHT else area.right()
        painter.fillRect(outer_edge, 0, 1, area.height(), _DIVIDER)
        self._draw_captions(painter, area)
        if self.pyramid and self.loupe:
            self._draw_loupe(painter, self.pyramid, *self.loupe)

    def _draw_figures(self, painter: QPainter, to_screen: Doubles, area: QRect) -> None:
        ratio = self.devicePixelRatioF()
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for figure in self.figures:
            path = painting.outline(figure, to_screen, ratio)
            painting.stroke(painter, path, figure.colour, ratio)
            label = self._text(figure.text, figure.colour, _Align.AlignHCenter)
            place = painting.label_place(path.boundingRect(), label, area)
            painter.drawImage(place, label)
        painter.restore()

    def _draw_captions(self, painter: QPainter, area: QRect) -> None:
        """Text keeps to the side away from the chest wall."""
        captions, margin = self.captions, round(_MARGIN * self.devicePixelRatioF())
        is_right = self.cell.side is Side.RIGHT
        outer = _Align.AlignLeft if is_right else _Align.AlignRight

        inset = margin * (5 if self.faces_chest_wall else 1)

        def left_of(width: int) -> int:
            return inset if is_right else area.width() - inset - width

        title_colour = painting.WARNING if self.cell.is_prior else painting.TEXT
        top, bottom = margin, area.height() - margin
        for image in (
            self._text(captions.title, title_colour, outer, scale=1.5),
            self._text(captions.identity, painting.TEXT, outer),
            self._text(captions.ai, painting.TEXT, outer),
        ):
            painter.drawImage(left_of(image.width()), top, image)
            top += image.height()
        for text, colour in (
            (captions.details, painting.TEXT),
            (captions.warning, painting.WARNING),
        ):
            image = self._text(text, colour, outer)
            bottom -= image.height()
            painter.drawImage(left_of(image.width()), bottom, image)
        if captions.centre:
            image = self._text(captions.centre, painting.TEXT, _Align.AlignHCenter)
            painter.drawImage(area.center() - image.rect().center(), image)
        if self.pyramid and captions.details and not self.framing.shows_all:
            width, height = self.pyramid.image.size_mm
            scale = _LOCATOR_HEIGHT * self.devicePixelRatioF() / max(width, height)
            corner = left_of(round(width * scale)), bottom - margin - height * scale
            self._draw_locator(painter, shifting(*corner) @ scaling(scale, scale))

    def _draw_locator(self, painter: QPainter, upright_to_locator: Doubles) -> None:
        """The image's frame, and the part of it that is in view."""
        assert self.pyramid
        whole = np.array([(0, 0), self.pyramid.image.size_mm])
        seen = transform_points(
            inverse(self.upright_to_screen), np.array([(0, 0), self.device_size])
        )
        for corners, colour in ((whole, "#c0303743"), (seen.clip(*whole), "#c0929ba8")):
            shape = painting.rectangle(transform_points(upright_to_locator, corners))
            painter.fillRect(shape, QColor(colour))

    def _draw_loupe(self, painter: QPainter, pyramid: Pyramid, loupe: Loupe, at: Doubles) -> None:
        """It shows the image alone, from the stored pixels."""
        size = round(loupe.size * self.devicePixelRatioF())
        corner = QPoint(*(np.rint(at).astype(int) - size // 2).tolist())
        enlarged = shifting(size / 2, size / 2) @ scaling(loupe.power, loupe.power) @ shifting(*-at)
        frame = QRectF(corner.x(), corner.y(), size, size)
        scene = Scene.of(pyramid, enlarged @ self.upright_to_screen, (size, size), self.tone)
        painter.drawImage(corner, Canvas().render(scene))
        painter.setPen(QColor(painting.TEXT))
        painter.drawRect(frame)
        power = self._text(
            f"\N{MULTIPLICATION SIGN}{loupe.power:.1f}", painting.TEXT, _Align.AlignLeft
        )
        painter.drawImage(frame.topLeft() + QPointF(3, 2), power)

    def _text(self, text: str, colour: str, align: Qt.AlignmentFlag, scale: float = 1) -> QImage:
        ratio = self.devicePixelRatioF()
        size_px = round(self.fontInfo().pixelSize() * scale * ratio)
        width = max(
            1, self.device_size[0] - round((6 if self.faces_chest_wall else 2) * _MARGIN * ratio)
        )
        return painting.text_image(text, colour, size_px, width, align, bold=scale > 1)
