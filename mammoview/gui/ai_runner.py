"""Scoring the exam on screen, and then the ones to come."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from mammoview.exams.model import Exam
from mammoview.gui.background import Lane, without_job
from mammoview.gui.entries import Entry
from mammoview.gui.review import Review
from mammoview.hanging.map_styles import map_styles
from mammoview.hanging.shelf import Shelf, as_loaded
from mammoview.jobs.job import Job, Progress
from mammoview.jobs.scoring import ScoringService
from mammoview.scoring.models import Models
from mammoview.scoring.result import MapKind, Result
from mammoview.scoring.wording import summarise


class AiRunner(QObject):
    models_changed = Signal()

    def __init__(self, review: Review, automatic: bool) -> None:
        super().__init__(review)
        self.automatic = automatic
        self.whole_list = False
        """Go on through every listed exam, not only the next few."""
        self._review, self._viewing = review, review.viewing
        self._job = Job()
        self._ahead: tuple[Entry, Job] | None = None
        self._is_waiting = True
        """For the exam on screen, which goes first."""
        self._describe_models()
        review.leaving.connect(self._leave)
        review.list_changed.connect(self._score_ahead)
        self._viewing.loaded.connect(self._look_up)
        self._viewing.changed.connect(self._link_views)

    def set_models(self, models: Models) -> None:
        """A running batch keeps the models that it began with."""
        review = self._review
        review.service = ScoringService(models, review.database)
        self._cancel_ahead()
        for entry in review.entries.all:
            entry.score, entry.ai_failed = None, False
        if review.entry:
            review.choose(review.entry)
        self._describe_models()
        review.look_up_again()
        self.models_changed.emit()

    def set_automatic(self, automatic: bool) -> None:
        self.automatic = automatic
        if automatic:
            self.score()
            self._score_ahead()

    def set_whole_list(self, whole_list: bool) -> None:
        self.whole_list = whole_list
        self._is_waiting = bool(self._viewing.display and self._viewing.display.progress)
        self._score_ahead()

    def score(self) -> None:
        """Run the networks on the exam on screen, unless it has a result or is being scored."""
        display = self._viewing.display
        if display and display.loaded and display.can_be_scored:
            if self._ahead and self._ahead[0] is not self._review.entry:
                self._cancel_ahead()
            self._is_waiting = True
            self._viewing.update(progress=Progress("Waiting for the networks"), failure="")
            self._start(Lane.SCORE, partial(self._review.service.score, display.loaded), self._show)

    def stop(self) -> None:
        self._leave()
        self._cancel_ahead()
        self.whole_list = False
        if self._viewing.overlay.kind is MapKind.LINKS:
            self._viewing.set_overlay(kind=MapKind.GRADCAM)
        self._viewing.update(progress=None, links_asked=False)

    def _describe_models(self) -> None:
        models, viewing = self._review.service.models, self._viewing
        viewing.styles = map_styles(models)
        viewing.about_ai = f"Not the chance of cancer. {summarise(models)}"
        viewing.multiview_title = models.transformer.card.architecture.title
        viewing.set_overlay(kind=MapKind.GRADCAM)

    def _leave(self) -> None:
        self._job.cancel()
        self._is_waiting = True

    def _look_up(self) -> None:
        """Not on the networks' thread, where it would wait for another exam."""

        def found(result: Result | None) -> None:
            if result is None and self.automatic:
                self.score()
            else:
                self._show(result)

        if (display := self._viewing.display) and display.loaded:
            find = partial(self._review.service.stored, display.loaded)
            self._start(Lane.DECODE, without_job(find), found)

    def _show(self, result: Result | None, failure: str = "") -> None:
        self._viewing.update(result=result, progress=None, failure=failure)
        if entry := self._review.entry:
            self._note(entry, result, bool(failure))
        self._is_waiting = False
        self._score_ahead()

    def _note(self, entry: Entry, result: Result | None, failed: bool) -> None:
        entry.score, entry.ai_failed = result.scores.score if result else None, failed
        self._review.entry_changed.emit()

    def _link_views(self) -> None:
        viewing, display = self._viewing, self._viewing.display
        is_wanted = viewing.overlay.kind is MapKind.LINKS
        if is_wanted and display and display.result and display.loaded and not display.links_asked:
            self._cancel_ahead()
            viewing.update(links_asked=True, progress=Progress("Linking the views"))
            work = partial(self._review.service.links, display.loaded)
            self._start(Lane.SCORE, work, lambda links: viewing.update(links=links, progress=None))

    def _start(
        self, lane: Lane, work: Callable[[Job], Any], on_done: Callable[[Any], None]
    ) -> None:
        """Whatever comes back after the reader has moved on, or has stopped it, is dropped."""
        viewing = self._viewing

        def if_wanted(callback: Callable[[Any], None]) -> Callable[[Any], None]:
            return viewing.if_current(lambda value: None if job.cancelled else callback(value))

        def failed(reason: str) -> None:
            self._show(viewing.display.result if viewing.display else None, reason)

        self._job.cancel()
        job = self._job = viewing.background.start(
            lane,
            work,
            if_wanted(on_done),
            if_wanted(failed),
            if_wanted(lambda progress: viewing.update(progress=progress)),
        )

    def _score_ahead(self) -> None:
        review, service = self._review, self._review.service
        if self._ahead or self._is_waiting:
            return
        near = review.upcoming if self.automatic else []
        wanted = [*near, *(review.entries.after(review.entry) if self.whole_list else ())]
        entry = next((e for e in wanted if e.score is None and not e.ai_failed), None)
        if entry is None:
            return

        def ended(result: Result | None = None, failed: bool = False) -> None:
            self._ahead = None
            if service is review.service and (result or failed):
                self._note(entry, result, failed)
            self._score_ahead()

        work = partial(_score, service, self._viewing.shelf, entry.exam)
        job = review.background.start(
            Lane.SCORE, work, ended, lambda _: ended(failed=True), on_cancelled=ended
        )
        self._ahead = entry, job

    def _cancel_ahead(self) -> None:
        if self._ahead:
            self._ahead[1].cancel()


def _score(service: ScoringService, shelf: Shelf, exam: Exam, job: Job) -> Result:
    """On a worker thread. It puts nothing on the shelf, where it could push out what is wanted."""
    loaded = as_loaded(exam, shelf.ready(exam.slots.values()))
    if loaded is None:
        return service.score_files(exam, job)
    return service.stored(loaded) or service.score(loaded, job, urgent=False)
