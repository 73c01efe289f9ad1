"""A reader's window. It is built from a `Session` alone, so there is nothing else to reach."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QFileDialog

from mammoview.exams.model import Exam
from mammoview.export.names import FileNames
from mammoview.gui.actions import Action
from mammoview.gui.autosave import Autosave
from mammoview.gui.background import Lane, without_job
from mammoview.gui.reading_window import ReadingWindow
from mammoview.gui.state import Display
from mammoview.gui.study.idleness import Idleness
from mammoview.gui.study.notice import Notice
from mammoview.gui.widgets import confirm
from mammoview.gui.work import Work
from mammoview.hanging.map_styles import style_of
from mammoview.scoring.result import MapKind
from mammoview.store.database import timestamp
from mammoview.studies.protocol import AIDED
from mammoview.studies.returns import write_results
from mammoview.studies.session import CATEGORIES, Session, Standing, Turn, check_answer

_NO_RESULT = "The AI gave no result for this case."
_LEAST_SECONDS = 0.8
"""A save sooner than this is the second half of a double-click."""


class StudyWindow(ReadingWindow):
    def __init__(self, session: Session) -> None:
        brief = session.brief
        questions = {question.text: question.choices for question in brief.questions}
        super().__init__(brief.hanging, CATEGORIES, questions, by_breast=brief.unit == "breast")
        self.setWindowTitle("MammoView reader study")
        self._session = session
        self._turn: Turn | None = None
        self._is_reading = self._has_begun = False
        self._is_draft_kept = True
        self._logged = ""
        self.notice = Notice(brief, session.is_away)
        self.pages.addWidget(self.notice)
        self.idleness = Idleness(brief.idle_seconds, self)
        self._autosave = Autosave(self.desk, self._keep_draft)
        self.install(self._own_actions(), ())
        self.notice.go_button.clicked.connect(self.go_on)
        self.notice.results_button.clicked.connect(self.save_results)
        self.idleness.timeout.connect(partial(self.pause, is_idle=True))
        self.viewing.changed.connect(self._log_screen)
        self.viewing.loaded.connect(self._loaded)
        self._show_notice()

    def save(self, then_next: bool = False) -> None:
        if self.desk.work.seconds >= _LEAST_SECONDS:
            super().save(then_next)

    def check_can_save(self, exam: Exam) -> bool:
        check_answer(self._session.brief, exam, self.desk.decision)
        return True

    def store(self, then_next: bool) -> None:
        """The next read, and with it any AI, is asked for only once the answer is on disk."""
        if (turn := self._turn) is None:
            return

        def saved(_: None) -> None:
            self._turn, self._is_draft_kept = None, True
            self.status.say("")
            if self._is_reading:
                self.go_on()
            else:
                self._show_notice()

        def failed(reason: str) -> None:
            self.desk.report(problem=f"Not saved. {reason}")
            self.status.say(f"The last answer was not saved. {reason}")

        self._keep_draft()
        self._autosave.stop()
        self.desk.report(locked=True, note="Saving…")
        self._in_store(partial(self._session.answer, turn, self.desk.work.draft), saved, failed)

    def go_on(self) -> None:
        if not self._has_begun:  # which locks the protocol, as a look at the instructions does not
            self._has_begun = True
            self._log("signed in")
        self._is_reading = True
        self._in_store(self._session.turn, self._show_turn, self._stop)

    def pause(self, is_idle: bool = False) -> None:
        """The images leave the screen. The wait before idleness is noticed does not count."""
        self.desk.work.run_clock(False, not_counted=self._session.brief.idle_seconds * is_idle)
        self._keep_draft()
        self._log("paused for idleness" if is_idle else "paused")
        self._show_notice()

    def save_results(self) -> None:
        name = f"{FileNames().take(self._session.brief.reader)}.mammoresults"
        if chosen := QFileDialog.getSaveFileName(self, "Save results", str(Path.home() / name))[0]:
            said = self.notice.status.setText
            write = partial(write_results, self._session, Path(chosen))
            self._in_store(write, lambda _: said("Saved. Send that file to the coordinator."), said)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.viewing.background.drain(Lane.STORE)  # a save that is under way
        self._keep_draft()
        self.viewing.background.drain(Lane.STORE)
        is_safe = self._is_draft_kept
        if not (is_safe or confirm(self, "This case's answers cannot be kept.", "Quit anyway")):
            event.ignore()
            return
        self.idleness.watch(False)
        if self._has_begun:
            self._log("signed out")
        super().closeEvent(event)

    def _own_actions(self) -> list[Action]:
        return [
            Action("File", "Quit", "Ctrl+Q", self.close),
            Action("Study", "Pause", "Ctrl+P", self.pause, "pause", lambda: self.viewing.display),
        ]

    def _show_turn(self, turn: Turn | None) -> None:
        if turn is None or not self._is_reading:
            self._show_notice()
            return
        brief, viewing, is_aided = self._session.brief, self.viewing, turn.task.modality == AIDED
        is_resumed = self._turn is not None and self._turn.task == turn.task
        viewing.clear()
        self._turn, self._logged = turn, ""
        work = self.desk.work if is_resumed else Work(turn.start)
        work.saved = turn.unaided or work.saved
        self.desk.take(work)
        scales = brief.full_scales if is_aided else {}
        viewing.styles = {kind: style_of(kind, scale) for kind, scale in scales.items()}
        viewing.about_ai = brief.about_ai * is_aided
        viewing.set_overlay(kind=next(iter(scales), MapKind.GRADCAM), hidden=False, findings=True)
        failure = _NO_RESULT * (is_aided and turn.ai is None)
        hides_scores = "scores" not in brief.outputs
        self.panel.show()
        self.pages.setCurrentWidget(self.reading_page)
        viewing.show(
            Display(
                turn.exam,
                result=turn.ai,
                failure=failure,
                withheld=not is_aided,
                scores_hidden=hides_scores,
            )
        )
        self.heading.setText(turn.title)
        is_first_half = brief.is_sequential and not is_aided
        self.form.save_button.setText("Lock, and show the AI" if is_first_half else "Save and next")
        is_second_half = brief.is_sequential and is_aided
        self.desk.report(note="Your first answer is locked. Keep or change it." * is_second_half)
        self.light_box.pane.setFocus()
        self.idleness.watch(True)

    def _loaded(self) -> None:
        self.desk.work.run_clock(True)
        self.viewing.decode_ahead(self._turn.upcoming if self._turn else ())

    def _show_notice(self) -> None:
        def show(standing: Standing) -> None:
            self.notice.show_standing(standing)
            self.notice.go_button.setFocus()

        self._leave_images()
        self._in_store(self._session.standing, show, self._stop)

    def _stop(self, reason: str) -> None:
        self._leave_images()
        self.notice.status.setText(reason)
        self.notice.go_button.setEnabled(True)

    def _leave_images(self) -> None:
        self._is_reading = False
        self.idleness.watch(False)
        self.viewing.clear()
        self.heading.clear()
        self.panel.hide()
        self.pages.setCurrentWidget(self.notice)
        self.commands.refresh()

    def _keep_draft(self) -> None:
        def done(reason: str | None) -> None:
            self._is_draft_kept = reason is None
            if reason:
                self.status.say(f"Unsaved work would not survive a crash. {reason}")

        if self._turn and not self.desk.locked:
            self._in_store(
                partial(self._session.keep_draft, self._turn, self.desk.work.draft), done, done
            )

    def _log_screen(self) -> None:
        viewing, display, step = self.viewing, self.viewing.display, self.viewing.step
        if display and step and all(image in display.pictures for image in step.images):
            overlay, result = viewing.overlay, display.result
            shown = {
                "scores": result and not display.scores_hidden,
                "findings": result
                and result.findings is not None
                and overlay.findings
                and not overlay.hidden,
                overlay.kind.value: result
                and overlay.kind in viewing.styles
                and not overlay.hidden,
            }
            ai = (
                ", ".join(f"AI {name}" for name, is_on in shown.items() if is_on)
                or display.ai_status
                or "no AI"
            )
            images = " ".join(
                image.label for image in step.images if not isinstance(display.pictures[image], str)
            )
            if (what := f"showed {step.title} ({images}); {ai}") != self._logged:
                self._logged = what
                self._log(what)
                self._keep_draft()

    def _log(self, what: str) -> None:
        def failed(reason: str) -> None:
            self.status.say(f"The log cannot be written. {reason}")

        case = self._turn.task.case if self._turn else ""
        self._in_store(partial(self._session.log, what, case, timestamp()), lambda _: None, failed)

    def _in_store(
        self,
        work: Callable[[], Any],
        on_done: Callable[[Any], None],
        on_failed: Callable[[str], None],
    ) -> None:
        self.viewing.background.start(Lane.STORE, without_job(work), on_done, on_failed)
