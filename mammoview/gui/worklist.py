"""The list of open exams."""

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView

from mammoview.errors import StoreError
from mammoview.gui.review import Review
from mammoview.gui.state import Entry

_COLUMNS = ("Exam", "Views", "Status")
_Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()


class _Model(QAbstractTableModel):
    def __init__(self, review: Review) -> None:
        super().__init__(review)
        self._review = review
        self._statuses: dict[Entry, str] = {}
        review.entries_changed.connect(self._reset)
        review.readings_changed.connect(self._forget_statuses)
        review.draft_changed.connect(self._repaint_statuses)

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self._review.entries)

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return len(_COLUMNS)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> str | None:
        wanted = orientation is Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole
        return _COLUMNS[section] if wanted else None

    def data(self, index: _Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        entry = self._review.entries[index.row()]
        if index.column() == 0:
            return entry.exam.title
        return str(len(entry.exam.slots)) if index.column() == 1 else self._status(entry)

    def _status(self, entry: Entry) -> str:
        """Asked of the database only for rows that come into view."""
        if entry.draft:
            return "Not saved"
        if entry not in self._statuses:
            try:
                self._statuses[entry] = "Read" if self._review.readings(entry) else "Unread"
            except StoreError:
                self._statuses[entry] = "Unknown"
        return self._statuses[entry]

    def _reset(self) -> None:
        self.beginResetModel()
        self.endResetModel()

    def _forget_statuses(self) -> None:
        self._statuses.clear()
        self._repaint_statuses()

    def _repaint_statuses(self) -> None:
        self.dataChanged.emit(self.index(0, 2), self.index(self.rowCount() - 1, 2))


class Worklist(QTableView):
    def __init__(self, review: Review) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setTabKeyNavigation(False)
        self._review = review
        self.setModel(_Model(review))
        self.setAccessibleName("Exams")
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.verticalHeader().hide()
        row_height = self.fontMetrics().height() + 6
        self.verticalHeader().setDefaultSectionSize(row_height)
        self.setMinimumHeight(row_height * 3 + 8)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for column, widest in ((1, "Views"), (2, "Not saved")):
            header.resizeSection(column, self.fontMetrics().horizontalAdvance(widest) + 14)
        self.selectionModel().currentRowChanged.connect(self._choose)
        review.entry_chosen.connect(self._follow_review)
        review.entries_changed.connect(self._follow_review)

    def sizeHint(self) -> QSize:
        """The list takes what the panels below it leave."""
        return self.minimumSize()

    def _choose(self, index: QModelIndex) -> None:
        if (
            index.isValid()
            and (entry := self._review.entries[index.row()]) is not self._review.entry
        ):
            self._review.choose(entry)

    def _follow_review(self) -> None:
        if self._review.entry:
            self.selectRow(self._review.entries.index(self._review.entry))
