"""An exam on one PDF page. Safe on any thread."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PySide6.QtCore import QBuffer, QMarginsF, QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QImage, QPageLayout, QPageSize, QPainter, QPdfWriter, QTextDocument

import mammoview
from mammoview.exams.geometry import scaling
from mammoview.exams.model import Exam, Image, Side, Slot
from mammoview.exams.pixels import UprightImage
from mammoview.export.overlays import overlaid_picture, plain_picture
from mammoview.export.pages import render_page
from mammoview.files import write_bytes
from mammoview.gui import captions, layers, painting
from mammoview.hanging.map_styles import MapStyle
from mammoview.scoring.result import Result
from mammoview.scoring.wording import out_of_100
from mammoview.store.records import BIRADS, DENSITIES, Decision

_DOTS_AN_INCH = 300
_IMAGES_SHARE = 0.72
_TEXT_PX = 34
_LINE_SCALE = 2.5


@dataclass(frozen=True, eq=False)
class Sheet:
    exam: Exam
    images: Mapping[Image, UprightImage]
    result: Result | None
    style: MapStyle
    about_ai: str
    decision: Decision
    reader: str
    is_saved: bool
    with_identity: bool = False


def write_sheet(sheet: Sheet, path: Path) -> None:
    buffer = QBuffer()  # Qt would not say why a file cannot be written
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(QMarginsF(12, 12, 12, 12), QPageLayout.Unit.Millimeter)
    writer.setResolution(_DOTS_AN_INCH)
    writer.setCreator(f"MammoView {mammoview.__version__}")
    with QPainter(writer) as painter:
        painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        width, split = writer.width(), _IMAGES_SHARE * writer.height()
        _draw_images(painter, sheet, QRectF(0, 0, width, split))
        painter.translate(0, split + _TEXT_PX)
        _draw_text(painter, sheet, width, writer.height() - split - _TEXT_PX)
    write_bytes(path, bytes(buffer.data().data()))


def _draw_images(painter: QPainter, sheet: Sheet, area: QRectF) -> None:
    """Two by two, at one scale, with the chest walls meeting."""
    painter.fillRect(area, Qt.GlobalColor.black)
    width, height = area.width() / 2, area.height() / 2
    sizes = np.array([image.size_mm for image in sheet.images.values()])
    per_mm = float((np.array([width, height]) / sizes.max(0)).min())
    font = QFont()
    font.setPixelSize(_TEXT_PX)
    painter.setFont(font)
    for position, slot in enumerate(Slot):
        cell = QRectF(position % 2 * width, position // 2 * height, width, height)
        is_right, title = slot.side is Side.RIGHT, f"No {slot} view"
        if source := sheet.exam.slots.get(slot):
            image = sheet.images[source]
            label = source.label + ", set by user" * bool(source.assigned)
            title = f"{label}\n{captions.warnings_of(sheet.exam, image)}"
            painter.save()
            painter.setClipRect(cell)
            painter.translate(
                cell.right() - per_mm * image.size_mm[0] if is_right else cell.left(),
                cell.center().y() - per_mm * image.size_mm[1] / 2,
            )
            _draw_image(painter, sheet, slot, image, per_mm)
            painter.restore()
        outer = Qt.AlignmentFlag.AlignLeft if is_right else Qt.AlignmentFlag.AlignRight
        painter.setPen(painting.TEXT)
        painter.drawText(cell.adjusted(20, 20, -20, -20), outer | Qt.TextFlag.TextWordWrap, title)


def _draw_image(
    painter: QPainter, sheet: Sheet, slot: Slot, image: UprightImage, per_mm: float
) -> None:
    # In the pixels themselves: whatever is merely covered can be taken out of a PDF.
    image = image if sheet.with_identity else image.without_labels()
    pixels = (
        overlaid_picture(image, per_mm, slot, sheet.result, sheet.style)
        if sheet.result
        else plain_picture(image, per_mm)
    )
    rows, columns, _ = pixels.shape
    picture = QImage(pixels.data, columns, rows, pixels.strides[0], QImage.Format.Format_RGB888)
    painter.drawImage(0, 0, picture.copy())
    for number, mark in enumerate(sheet.decision.marks, start=1):
        if mark.image == image.source.key:
            figure = layers.mark_figure(mark, number, False, image)
            path = painting.outline(figure, scaling(per_mm, per_mm), _LINE_SCALE)
            painting.stroke(painter, path, figure.colour, _LINE_SCALE)
            painter.setPen(figure.colour)
            painter.drawText(path.boundingRect().bottomLeft() + QPointF(0, _TEXT_PX), figure.text)


def _draw_text(painter: QPainter, sheet: Sheet, width: float, height: float) -> None:
    """A long comment makes the text smaller; nothing is cut off."""
    document = QTextDocument()
    document.setDefaultFont(painter.font())
    document.setHtml(
        render_page(
            "exam_sheet.html",
            sheet=sheet,
            identity=captions.identity_of(sheet.exam).splitlines() if sheet.with_identity else (),
            is_decided=sheet.decision != Decision(),
            birads=BIRADS,
            densities=DENSITIES,
            out_of_100=out_of_100,
            version=mammoview.__version__,
        )
    )
    scale = 1.0
    document.setTextWidth(width)
    while scale * document.size().height() > height:
        scale *= 0.9
        document.setTextWidth(width / scale)
    painter.scale(scale, scale)
    document.drawContents(painter)
