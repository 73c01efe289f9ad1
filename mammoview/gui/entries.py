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

    def add(self, new: Sequence[Entry]) -> None:
        """An exam that is already here takes its old row, and keeps the work on it."""
        rows = defaultdict(list)
        for row, entry in enumerate(self.all):
            rows[entry.exam.identity].append(row)
        for entry in new:
            others = rows.get(entry.exam.identity, [])
            same = next((row for row in others if _replaces(entry.exam, self.all[row].exam)), None)
            if same is None:
                self.all.append(entry)
            else:
                others.remove(same)
                entry.work, self.all[same] = self.all[same].work or entry.work, entry
        self._changed()

    def replace(self, old: Sequence[Entry], new: Sequence[Entry]) -> None:
        for entry in new:
            same = next((each for each in old if each.exam.is_same(entry.exam)), None)
            entry.work = same.work if same and same.work else entry.work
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
        if self._by_person is None:
            self._by_person = defaultdict(list)
            for entry in self.all:
                self._by_person[entry.exam.person].append(entry)
        return priors_of(exam, (entry.exam for entry in self._by_person.get(exam.person, ())))

    def _changed(self) -> None:
        self._by_person = None
        self.relist()


def _replaces(new: Exam, old: Exam) -> bool:
    """Opening one of an exam's files must not take its other views out of the list."""
    return new.is_same(old) and (new.fingerprints >= old.fingerprints or new.sources == old.sources)
