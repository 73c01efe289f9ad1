"""The images on screen as one picture."""

from dataclasses import replace

from PySide6.QtCore import QBuffer, QPoint, QSize, Qt
from PySide6.QtGui import QImage, QPainter

from mammoview.gui import captions
from mammoview.gui.light_box import LightBox
from mammoview.gui.pane import Pane
from mammoview.gui.state import Display
from mammoview.gui.viewport import Viewport
from mammoview.hanging.sampling import Pyramid


def layout_png(light_box: LightBox, display: Display, with_identity: bool) -> bytes:
    """Two monitors' halves stand side by side."""
    pyramids = {viewport: viewport.pyramid for viewport in light_box.viewports}
    try:
        for viewport in pyramids:
            _set_identity(viewport, display, with_identity)
        picture = _joined([pane for pane in light_box.panes if pane.viewports])
    finally:
        for viewport, pyramid in pyramids.items():
            viewport.pyramid = pyramid
        light_box.redraw()
    buffer = QBuffer()
    picture.save(buffer, "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())


def _set_identity(viewport: Viewport, display: Display, is_shown: bool) -> None:
    cell, shown = viewport.cell, viewport.captions
    exam = display.exam_of(cell)
    if is_shown:
        viewport.captions = replace(shown, identity=captions.identity_of(exam))
        return
    viewport.captions = replace(
        shown,
        title=shown.title.replace(exam.date, "").strip(),
        identity="",
        centre="Not shown" if cell.image and shown.centre else shown.centre,  # it names the file
    )
    if viewport.pyramid:
        viewport.pyramid = Pyramid(viewport.pyramid.image.without_labels())


def _joined(panes: list[Pane]) -> QImage:
    """Not by `grab`, which delivers waiting events: a resize would bring the identity back."""
    sizes = [pane.size() * pane.devicePixelRatioF() for pane in panes]
    size = QSize(sum(each.width() for each in sizes), max(each.height() for each in sizes))
    picture, left = QImage(size, QImage.Format.Format_RGB32), 0
    picture.fill(Qt.GlobalColor.black)
    with QPainter(picture) as painter:
        for pane, pane_size in zip(panes, sizes, strict=True):
            for viewport in pane.viewports:
                painter.resetTransform()
                painter.translate(viewport.pos() * pane.devicePixelRatioF() + QPoint(left, 0))
                painter.setClipRect(0, 0, *viewport.device_size)
                viewport.draw(painter)
            left += pane_size.width()
    return picture
