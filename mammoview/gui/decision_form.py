"""The reader's decision on the exam on screen."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QPlainTextEdit,
    QPushButton,
    QWidget,
)

from mammoview.exams.marks import KINDS
from mammoview.exams.model import Side
from mammoview.gui.desk import Desk
from mammoview.gui.fields import Choice, ScoreField, coded
from mammoview.gui.viewing import Viewing
from mammoview.gui.widgets import label, restyle
from mammoview.store.records import DENSITIES


class DecisionForm(QWidget):
    left_for_images = Signal()

    def __init__(
        self,
        viewing: Viewing,
        desk: Desk,
        categories: Mapping[str, str],
        questions: Mapping[str, Sequence[str]],
        by_breast: bool,
    ) -> None:
        """`questions` are asked as well, each with its choices or with none for free text."""
        super().__init__()
        self._viewing, self._desk = viewing, desk
        self.birads = {side: Choice(f"BI-RADS {side}", coded(categories)) for side in Side}
        self.density = Choice("Density", coded(DENSITIES))
        self.recall = Choice("Recall", {"Yes": True, "No": False})
        self.score = ScoreField("Score")
        self.breast_scores = [ScoreField(f"Score {side.name.lower()}") for side in Side]
        self._work = desk.work
        self.answers = {
            question: Choice(question, {each: each for each in choices}) if choices else QLineEdit()
            for question, choices in questions.items()
        }
        self.comment = QPlainTextEdit(placeholderText="Comment", tabChangesFocus=True)
        self.comment.setFixedHeight(self.fontMetrics().height() * 2 + 14)
        self.marks = Choice("Marks", {})
        self.mark_kind = Choice("Finding's type", {kind.capitalize(): kind for kind in KINDS})
        self.mark_score = ScoreField("Finding's score")
        self.save_button = QPushButton("Save and next")
        self.save_button.setObjectName("primary")
        self.status = label(wrap=True)
        self._finding_row = _row(self.mark_kind, self.mark_score)

        self.rows = QFormLayout(self)
        self.rows.setContentsMargins(0, 0, 0, 0)
        self.rows.setVerticalSpacing(4)
        self.rows.addRow(label("Decision", "heading"))
        self.rows.addRow("BI-RADS right", self.birads[Side.RIGHT])
        self.rows.addRow("BI-RADS left", self.birads[Side.LEFT])
        self.rows.addRow("Density", self.density)
        self.rows.addRow("Recall", self.recall)
        self.rows.addRow("Score", self.score)
        self.rows.setRowVisible(self.score, not by_breast)
        for score in self.breast_scores:
            self.rows.addRow(score.accessibleName(), score)
            self.rows.setRowVisible(score, by_breast)
        for question, field in self.answers.items():
            self.rows.addRow(label(question, wrap=True))
            self.rows.addRow(field)
        self.rows.addRow(self.comment)
        self.rows.addRow("Marks", self.marks)
        self.rows.addRow("Type, score", self._finding_row)
        self.rows.addRow(self.save_button)
        self.rows.addRow(self.status)
        self._connect()
        self._fill()

    def start(self) -> None:
        """Put the keyboard in the first answer."""
        next((each for each in self.birads.values() if each.isEnabled()), self.density).setFocus()

    def _connect(self) -> None:
        """Each of these signals comes only from the reader, never from `_fill`."""
        desk = self._desk
        for name, choice in (
            ("birads_right", self.birads[Side.RIGHT]),
            ("birads_left", self.birads[Side.LEFT]),
            ("density", self.density),
            ("recall", self.recall),
        ):
            choice.activated.connect(partial(_pass_on, desk.edit, name, choice))
        for field in self.answers.values():
            (field.activated if isinstance(field, Choice) else field.textEdited).connect(
                self._answer
            )
        self.score.textEdited.connect(lambda: desk.edit(score=self.score.value))
        self.comment.textChanged.connect(self._take_comment)
        self.marks.activated.connect(lambda: desk.select(self.marks.currentData()))
        self.mark_kind.activated.connect(partial(_pass_on, desk.edit_mark, "kind", self.mark_kind))
        self.mark_score.textEdited.connect(lambda: desk.edit_mark(score=self.mark_score.value))
        self.mark_score.returnPressed.connect(self.left_for_images)
        for field in self.breast_scores:
            field.textEdited.connect(self._score_breasts)
        for choice in self.findChildren(Choice):
            choice.chosen_by_mouse.connect(self.left_for_images)
        desk.changed.connect(self._fill)

    def _score_breasts(self) -> None:
        right, left = (field.value for field in self.breast_scores)
        given = [score for score in (right, left) if score is not None]
        self._desk.edit(breast_scores=(right, left), score=max(given, default=None))

    def _take_comment(self) -> None:
        if self.comment.toPlainText() != self._desk.decision.comment:
            self._desk.edit(comment=self.comment.toPlainText())

    def _answer(self) -> None:
        given = (
            (question, field.currentText() if isinstance(field, Choice) else field.text())
            for question, field in self.answers.items()
        )
        self._desk.edit(answers=tuple(pair for pair in given if pair[1]))

    def _fill(self) -> None:
        desk, display = self._desk, self._viewing.display
        decision = desk.decision
        self._guard_text()
        for side, score_field, score in zip(
            Side, self.breast_scores, decision.breast_scores, strict=True
        ):
            score_field.show_value(score)
            score_field.setEnabled(bool(display and side in display.exam.sides))
        for side, category in decision.categories.items():
            self.birads[side].show_value(category)
            self.birads[side].setEnabled(bool((display and side in display.exam.sides) or category))
        self.density.show_value(decision.density)
        self.recall.show_value(decision.recall)
        self.score.show_value(decision.score)
        for question, field in self.answers.items():
            answer = dict(decision.answers).get(question)
            if isinstance(field, Choice):
                field.show_value(answer)
            elif field.text() != (answer or ""):
                field.setText(answer or "")
        if self.comment.toPlainText() != decision.comment:
            self.comment.setPlainText(decision.comment)
        self._fill_marks()
        self.save_button.setEnabled(not desk.locked)
        unsaved = "Not saved yet." if desk.work.is_changed and not desk.locked else ""
        self.status.setText(desk.problem or unsaved or desk.note)
        restyle(self.status, "warning" if desk.problem or unsaved else "quiet")

    def _guard_text(self) -> None:
        """No typing while it would be lost, and no undoing back to another exam's text."""
        is_other_work, self._work = self._work is not self._desk.work, self._desk.work
        self.comment.setReadOnly(self._desk.locked)
        if is_other_work:
            self.comment.document().clearUndoRedoStacks()
        for field in (self.score, self.mark_score, *self.breast_scores, *self.answers.values()):
            if isinstance(field, QLineEdit):
                field.setReadOnly(self._desk.locked)
                if is_other_work:
                    field.setText(field.text())

    def _fill_marks(self) -> None:
        marks, selected = self._desk.decision.marks, self._desk.selected
        self.marks.set_options({f"{n + 1} {m.label} {m.shape}": n for n, m in enumerate(marks)})
        self.marks.show_value(selected)
        finding = marks[selected] if selected is not None and marks[selected].is_finding else None
        self.mark_kind.show_value(finding and finding.kind)
        self.mark_score.show_value(finding.score if finding else None)
        if not finding and self._finding_row.isAncestorOf(self.focusWidget() or self):
            self.left_for_images.emit()  # or the keyboard would land on the Save button
        self.rows.setRowVisible(self.marks, bool(marks))
        self.rows.setRowVisible(self._finding_row, finding is not None)


def _pass_on(edit: Callable[..., None], name: str, choice: Choice, _: int) -> None:
    edit(**{name: choice.currentData()})


def _row(*widgets: QWidget) -> QWidget:
    row = QWidget()
    layout = QHBoxLayout(row)
    layout.setContentsMargins(0, 0, 0, 0)
    for widget, share in zip(widgets, (3, 2), strict=True):
        layout.addWidget(widget, share)
    return row
