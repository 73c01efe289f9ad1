"""The list of open exams, with its search, filter and order."""

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtWidgets import (
    QAbstractItemView,
    QGridLayout,
    QHeaderView,
    QLineEdit,
    QWidget,
)

from mammoview.gui.entries import COLUMNS, Entry, Status
from mammoview.gui.fields import Combo
from mammoview.gui.review import Review
from mammoview.gui.widgets import compact_table, label

_TITLES = tuple(COLUMNS)
_WIDEST = ("", "2000-00-00", "Views ▾", "Not saved", "failed")
_Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_DISPLAY = int(Qt.ItemDataRole.DisplayRole)


class _Model(QAbstractTableModel):
    def __init__(self, review: Review) -> None:
        super().__init__(review)
        self._review = review
        self._rows: list[Entry] = []

    def follow_review(self) -> None:
        self.beginResetModel()
        self._rows = self._review.entries.listed
        self.endResetModel()

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self._rows)

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return len(_TITLES)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> object:
        wanted = role == _DISPLAY and orientation is Qt.Orientation.Horizontal
        return _TITLES[section] if wanted else None

    def data(self, index: _Index, role: int = _DISPLAY) -> str | None:
        if role != _DISPLAY:
            return None
        entry = self._rows[index.row()]
        exam = entry.exam
        match _TITLES[index.column()]:
            case "Patient":
                return "•••" if self._review.viewing.hide_identity else entry.patient
            case "Date":
                return exam.date
            case "Views":
                extras = len(exam.images) - len(exam.slots)
                return f"{len(exam.slots)} +{extras}" if extras else str(len(exam.slots))
            case "Status":
                return entry.status.value
        return "failed" * entry.ai_failed if entry.score is None else f"{100 * entry.score:.0f}"


class Worklist(QWidget):
    def __init__(self, review: Review) -> None:
        super().__init__()
        self._review, self._model = review, _Model(review)
        self.search = QLineEdit(placeholderText="Search name, id or date", clearButtonEnabled=True)
        self.filter = Combo()
        self.filter.setAccessibleName("Status")
        self.filter.addItems(["All", *Status])
        self.count = label(style="quiet")
        self.table = table = compact_table(self._model)
        table.setTabKeyNavigation(False)
        table.setAccessibleName("Exams")
        table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.header = header = table.horizontalHeader()
        header.setHighlightSections(False)
        header.setSortIndicatorShown(True)
        header.setSortIndicatorClearable(True)
        for column, widest in enumerate(_WIDEST):
            header.resizeSection(column, self.fontMetrics().horizontalAdvance(widest) + 12)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        layout = QGridLayout(self)
        layout.setContentsMargins(6, 4, 2, 0)
        layout.addWidget(self.search, 0, 0)
        layout.addWidget(self.filter, 0, 1)
        layout.addWidget(table, 1, 0, 1, 2)
        layout.addWidget(self.count, 2, 0, 1, 2)

        for signal in (self.search.textChanged, self.filter.activated, header.sortIndicatorChanged):
            signal.connect(self._relist)
        self.search.returnPressed.connect(lambda: self._choose(self._model.index(0, 0)))
        table.selectionModel().selectionChanged.connect(self._choose_selected)
        review.list_changed.connect(self._follow_list)
        review.viewing.exam_changed.connect(self._follow_exam)
        for signal in (review.entry_changed, review.viewing.changed):
            signal.connect(table.viewport().update)
        review.viewing.changed.connect(self._hide_search)

    def sizeHint(self) -> QSize:
        return QSize(self.fontMetrics().averageCharWidth() * 60, self.fontMetrics().height() * 16)

    def sort_by_suspicion(self) -> None:
        self.header.setSortIndicator(_TITLES.index("AI"), Qt.SortOrder.DescendingOrder)
        self._relist()

    def _hide_search(self) -> None:
        modes = QLineEdit.EchoMode
        self.search.setEchoMode(
            modes.Password if self._review.viewing.hide_identity else modes.Normal
        )

    def _relist(self) -> None:
        entries, column = self._review.entries, self.header.sortIndicatorSection()
        descending = self.header.sortIndicatorOrder() is Qt.SortOrder.DescendingOrder
        entries.search = self.search.text()
        entries.status = Status(self.filter.currentText()) if self.filter.currentIndex() else None
        entries.order = (_TITLES[column], descending) if column >= 0 else None
        entries.relist()
        self._review.list_changed.emit()

    def _choose_selected(self) -> None:
        selection = self.table.selectionModel().selection()
        if not selection.isEmpty():
            self._choose(self._model.index(selection.first().top(), 0))

    def _choose(self, index: QModelIndex) -> None:
        if (
            index.isValid()
            and (entry := self._review.entries.listed[index.row()]) is not self._review.entry
        ):
            self._review.choose(entry)

    def _follow_list(self) -> None:
        entries = self._review.entries
        self._model.follow_review()
        self.count.setText(f"{len(entries.listed):,} of {len(entries.all):,} exams")
        self._follow_exam()

    def _follow_exam(self) -> None:
        row = self._review.entries.row_of(self._review.entry)
        if row is None:
            self.table.clearSelection()
        else:
            self.table.selectRow(row)
