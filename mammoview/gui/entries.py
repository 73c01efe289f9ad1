"""The worklist's exams, their order and which are listed. A worker can make the entries."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from mammoview.exams.model import Exam
from mammoview.exams.patients import priors_of
from mammoview.gui.work import Work


class Status(StrEnum):
    UNREAD = "Unread"
    UNSAVED = "Not saved"
    READ = "Read"


@dataclass(eq=False, slots=True)
class Entry:
    exam: Exam
    is_read: bool = False
    score: float | None = None
    work: Work | None = None
    ai_failed: bool = False
    patient: str = field(init=False)
    words: str = field(init=False)
    """All that a search looks at, in lower case."""

    def __post_init__(self) -> None:
        exam = self.exam
        names = dict.fromkeys(filter(None, (exam.patient_name, exam.patient_id)))
        is_told_apart = names and (exam.date or exam.exam_id in names)
        self.patient = "  ".join(names if is_told_apart else [*names, exam.exam_id])
        self.words = f"{self.patient} {exam.exam_id} {exam.date}".casefold()

    @property
    def status(self) -> Status:
        if self.work and self.work.is_changed:
            return Status.UNSAVED
        return Status.READ if self.is_read else Status.UNREAD


COLUMNS: dict[str, Callable[[Entry], Any]] = {
    "Patient": lambda entry: entry.words,
    "Date": lambda entry: entry.exam.date,
    "Views": lambda entry: len(entry.exam.images),
    "Status": lambda entry: entry.status,
    "AI": lambda entry: -1 if entry.score is None else entry.score,
}
"""What each column sorts by."""


class Entries:
    """The list changes only when asked to, so that rows never move under the reader."""

    def __init__(self) -> None:
        self.all: list[Entry] = []
        self.listed: list[Entry] = []
        self.search = ""
        self.status: Status | None = None
        self.order: tuple[str, bool] | None = None
        """The column, and whether it descends."""
        self._by_person: defaultdict[str, list[Entry]] | None = None

    def add(self, new: Sequence[Entry]) -> list[Entry]:
        """Return their entries. An exam that is already here keeps its row and the work on it."""
        rows, added = defaultdict(list), []
        for number, entry in enumerate(self.all):
            rows[entry.exam.identity].append(number)
        for entry in new:
            exam, others = entry.exam, rows.get(entry.exam.identity, [])
            row = next((row for row in others if _takes_row_of(exam, self.all[row].exam)), None)
            if row is None:
                self.all.append(entry)
            elif _is_part_of(exam, (old := self.all[row]).exam):
                entry = old
            else:
                others.remove(row)
                entry.work = old.work if old.work and exam.is_same(old.exam) else entry.work
                self.all[row] = entry
            added.append(entry)
        self._changed()
        return added

    def replace(self, old: Sequence[Entry], new: Sequence[Entry]) -> None:
        """Work goes to the exam that has most of its images."""
        for before in (each for each in old if each.work):
            images = before.exam.fingerprints
            heir = max(
                new, key=lambda e: (len(images & e.exam.fingerprints), e.exam.is_same(before.exam))
            )
            if not (heir.work and heir.work.is_changed) or before.status is Status.UNSAVED:
                is_kept = heir.exam.is_same(before.exam) or before.status is Status.UNSAVED
                heir.work = before.work if is_kept else heir.work
        row, gone = self.all.index(old[0]), set(old)
        kept = [entry for entry in self.all[row:] if entry not in gone]
        self.all[row:] = [*new, *kept]
        self._changed()

    def clear(self) -> None:
        self.all = []
        self._changed()

    def relist(self) -> None:
        listed = self.all
        for word in self.search.casefold().split():
            listed = [entry for entry in listed if word in entry.words]
        if self.status:
            listed = [entry for entry in listed if entry.status is self.status]
        if self.order:
            listed = sorted(listed, key=COLUMNS[self.order[0]], reverse=self.order[1])
        self.listed = list(listed)

    def row_of(self, entry: Entry | None) -> int | None:
        try:
            return None if entry is None else self.listed.index(entry)
        except ValueError:
            return None

    def after(self, entry: Entry | None) -> Iterable[Entry]:
        """The other listed exams, from the next one round to the one before."""
        row = self.row_of(entry)
        return self.listed if row is None else [*self.listed[row + 1 :], *self.listed[:row]]

    def unread_after(self, entry: Entry | None) -> Iterable[Entry]:
        return (each for each in self.after(entry) if not each.is_read)

    def priors(self, exam: Exam) -> list[Exam]:
        return priors_of(exam, self._hers(exam))

    def has_later(self, exam: Exam) -> bool:
        return any(priors_of(other, [exam]) for other in self._hers(exam))

    def _hers(self, exam: Exam) -> list[Exam]:
        if self._by_person is None:
            self._by_person = defaultdict(list)
            for entry in self.all:
                self._by_person[entry.exam.person].append(entry)
        return [entry.exam for entry in self._by_person.get(exam.person, ())] if exam.person else []

    def _changed(self) -> None:
        self._by_person = None
        self.relist()


def _takes_row_of(new: Exam, old: Exam) -> bool:
    """Also where the same files now hold other images."""
    return new.is_same(old) or new.sources == old.sources


def _is_part_of(new: Exam, old: Exam) -> bool:
    """Opening one of an exam's files must not take its other views out of the list."""
    return new.fingerprints < old.fingerprints and set(new.images) < set(old.images)
