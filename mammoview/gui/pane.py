"""A grid of equal viewports."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QCloseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from mammoview.exams.model import Side
from mammoview.gui.viewport import Viewport
from mammoview.hanging.steps import Cell

_ROW_GAP = 2


class Pane(QWidget):
    resized = Signal()
    closed = Signal()
    added = Signal(Viewport)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.viewports: list[Viewport] = []
        self._made: list[Viewport] = []
        self._columns = 1
        self.setMinimumSize(200, 200)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Images")

    def hang(self, rows: Sequence[Sequence[Cell]]) -> None:
        cells = [cell for row in rows for cell in row]
        while len(self._made) < len(cells):
            self._made.append(Viewport(self))
            self.added.emit(self._made[-1])
        self.viewports, self._columns = self._made[: len(cells)], max(map(len, rows), default=1)
        for viewport, cell in zip(self.viewports, cells, strict=True):
            viewport.cell = cell
            viewport.setAccessibleName(cell.name)
        outer = [
            row[n + 1 : n + 2] if e.side is Side.LEFT else row[:n][-1:]
            for row in rows
            for n, e in enumerate(row)
        ]
        for viewport, neighbours in zip(self.viewports, outer, strict=True):
            viewport.faces_chest_wall = any(each.side is viewport.cell.side for each in neighbours)
        self._arrange()
        for viewport in self._made:
            viewport.release()
            viewport.setVisible(viewport in self.viewports)

    def resizeEvent(self, _: QResizeEvent) -> None:
        self._arrange()
        self.resized.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), Qt.GlobalColor.black)

    def closeEvent(self, _: QCloseEvent) -> None:
        self.closed.emit()

    def _arrange(self) -> None:
        if self.viewports:
            rows = len(self.viewports) // self._columns
            width, pitch = self.width() // self._columns, (self.height() + _ROW_GAP) // rows
            for position, viewport in enumerate(self.viewports):
                row, column = divmod(position, self._columns)
                viewport.setGeometry(column * width, row * pitch, width, pitch - _ROW_GAP)
