"""The reader's decision on the exam on screen."""

from PySide6.QtCore import QEvent, QRegularExpression
from PySide6.QtGui import QKeyEvent, QRegularExpressionValidator, QWheelEvent
from PySide6.QtWidgets import (
    QComboBox,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QPlainTextEdit,
    QPushButton,
    QWidget,
)

from mammoview.errors import MammoViewError
from mammoview.exams.model import Side
from mammoview.gui.review import Review
from mammoview.gui.widgets import label
from mammoview.store.records import BIRADS, Decision, Reading


class _Choice(QComboBox):
    """Starts with no answer."""

    def __init__(self, options: dict[str, object]) -> None:
        super().__init__()
        for text, value in {"": None, **options}.items():
            self.addItem(text, value)

    def show_value(self, value: object) -> None:
        self.setCurrentIndex(0 if value is None else self.findData(value))

    def event(self, event: QEvent) -> bool:
        # Typing 4A or 0 must choose that category, not run the one-key shortcuts A and 0.
        typed = isinstance(event, QKeyEvent) and event.text().isalnum()
        if typed and event.type() is QEvent.Type.ShortcutOverride:
            event.accept()
            return True
        return super().event(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling the panel must not change an answer


class DecisionForm(QWidget):
    def __init__(self, review: Review) -> None:
        super().__init__()
        self._review = review
        self._saved = Decision()
        self._saved_note = ""
        self._filling = False
        categories: dict[str, object] = {f"{code} {name}": code for code, name in BIRADS.items()}
        self.reader = QLineEdit(review.reader, placeholderText="Your name")
        self.birads = {side: _Choice(categories) for side in Side}
        self.recall = _Choice({"Yes": True, "No": False})
        self.score = QLineEdit(placeholderText="0 to 100")
        self.score.setAccessibleName("Score")
        self.score.setValidator(QRegularExpressionValidator(QRegularExpression("[0-9]{0,3}"), self))
        self.comment = QPlainTextEdit(placeholderText="Comment", tabChangesFocus=True)
        self.comment.setFixedHeight(self.fontMetrics().height() * 2 + 14)
        self.save_button = QPushButton("Save decision")
        self.save_button.setObjectName("primary")
        self.status = label(wrap=True)

        recall_and_score = QHBoxLayout()
        recall_and_score.setSpacing(8)
        for widget in (self.recall, label("Score"), self.score):
            recall_and_score.addWidget(widget)
        layout = QFormLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setVerticalSpacing(4)
        layout.addRow(label("Decision", "heading"))
        layout.addRow("Reader", self.reader)
        layout.addRow("BI-RADS right", self.birads[Side.RIGHT])
        layout.addRow("BI-RADS left", self.birads[Side.LEFT])
        layout.addRow("Recall", recall_and_score)
        for row in (self.comment, self.save_button, self.status):
            layout.addRow(row)

        for choice in (*self.birads.values(), self.recall):
            choice.currentIndexChanged.connect(self._edited)
        self.score.textChanged.connect(self._edited)
        self.comment.textChanged.connect(self._edited)
        self.reader.editingFinished.connect(self._take_reader)
        self.save_button.clicked.connect(self.save)
        review.entry_chosen.connect(self._take_reader)
        review.entry_chosen.connect(self._fill)
        review.readings_changed.connect(self._fill)

    @property
    def decision(self) -> Decision:
        return Decision(
            birads_right=self.birads[Side.RIGHT].currentData(),
            birads_left=self.birads[Side.LEFT].currentData(),
            recall=self.recall.currentData(),
            score=int(self.score.text()) if self.score.text() else None,
            comment=self.comment.toPlainText(),
        )

    def save(self) -> None:
        if not self._take_reader() or self.decision == self._saved != Decision():
            return
        try:
            self._review.save(self.decision)
        except MammoViewError as error:
            self._say(f"Not saved. {error}", "warning")

    def _take_reader(self) -> bool:
        try:
            self._review.set_reader(self.reader.text().strip())
        except MammoViewError as error:
            self.reader.setText(self._review.reader)
            self._say(str(error), "warning")
            return False
        return True

    def _fill(self) -> None:
        entry = self._review.entry
        if entry is None:
            return
        try:
            readings = self._review.readings(entry)
            self._saved_note = _describe(readings[-1]) if readings else "Not read yet."
        except MammoViewError as error:
            readings, self._saved_note = [], str(error)
        self._saved = readings[-1].decision if readings else Decision()
        shown = entry.draft or self._saved
        self._filling = True
        for side, category in ((Side.RIGHT, shown.birads_right), (Side.LEFT, shown.birads_left)):
            self.birads[side].show_value(category)
            self.birads[side].setEnabled(side in entry.exam.sides or category is not None)
        self.recall.show_value(shown.recall)
        self.score.setText("" if shown.score is None else str(shown.score))
        self.comment.setPlainText(shown.comment)
        self._filling = False
        self._edited()

    def _edited(self) -> None:
        if self._filling:
            return
        changed = self.decision != self._saved
        self._review.set_draft(self.decision if changed else None)
        self.save_button.setText(
            "Save decision" if self._saved == Decision() else "Save correction"
        )
        self._say(*(("Not saved yet.", "warning") if changed else (self._saved_note, "quiet")))

    def _say(self, text: str, style: str) -> None:
        self.status.setText(text)
        self.status.setObjectName(style)
        self.status.style().polish(self.status)


def _describe(reading: Reading) -> str:
    return f"Revision {reading.revision} saved {reading.saved_at.astimezone():%Y-%m-%d %H:%M}."
