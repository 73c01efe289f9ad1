"""Loading and saving the named reader's decisions and drafts, off the GUI thread."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from mammoview.gui.autosave import Autosave
from mammoview.gui.background import Lane, without_job
from mammoview.gui.entries import Entry
from mammoview.gui.review import Review
from mammoview.gui.work import Work
from mammoview.store.drafts import save_draft
from mammoview.store.readings import is_covered, readings_of, save_reading
from mammoview.store.records import Decision, Reading, reader_key


class Ledger(QObject):
    said = Signal(str)

    def __init__(self, review: Review) -> None:
        super().__init__(review)
        self._review, self._desk = review, review.desk
        self.are_drafts_kept = True
        self.autosave = Autosave(review.desk, self._keep_draft)
        review.viewing.exam_changed.connect(self._look_up)
        review.leaving.connect(self.autosave.now)
        review.desk.edited.connect(review.entry_changed)

    def set_reader(self, name: str) -> None:
        """Drafts stay with the reader who made them, unless that reader had no name yet."""
        review, before = self._review, self._review.reader
        self.autosave.now()
        review.reader = name
        if reader_key(name) == reader_key(before):
            return
        for entry in review.entries.all:
            if entry.work and before:
                entry.work = None
            elif entry.work and entry.work.is_changed:
                for reader, draft in ((name, entry.work.draft), (before, None)):
                    self._store(partial(save_draft, review.database, entry.exam, reader, draft))
        if before and review.entry:
            if self._desk.work.is_changed:
                self.said.emit(f"The unsaved decision stays with {before}.")
            review.choose(review.entry)
        else:
            self._look_up()
        review.look_up_again()

    def save(self, then_next: bool) -> None:
        review, entry, work = self._review, self._review.entry, self._desk.work
        if entry is None:
            return
        if entry.is_read and not work.is_changed:
            self._go_on(then_next)
            return

        def saved(reading: Reading) -> None:
            work.start_next_revision(reading.decision)
            for each in review.entries.all:  # its row may have been opened again meanwhile
                each.is_read = each.is_read or each.work is work
            review.entry_changed.emit()
            if work is self._desk.work:
                self._desk.report(note=_describe(reading))
                self._go_on(then_next)

        def failed(reason: str) -> None:
            if work is self._desk.work:
                self._desk.report(problem=f"Not saved. {reason}")
            else:
                review.failed.emit(f"A decision was not saved, and is still a draft. {reason}")

        self.autosave.now()
        self._desk.report(locked=True, note="Saving…")
        save = partial(save_reading, review.database, entry.exam, review.reader, work.draft)
        review.background.start(Lane.STORE, without_job(save), saved, failed)

    def _go_on(self, then_next: bool) -> None:
        if then_next and not self._review.next_unread():
            self.said.emit("No unread exam is left in the list.")

    def _look_up(self) -> None:
        """An exam that is known to be unread can be decided at once."""
        review, entry, work = self._review, self._review.entry, self._desk.work
        self._desk.report(locked=entry is None or entry.is_read or work.is_changed)
        if entry:
            find = partial(readings_of, review.database, entry.exam, review.reader)
            failed = review.viewing.if_current(lambda reason: self._desk.report(problem=reason))
            found = review.viewing.if_current(partial(self._found, entry, work))
            review.background.start(Lane.STORE, without_job(find), found, failed)

    def _found(self, entry: Entry, work: Work, readings: list[Reading]) -> None:
        entry.is_read = is_covered(entry.exam, {image for e in readings for image in e.images})
        work.seen.update(key for each in readings for key in each.seen)
        work.set_saved(readings[-1].decision if readings else Decision())
        if self._desk.note != "Saving…":
            is_stale = bool(readings) and not entry.is_read
            self._desk.report(
                note=_describe(readings[-1]) if readings else "Not read yet.",
                problem="Images were added or reassigned since this decision." * is_stale,
            )
        self._review.entry_changed.emit()

    def _keep_draft(self) -> None:
        review, work = self._review, self._desk.work
        if review.entry and review.entry.work is work:
            draft = work.draft if work.is_changed else None
            exam, priors = review.entry.exam, review.priors
            self._store(partial(save_draft, review.database, exam, review.reader, draft, priors))

    def _store(self, write: Callable[[], Any]) -> None:
        def failed(reason: str) -> None:
            self.are_drafts_kept = False
            self.said.emit(f"Unsaved work would not survive a crash. {reason}")

        self._review.background.start(Lane.STORE, without_job(write), lambda _: None, failed)


def _describe(reading: Reading) -> str:
    return f"Revision {reading.revision} saved {reading.saved_at.astimezone():%Y-%m-%d %H:%M}."
