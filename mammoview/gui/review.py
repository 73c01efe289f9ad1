"""The course of a review: opening, showing, scoring and deciding exams."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from mammoview.arrays import Doubles
from mammoview.errors import MammoViewError
from mammoview.exams.indexing import index_paths
from mammoview.exams.loading import load_exam
from mammoview.exams.model import Exam, Index, Slot
from mammoview.gui.background import Background, Lane
from mammoview.gui.map_styles import map_styles
from mammoview.gui.state import Display, Entry, OverlayChoice
from mammoview.hanging.sampling import Pyramid
from mammoview.jobs.job import Job, Progress
from mammoview.jobs.scoring import ScoringService
from mammoview.scoring.models import Models
from mammoview.scoring.result import GRADCAM_PARTS, MapKind
from mammoview.store.database import Database
from mammoview.store.readings import is_same_reader, readings_of, save_reading
from mammoview.store.records import Decision, Reading
from mammoview.store.spacings import save_spacing


class Review(QObject):
    """Owns the state that the widgets show."""

    entries_changed = Signal()
    entry_chosen = Signal()
    readings_changed = Signal()
    draft_changed = Signal()
    display_changed = Signal()
    indexing = Signal(object)
    """A Progress, or None at the end."""
    indexed = Signal(object)
    failed = Signal(str)
    models_changed = Signal()

    def __init__(self, database: Database, service: ScoringService, parent: QObject) -> None:
        super().__init__(parent)
        self.service = service
        self.styles = map_styles(service.models)
        self.background = Background(self)
        self.entries: list[Entry] = []
        self.entry: Entry | None = None
        self.display: Display | None = None
        self.overlay = OverlayChoice()
        self.reader = ""
        self._database = database
        self._exam_job = Job()
        self._index_jobs: list[Job] = []
        self._turn = 0

    def open(self, paths: Sequence[Path]) -> None:
        """Add the exams under `paths` to the worklist and show the first."""
        self.indexing.emit(Progress("Finding exams"))
        work, add = partial(_index, tuple(paths)), partial(self._add, self._place)
        job = self.background.start(
            Lane.INDEX, work, add, self._index_failed, self.indexing.emit, self._index_ended
        )
        self._index_jobs.append(job)

    def cancel_opening(self) -> None:
        for job in self._index_jobs:
            job.cancel()

    def choose(self, entry: Entry) -> None:
        """Show an exam. All that belongs to the one before leaves the screen at once."""
        self._exam_job.cancel()
        self._turn += 1
        if self.entry:
            self.entry.set_on_screen(False)
        self.entry = entry
        self._show(Display(entry.exam))
        self.entry_chosen.emit()
        work = partial(_load, entry.exam, self.service)
        self._start_for_exam(Lane.DECODE, work, self._loaded)

    def step(self, by: int) -> None:
        if self.entry and 0 <= (row := self.entries.index(self.entry) + by) < len(self.entries):
            self.choose(self.entries[row])

    def score(self) -> None:
        """Run the networks on the exam on screen, unless it has a result or is being scored."""
        display = self.display
        if display and display.loaded and display.can_be_scored:
            self._update(progress=Progress("Waiting for the networks"), failure="")
            work = partial(self.service.score, display.loaded)
            self._start_for_exam(
                Lane.SCORE, work, lambda result: self._update(result=result, progress=None)
            )

    def cancel_scoring(self) -> None:
        if self.display and self.display.progress:
            self._exam_job.cancel()
            self._turn += 1
            if self.overlay.kind is MapKind.LINKS and self.display.result:
                self.overlay = replace(self.overlay, kind=MapKind.GRADCAM)
            self._update(progress=None, links_asked=False)

    def set_overlay(self, **changes: Any) -> None:
        self.overlay = replace(self.overlay, **changes)
        self._show(self.display)

    def next_gradcam_part(self) -> None:
        kinds = [kind for kind in (MapKind.GRADCAM, *GRADCAM_PARTS) if kind in self.styles]
        now = kinds.index(self.overlay.kind) if self.overlay.kind in kinds else 0
        self.set_overlay(kind=kinds[(now + 1) % len(kinds)], hidden=False)

    def point_at(self, slot: Slot, file_point: Doubles) -> None:
        if self.overlay.kind is MapKind.LINKS:
            self._update(pointer=(slot, file_point))

    def set_models(self, models: Models) -> None:
        """A running batch keeps the models that it began with."""
        self.service = ScoringService(models, self._database)
        self.styles = map_styles(models)
        self.overlay = replace(self.overlay, kind=MapKind.GRADCAM)
        if self.entry:
            self.choose(self.entry)
        self.models_changed.emit()

    def set_spacing(self, millimetres: float | None) -> None:
        if self.entry:
            save_spacing(self._database, self.entry.exam, millimetres)
            self.choose(self.entry)

    def set_reader(self, name: str) -> None:
        """A first draft stays, with its clock, since a name is often put right after answering."""
        if name == self.reader:
            return
        if self.reader and not is_same_reader(name, self.reader):
            for entry in self.entries:
                if entry.draft and self.readings(entry):
                    raise MammoViewError(
                        f"First save or undo {self.reader}'s correction of {entry.exam.title}."
                    )
            for entry in self.entries:
                if entry.draft is None:
                    entry.start_afresh()
        self.reader = name
        self._show(self.display)
        self.readings_changed.emit()

    def readings(self, entry: Entry) -> list[Reading]:
        return readings_of(self._database, entry.exam, self.reader)

    def set_draft(self, draft: Decision | None) -> None:
        if self.entry:
            self.entry.draft = draft
            self.draft_changed.emit()

    def save(self, decision: Decision) -> None:
        """Store a reading of the exam on screen. If that fails, the draft is kept."""
        if entry := self.entry:
            seconds = round(entry.seconds, 2)
            save_reading(self._database, entry.exam, self.reader, decision, seconds, entry.ai_shown)
            entry.draft = None
            entry.start_afresh()
            self._show(self.display)
            self.readings_changed.emit()

    @property
    def _place(self) -> object:
        """Changes when the reader moves on or types."""
        return self.entry, self.entry and self.entry.draft

    def _add(self, place_when_asked: object, index: Index) -> None:
        known = {(entry.exam.identity, entry.exam.fingerprints): entry for entry in self.entries}
        opened = []
        for exam in index.exams:
            entry = known.pop((exam.identity, exam.fingerprints), None)
            if entry is None:
                self.entries.append(entry := Entry(exam))
            entry.exam = exam
            opened.append(entry)
        self.entries_changed.emit()
        # A reader who went on working meanwhile must not be typing into another exam.
        if opened and self._place == place_when_asked:
            self.choose(opened[0])
        self._index_ended()
        self.indexed.emit(index)

    def _index_failed(self, reason: str) -> None:
        self._index_ended()
        self.failed.emit(reason)

    def _index_ended(self) -> None:
        self._index_jobs.pop(0)
        self.indexing.emit(None)

    def _start_for_exam(
        self, lane: Lane, work: Callable[[Job], Any], on_done: Callable[[Any], None]
    ) -> None:
        """Whatever comes back after the reader has moved on is dropped here."""
        turn = self._turn

        def if_current(callback: Callable[[Any], None]) -> Callable[[Any], None]:
            return lambda value: callback(value) if turn == self._turn else None

        self._exam_job = self.background.start(
            lane,
            work,
            if_current(on_done),
            if_current(lambda reason: self._update(failure=reason, progress=None)),
            if_current(lambda progress: self._update(progress=progress)),
        )

    def _loaded(self, display: Display) -> None:
        if self.entry:
            self.entry.set_on_screen(True)
        self._show(display)
        self.score()

    def _update(self, **changes: Any) -> None:
        if self.display:
            self._show(replace(self.display, **changes))

    def _show(self, display: Display | None) -> None:
        self.display = display
        if self.entry and display and display.result:
            self.entry.note_ai(display, self.overlay)
            if self.overlay.kind is MapKind.LINKS and display.loaded and not display.links_asked:
                self.display = replace(
                    display, links_asked=True, progress=Progress("Linking the views")
                )
                work = partial(self.service.links, display.loaded)
                self._start_for_exam(
                    Lane.SCORE, work, lambda links: self._update(links=links, progress=None)
                )
        self.display_changed.emit()


def _index(paths: Sequence[Path], job: Job) -> Index:
    """On a worker thread."""
    return index_paths(paths, job.counter("Finding exams"))


def _load(listed: Exam, service: ScoringService, job: Job) -> Display:
    """On a worker thread."""
    loaded = load_exam(service.as_remembered(listed))
    job.check()
    pyramids = {slot: Pyramid(image) for slot, image in loaded.images.items()}
    return Display(loaded.exam, loaded, pyramids, result=service.stored(loaded))
