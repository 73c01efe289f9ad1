"""The course of an ordinary review: opening exams, and moving between them."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from mammoview.exams.model import Exam, Index
from mammoview.gui.background import Lane
from mammoview.gui.desk import Desk
from mammoview.gui.entries import Entries, Entry, Status
from mammoview.gui.state import Display
from mammoview.gui.viewing import Viewing
from mammoview.gui.work import Work
from mammoview.jobs.job import Job, Progress
from mammoview.jobs.scoring import ScoringService
from mammoview.store.database import Database
from mammoview.store.drafts import drafts_of
from mammoview.store.readings import are_read

_EXAMS_AHEAD = 2


class Review(QObject):
    list_changed = Signal()
    entry_changed = Signal()
    """Some entry's status or score."""
    leaving = Signal()
    """The exam on screen is about to be left."""
    indexing = Signal(object)
    """A Progress, or None at the end."""
    indexed = Signal(object)
    failed = Signal(str)

    def __init__(
        self, viewing: Viewing, desk: Desk, database: Database, service: ScoringService
    ) -> None:
        super().__init__(viewing)
        self.viewing, self.desk, self.database, self.service = viewing, desk, database, service
        self.background = viewing.background
        self.entries = Entries()
        self.entry: Entry | None = None
        self.reader = ""
        self._index_jobs: list[Job] = []
        viewing.loaded.connect(self._loaded)
        self.list_changed.connect(self._decode_ahead)

    @property
    def upcoming(self) -> list[Entry]:
        """Where Save and next, and Next exam, would lead."""
        unread = islice(self.entries.unread_after(self.entry), _EXAMS_AHEAD)
        return list(dict.fromkeys([*islice(self.entries.after(self.entry), 1), *unread]))

    @property
    def priors(self) -> list[Exam]:
        return self.entries.priors(self.entry.exam) if self.entry else []

    def open(self, paths: Sequence[Path], stay: bool = False) -> None:
        """List the exams under `paths` and show the first unread, unless told to `stay`."""
        self._list(partial(_index, tuple(paths)), stay)

    def open_listed(self, exam: Exam) -> None:
        """List and show an exam that has been found already."""
        self._list(lambda _: Index((exam,), ()), stay=False)

    def _list(self, find: Callable[[Job], Index], stay: bool) -> None:
        self.indexing.emit(Progress("Finding exams"))
        work = partial(_found, find, self.database, self.service, self.reader)
        add = partial(self._add, None if stay else self._place, self._listed_for)
        job = self.background.start(
            Lane.INDEX, work, add, self._index_failed, self.indexing.emit, self._index_ended
        )
        self._index_jobs.append(job)

    def cancel_opening(self) -> None:
        for job in self._index_jobs:
            job.cancel()

    def choose(self, entry: Entry) -> None:
        self._leave()
        self.entry = entry
        entry.work = entry.work or Work()
        self.desk.take(entry.work)
        self.viewing.show(Display(entry.exam, next(iter(self.priors), None)))

    def step(self, by: int) -> None:
        row = self.entries.row_of(self.entry)
        if 0 <= (row := 0 if row is None else row + by) < len(self.entries.listed):
            self.choose(self.entries.listed[row])

    def next_unread(self) -> bool:
        if entry := next(iter(self.entries.unread_after(self.entry)), None):
            self.choose(entry)
        return entry is not None

    def close_all(self) -> None:
        self._leave()
        self.entry = None
        self.desk.take(Work())
        self.entries.clear()
        self.list_changed.emit()
        self.viewing.exam_changed.emit()

    def correct(self, store: Callable[[], None], shown: Path) -> None:
        """Store a correction of the exam on screen, then show the exam with the file `shown`."""
        if (entry := self.entry) is None:
            return
        old, listed_for = [entry], self._listed_for
        if entry.exam.by_name:  # pictures can move between a folder's exams
            folder = entry.exam.folder
            old = [e for e in self.entries.all if e.exam.by_name and e.exam.folder == folder]

        def done(new: list[Entry]) -> None:
            self._check_listed_for(listed_for, new)
            if all(each in self.entries.all for each in old):
                self.entries.replace(old, new)
                self.list_changed.emit()
            if listed_for != self._listed_for:
                self.look_up_again()
            if self.entry in old:
                self.choose(next(e for e in new if any(i.path == shown for i in e.exam.images)))

        exams = [each.exam for each in old]
        work = partial(_correct, store, exams, self.database, self.service, self.reader)
        self.background.start(Lane.STORE, work, done, self.failed.emit)

    def look_up_again(self) -> None:
        """After a change of reader or models: what the store holds on every exam."""
        entries, listed_for = list(self.entries.all), self._listed_for

        def done(fresh: list[Entry]) -> None:
            if listed_for == self._listed_for:
                for entry, known in zip(entries, fresh, strict=True):
                    entry.is_read, entry.score = known.is_read, known.score
                    if known.work and not (entry.work and entry.work.is_changed):
                        entry.work = known.work
                if self.entry and self.entry.work is not self.desk.work:
                    self.choose(self.entry)
                self.entries.relist()
                self.list_changed.emit()

        exams = [entry.exam for entry in entries]
        work = partial(_entries, exams, self.database, self.service, self.reader)
        self.background.start(Lane.STORE, work, done, self.failed.emit)

    @property
    def _place(self) -> object:
        """Changes when the reader moves on or types."""
        return self.entry, self.desk.decision

    @property
    def _listed_for(self) -> object:
        return self.reader, self.service

    def _leave(self) -> None:
        self.leaving.emit()
        self.viewing.clear()

    def _loaded(self) -> None:
        self.desk.work.run_clock(True)
        self._decode_ahead()

    def _decode_ahead(self) -> None:
        if self.viewing.display and self.viewing.display.loaded:
            self.viewing.decode_ahead([entry.exam for entry in self.upcoming])

    def _add(self, place: object, listed_for: object, found: tuple[Index, list[Entry]]) -> None:
        index, new = found
        # A reader who went on working meanwhile must not be typing into another exam.
        moves_on = place == self._place or self.entry is None
        self._check_listed_for(listed_for, new)
        added = self.entries.add(new)
        self.list_changed.emit()
        if added and moves_on:
            self.choose(self._first_to_read(added))
        elif self.entry and self.entry not in self.entries.all:
            heir = next((entry for entry in added if entry.work is self.entry.work), added[0])
            self.choose(heir)
        else:
            self.viewing.set_prior(next(iter(self.priors), None))
        if listed_for != self._listed_for:
            self.look_up_again()
        self._index_ended()
        self.indexed.emit(index)

    def _check_listed_for(self, listed_for: object, new: Sequence[Entry]) -> None:
        """What was looked up for another reader, or other models, must not be used."""
        if listed_for != self._listed_for:
            for entry in new:
                entry.work, entry.is_read, entry.score = None, False, None

    def _first_to_read(self, added: Sequence[Entry]) -> Entry:
        """A draft, or else an unread exam that is not merely a prior."""
        drafts = (entry for entry in added if entry.status is Status.UNSAVED)
        due = (e for e in added if not (e.is_read or self.entries.has_later(e.exam)))
        return next(drafts, None) or next(due, added[0])

    def _index_failed(self, reason: str) -> None:
        self._index_ended()
        self.failed.emit(reason)

    def _index_ended(self) -> None:
        self._index_jobs.pop(0)
        self.indexing.emit(None)


def _index(paths: Sequence[Path], job: Job) -> Index:
    """On a worker thread."""
    from mammoview.exams.indexing import index_paths  # the window starts without pydicom

    return index_paths(paths, job.counter("Finding exams"))


def _found(
    find: Callable[[Job], Index], database: Database, service: ScoringService, reader: str, job: Job
) -> tuple[Index, list[Entry]]:
    """On a worker thread."""
    index = find(job)
    return index, _entries(service.as_remembered(index.exams), database, service, reader, job)


def _correct(
    store: Callable[[], None],
    exams: Sequence[Exam],
    database: Database,
    service: ScoringService,
    reader: str,
    job: Job,
) -> list[Entry]:
    """On a worker thread."""
    store()
    return _entries(service.as_remembered(exams), database, service, reader, job)


def _entries(
    exams: Sequence[Exam], database: Database, service: ScoringService, reader: str, _: Job
) -> list[Entry]:
    """On a worker thread."""
    known = zip(
        exams,
        are_read(database, exams, reader),
        service.listed_scores(exams),
        drafts_of(database, exams, reader),
        strict=True,
    )
    return [
        Entry(exam, read, score, Work(draft) if draft else None)
        for exam, read, score, draft in known
    ]
