"""A batch's results as they arrive: a table, a histogram and, with labels, a ROC curve."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
    QTimer,
    Signal,
)
from PySide6.QtWidgets import QGridLayout, QWidget

from mammoview.gui.widgets import compact_table
from mammoview.jobs.batch import Outcome
from mammoview.stats.auc import auc
from mammoview.stats.roc import empirical_roc

_COLUMNS = {
    "Exam": "name",
    "Score": "score",
    "Left": "left",
    "Right": "right",
    "Cancer": "malignant",
    "Failure": "reason",
}
_Index = QModelIndex | QPersistentModelIndex
_ROOT, _DISPLAY = QModelIndex(), int(Qt.ItemDataRole.DisplayRole)
_BLUE, _AMBER = "#4f86c0", "#f0b452"


class _Model(QAbstractTableModel):
    """New rows go at the end, so that none moves under the pointer."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.rows: list[Outcome] = []
        self.hides_names = False

    def extend(self, rows: Sequence[Outcome]) -> None:
        self.beginInsertRows(_ROOT, len(self.rows), len(self.rows) + len(rows) - 1)
        self.rows += rows
        self.endInsertRows()

    def reset(self, rows: list[Outcome]) -> None:
        self.beginResetModel()
        self.rows = rows
        self.endResetModel()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        name, descending = list(_COLUMNS.values())[column], order is Qt.SortOrder.DescendingOrder
        known = [row for row in self.rows if getattr(row, name) is not None]
        known.sort(key=lambda row: getattr(row, name), reverse=descending)
        self.reset(known + [row for row in self.rows if getattr(row, name) is None])

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return len(_COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> object:
        return (
            list(_COLUMNS)[section]
            if role == _DISPLAY and orientation is Qt.Orientation.Horizontal
            else None
        )

    def data(self, index: _Index, role: int = _DISPLAY) -> str | None:
        if role != _DISPLAY:
            return None
        value = getattr(self.rows[index.row()], list(_COLUMNS.values())[index.column()])
        if isinstance(value, str):
            return "•••" if value and self.hides_names else value
        if isinstance(value, bool):
            return "Yes" if value else "No"
        return "" if value is None else f"{100 * value:.0f}"


class BatchResults(QWidget):
    chosen = Signal(object)
    """The exam of a row that was double-clicked."""

    def __init__(self) -> None:
        super().__init__()
        self.model = _Model(self)
        self.table = table = compact_table(self.model)
        header = table.horizontalHeader()
        header.setDefaultSectionSize(self.fontMetrics().horizontalAdvance("Cancer ▾") + 10)
        header.resizeSection(0, 3 * header.defaultSectionSize())
        header.setStretchLastSection(True)
        table.setSortingEnabled(True)
        self.histogram, self.roc = (
            _plot("Score", "Exams", 100),
            _plot("1 - specificity", "Sensitivity", 1),
        )
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(table, 0, 0, 2, 1)
        layout.addWidget(self.histogram, 0, 1)
        layout.addWidget(self.roc, 1, 1)
        self._drawing = QTimer(self, singleShot=True, interval=1000)
        self._drawing.timeout.connect(self.draw)
        table.doubleClicked.connect(self._choose)
        self.clear()

    def clear(self) -> None:
        self.model.reset([])
        self.draw()

    def extend(self, rows: Sequence[Outcome]) -> None:
        self.model.extend(rows)
        if not self._drawing.isActive():
            self._drawing.start()

    def hide_names(self, hide: bool) -> None:
        self.model.hides_names = hide
        self.table.viewport().update()

    def draw(self) -> None:
        scored = [row for row in self.model.rows if row.score is not None]
        scores = np.array([row.score for row in scored], float)
        counts, edges = np.histogram(100 * scores, 20, (0, 100))
        self.histogram.clear()
        self.histogram.addItem(
            pg.BarGraphItem(x0=edges[:-1], width=4.6, height=counts, brush=_BLUE, pen=None)
        )
        self.histogram.setYRange(0, max(10, counts.max()))
        is_labelled = np.array([row.malignant is not None for row in scored], bool)
        truth = np.array([bool(row.malignant) for row in scored], bool)[is_labelled]
        self.roc.clear()
        self.roc.setVisible(len(set(truth)) == 2)
        if len(set(truth)) == 2:
            self.roc.plot(*empirical_roc(truth, scores[is_labelled]), pen=pg.mkPen(_AMBER, width=2))
            self.roc.setTitle(
                f"AUC {auc(truth, scores[is_labelled]):.2f}, {len(truth)} labelled exams"
            )

    def _choose(self, index: QModelIndex) -> None:
        if exam := self.model.rows[index.row()].exam:
            self.chosen.emit(exam)


def _plot(across: str, up: str, widest: float) -> pg.PlotWidget:
    plot = pg.PlotWidget(
        background="#0e1013", labels={"bottom": across, "left": up}, enableMenu=False
    )
    plot.setFixedWidth(300)
    plot.setMouseEnabled(False, False)
    plot.hideButtons()
    for edge in ("bottom", "left"):
        plot.getAxis(edge).enableAutoSIPrefix(False)
    plot.setXRange(0, widest)
    return plot
