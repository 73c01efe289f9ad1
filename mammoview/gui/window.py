"""The ordinary window: a worklist, the viewer and the reader's decisions."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QDialog, QLineEdit, QPushButton

from mammoview.errors import MammoViewError
from mammoview.exams.model import Exam, Index
from mammoview.gui.actions import Option
from mammoview.gui.ai_runner import AiRunner
from mammoview.gui.assign_dialog import AssignDialog
from mammoview.gui.background import Lane, without_job
from mammoview.gui.dialogs import Dialogs
from mammoview.gui.entries import Status
from mammoview.gui.exports import Exports
from mammoview.gui.ledger import Ledger
from mammoview.gui.opening import Opening
from mammoview.gui.reading_window import ReadingWindow
from mammoview.gui.review import Review
from mammoview.gui.review_actions import leading_actions, trailing_actions
from mammoview.gui.study.menu import StudyMenu
from mammoview.gui.welcome import Welcome
from mammoview.gui.widgets import confirm, tell
from mammoview.gui.worklist import Worklist
from mammoview.hanging.protocols import DEFAULT_PROTOCOL, read_protocol, shipped_protocol
from mammoview.jobs.scoring import ScoringService
from mammoview.scoring.models import Models
from mammoview.store.database import Database
from mammoview.store.drafts import draft_sources
from mammoview.store.readings import check_can_save
from mammoview.store.records import BIRADS

_WIDE_ENOUGH_FOR_WORKLIST = 1900


class MainWindow(ReadingWindow):
    def __init__(self, models: Models) -> None:
        database = Database()
        super().__init__(shipped_protocol(), BIRADS, {})
        self.setAcceptDrops(True)
        settings, viewing = self.settings, self.viewing
        self.review = review = Review(
            viewing, self.desk, database, ScoringService(models, database)
        )
        review.reader = settings.get("reader", "")
        viewing.hide_identity = settings.get("hide_identity", False)
        self.ledger = Ledger(review)
        self.ai_runner = AiRunner(review, settings.get("score_automatically", True))
        self.opening = Opening(review, settings, self)
        self.dialogs = Dialogs(review, self.ai_runner, self)
        self.exports = Exports(review, self.light_box, self)
        self.studies = StudyMenu(review, self)
        self.worklist = Worklist(review)
        self.worklist_dock = self.add_dock(
            "Worklist", self.worklist, Qt.DockWidgetArea.LeftDockWidgetArea
        )
        self.worklist_dock.setVisible(
            self.screen().size().width() >= _WIDE_ENOUGH_FOR_WORKLIST and not self.is_portrait
        )
        self.reader = QLineEdit(review.reader, placeholderText="Your name")
        self.form.rows.insertRow(1, "Reader", self.reader)
        self.question = QPushButton()
        self.question.setObjectName("question")
        self.reading_layout.insertWidget(1, self.question)
        self.protocol_name = DEFAULT_PROTOCOL
        self.install(leading_actions(self), trailing_actions(self))
        starts = ("Open folder…", "Open files…", "Open demo exams")
        self.welcome = Welcome([self.commands[text] for text in starts])
        self.pages.addWidget(self.welcome)
        self._layout = settings.get(self._layout_key, self.saveState())

        self.reader.editingFinished.connect(self._take_reader)
        self.question.clicked.connect(self.assign)
        self.status.cancel.clicked.connect(review.cancel_opening)
        self.worklist_dock.visibilityChanged.connect(lambda _: self.commands.refresh())
        viewing.exam_changed.connect(self._show_page)
        viewing.changed.connect(self._show_exam)
        review.list_changed.connect(self._show_exam)
        review.indexing.connect(self.status.show_progress)
        review.indexed.connect(self._report_index)
        review.failed.connect(lambda reason: tell(self, reason))
        for signal in (self.ledger.said, self.dialogs.said, self.exports.said):
            signal.connect(self.status.say)
        self._show_welcome()
        self.use_protocol(settings.get("hanging_protocol", DEFAULT_PROTOCOL))

    def check_can_save(self, exam: Exam) -> bool:
        work = self.desk.work
        self._take_reader()
        if work is not self.desk.work:
            raise MammoViewError("The reader has changed.")
        if is_new := work.is_changed or not (self.review.entry and self.review.entry.is_read):
            check_can_save(exam, self.review.reader, work.decision)
        return is_new

    def store(self, then_next: bool) -> None:
        self.ledger.save(then_next)

    def use_protocol(self, name: str) -> None:
        try:
            self.viewing.set_protocol(read_protocol(name))
        except MammoViewError as error:
            tell(self, f"{error} The protocol in use stays.")
        else:
            self.protocol_name = name
            self.settings.set("hanging_protocol", name)

    def assign(self) -> None:
        """The dialog starts on an image that needs it, or else on one that is on screen."""
        if (display := self.viewing.display) and (step := self.viewing.step):
            images = display.exam.images
            unknown = (image for image in images if image.needs_assignment)
            shown = (image for image in step.images if image in images)
            first = next(unknown, None) or next(shown, images[0])
            AssignDialog(self.review, display.exam, first, self).open()

    def toggle_identity(self) -> None:
        self.viewing.set_hide_identity(not self.viewing.hide_identity)
        if self.review.entry is None:
            self._show_welcome()

    def discard_changes(self) -> None:
        work = self.desk.work
        is_meant = confirm(self, "Drop the unsaved answers and marks of this exam?", "Discard")
        if is_meant and work is self.desk.work:
            self.desk.edit(**vars(work.saved))

    def toggle_worklist(self) -> None:
        self.worklist_dock.setVisible(not self.worklist_dock.isVisible())

    def search(self) -> None:
        self.worklist_dock.show()
        self.worklist.search.setFocus()
        self.worklist.search.selectAll()

    def sort_by_suspicion(self) -> None:
        self.worklist_dock.show()
        self.worklist.sort_by_suspicion()
        if unscored := sum(entry.score is None for entry in self.review.entries.listed):
            self.status.say(
                f"Not scored yet, so last: {unscored}. See AI > Score the whole worklist."
            )

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.setDropAction(
                Qt.DropAction.CopyAction
            )  # after a move, the source would be deleted
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        urls = event.mimeData().urls()
        self.opening.open([Path(url.toLocalFile()) for url in urls if url.isLocalFile()])
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.viewing.background.drain(Lane.STORE)  # a save that is under way
        self.ledger.autosave.now()
        self.viewing.background.drain(Lane.STORE)
        fate = "They are kept as drafts." if self.ledger.are_drafts_kept else "They may be lost."
        unsaved = sum(entry.status is Status.UNSAVED for entry in self.review.entries.all)
        losses = [f"Decisions not saved: {unsaved}. {fate}"] if unsaved else []
        if self.dialogs.batch_is_running:
            losses.append("A batch is running. Starting it again goes on from here.")
        if losses and not confirm(self, "\n".join(losses), "Quit anyway"):
            event.ignore()
            return
        if self.isFullScreen():
            self.toggle_full_screen()
        self.settings.set(self._layout_key, self.saveState() if self.review.entry else self._layout)
        self.settings.set("hide_identity", self.viewing.hide_identity)
        for dialog in self.findChildren(QDialog):
            dialog.close()
        super().closeEvent(event)

    @property
    def _layout_key(self) -> str:
        return f"window/{'portrait' if self.is_portrait else 'landscape'}_layout"

    def _take_reader(self) -> None:
        if (name := self.reader.text().strip()) != self.review.reader:
            self.ledger.set_reader(name)
            self.settings.set("reader", name)
            self.settings.flush()  # drafts are found again by this name

    def _show_page(self) -> None:
        self._take_reader()
        if self.review.entry is None:
            if self.isFullScreen():
                self.toggle_full_screen()
            self._layout = self.saveState()
            self._show_welcome()
        elif self.pages.currentWidget() is self.welcome:
            self.restoreState(QByteArray(self._layout))
            self.toolbar.setVisible(not self.isFullScreen())
            self.pages.setCurrentWidget(self.reading_page)
            self.light_box.pane.setFocus()

    def _show_welcome(self) -> None:
        def offer(drafts: list[list[Path]]) -> None:
            paths = [path for each in drafts for path in each]
            text = f"Go on with unsaved decisions: {len(drafts)}"
            resume = [Option(text, partial(self.review.open, paths))] if drafts else []
            self.welcome.offer([*resume, *self.opening.recent])

        for widget in (self.panel, self.worklist_dock):
            widget.hide()
        self.pages.setCurrentWidget(self.welcome)
        self.commands.refresh()
        find = partial(draft_sources, self.review.database, self.review.reader)
        self.viewing.background.start(Lane.STORE, without_job(find), offer, self.status.say)

    def _show_exam(self) -> None:
        display, entries = self.viewing.display, self.review.entries
        if display is None:
            self.heading.clear()
            return
        exam, row = display.exam, entries.row_of(self.review.entry)
        title = exam.title if exam.patient_id else f"{exam.title}  ({exam.folder.name})"
        place = "" if row is None else f"     {row + 1:,} of {len(entries.listed):,}"
        later = "     A later exam is in the list" * entries.has_later(exam)
        title = "Identity hidden" if self.viewing.hide_identity else title
        self.heading.setText(title + later + place)
        unknown = sum(image.needs_assignment for image in exam.images)
        self.question.setText(f"Images whose side or view is not known: {unknown}. Assign them…")
        self.question.setVisible(bool(unknown))
        if display.result:
            self.status.device.setText(f"Scored on {display.result.device}")
        else:
            device = self.review.service.device
            self.status.device.setText(f"AI device: {device}" if device else "")

    def _report_index(self, index: Index) -> None:
        self.commands.refresh()
        self.status.say(f"Exams opened: {len(index.exams)}. Files skipped: {len(index.skipped)}.")
