"""The decision on the exam on screen, which the form and the drawing tools both change."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from mammoview.exams.marks import Mark
from mammoview.gui.viewing import Viewing
from mammoview.gui.work import Work
from mammoview.store.records import Decision


class Desk(QObject):
    changed = Signal()
    """Anything that the form or the images show."""
    edited = Signal()
    """The reader has changed the decision."""
    marked = Signal()
    """A new finding waits for its type and score."""

    def __init__(self, viewing: Viewing) -> None:
        super().__init__(viewing)
        self.work = Work()
        self.locked = True
        """While there is no exam, or its decision is being loaded or saved."""
        self.note = ""
        """About the saved decision."""
        self.problem = ""
        self._selected: int | None = None
        self._viewing = viewing
        viewing.changed.connect(self._note_ai)

    @property
    def decision(self) -> Decision:
        return self.work.decision

    @property
    def selected(self) -> int | None:
        """A position in the decision's marks."""
        is_there = self._selected is not None and self._selected < len(self.decision.marks)
        return self._selected if is_there else None

    def take(self, work: Work) -> None:
        """Call this while the work's own exam is on screen, or none is."""
        self.work.run_clock(False)
        self.work, self._selected = work, None
        self.note = self.problem = ""
        self.locked = True
        self._note_ai()

    def report(self, *, locked: bool = False, note: str | None = None, problem: str = "") -> None:
        self.locked, self.problem = locked, problem
        self.note = self.note if note is None else note
        self._note_ai()
        self.changed.emit()

    def edit(self, **answers: Any) -> None:
        if not self.locked:
            self.work.decision = replace(self.decision, **answers)
            self._edited()

    def select(self, position: int | None) -> None:
        self._selected = position
        self.changed.emit()

    def add_mark(self, mark: Mark) -> None:
        if not self.locked:
            self._selected = len(self.decision.marks)
            self.work.set_marks((*self.decision.marks, mark))
            self._edited()
            if mark.is_finding:
                self.marked.emit()

    def edit_mark(self, **changes: Any) -> None:
        if (position := self.selected) is not None:
            self._replace_selected(replace(self.decision.marks[position], **changes))

    def delete_mark(self) -> None:
        if self.selected is not None:
            self._replace_selected()
            self.select(None)

    def undo(self, redo: bool = False) -> None:
        if not self.locked:
            self.work.undo(redo)
            self._edited()

    def _replace_selected(self, *marks: Mark) -> None:
        if not self.locked and (position := self.selected) is not None:
            before = self.decision.marks
            self.work.set_marks((*before[:position], *marks, *before[position + 1 :]))
            self._edited()

    def _edited(self) -> None:
        self.problem = ""
        self.changed.emit()
        self.edited.emit()

    def _note_ai(self) -> None:
        if display := self._viewing.display:
            self.work.note_ai(display, self._viewing.overlay)
