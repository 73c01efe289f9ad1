"""Exam > History: every revision of the exam's readings."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from mammoview.exams.model import Exam
from mammoview.gui.background import Lane, without_job
from mammoview.gui.review import Review
from mammoview.gui.widgets import label
from mammoview.store.readings import readings_of
from mammoview.store.records import Reading

_COLUMNS = ("Saved", "Reader", "Revision", "Right", "Left", "Density", "Recall", "Score", "Seconds")


class HistoryDialog(QDialog):
    def __init__(self, review: Review, exam: Exam, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("History")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(820, 380)
        self._review, self._exam = review, exam
        self.revisions = QTreeWidget()
        self.revisions.setHeaderLabels(_COLUMNS)
        self.everyone = QCheckBox("Show other readers' decisions too")
        self.status = label(style="quiet", wrap=True)
        layout = QVBoxLayout(self)
        for widget in (self.revisions, self.status, self.everyone):
            layout.addWidget(widget)
        self.everyone.toggled.connect(self._look_up)
        review.viewing.exam_changed.connect(self.reject)  # it must not stand beside another exam
        self._look_up()

    def _look_up(self) -> None:
        review = self._review
        reader = None if self.everyone.isChecked() else review.reader
        find = without_job(partial(readings_of, review.database, self._exam, reader))
        review.background.start(Lane.STORE, find, self._list, self.status.setText, owner=self)

    def _list(self, readings: list[Reading]) -> None:
        self.revisions.clear()
        self.status.setText("" if readings else "No decision has been saved.")
        for reading in reversed(readings):
            item = QTreeWidgetItem(self.revisions, _cells(reading))
            for line in _details(reading):
                QTreeWidgetItem(item, [line]).setFirstColumnSpanned(True)
        for column in range(len(_COLUMNS)):
            self.revisions.resizeColumnToContents(column)
        self.revisions.expandAll()


def _cells(reading: Reading) -> list[str]:
    decision = reading.decision
    return [
        f"{reading.saved_at.astimezone():%Y-%m-%d %H:%M}",
        reading.reader,
        str(reading.revision),
        *(each or "" for each in (decision.birads_right, decision.birads_left, decision.density)),
        "Yes" if decision.recall else "No",
        str(decision.score),
        f"{reading.seconds:.0f}",
    ]


def _details(reading: Reading) -> list[str]:
    lines = [reading.decision.comment] if reading.decision.comment else []
    lines += [
        f"{mark.label} {mark.shape}: {mark.kind}, score {mark.score}"
        for mark in reading.decision.marks
        if mark.is_finding
    ]
    lines += [
        f"AI shown: {', '.join(each.outputs)}; exam score {100 * each.scores.score:.0f}"
        for each in reading.ai_shown
    ]
    return lines + [f"Never shown: {', '.join(reading.unseen)}"] * bool(reading.unseen)
