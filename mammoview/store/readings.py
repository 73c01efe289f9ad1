"""Readers' decisions. A correction is a new revision."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import asdict
from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.orm import Session

from mammoview.errors import MammoViewError
from mammoview.exams.model import Exam
from mammoview.store.database import Database, among, timestamp
from mammoview.store.drafts import drop_draft
from mammoview.store.records import AiShown, Decision, Draft, Reading, reader_key, restored
from mammoview.store.schema import ExamRow, ImageRow, ReadingRow

_DECISION_COLUMNS = (
    "birads_right",
    "birads_left",
    "density",
    "recall",
    "score",
    "comment",
    "marks",
)


def readings_of(database: Database, exam: Exam, reader: str | None) -> list[Reading]:
    """The reader's revisions or, for None, everyone's; oldest first."""
    with database.transaction() as session:
        return [_reading(row) for row in _rows(session, exam, reader)]


def are_read(database: Database, exams: Sequence[Exam], reader: str) -> list[bool]:
    """For each exam, whether the reader has saved a decision on it as it now stands."""
    query = (
        sa.select(ReadingRow.reader, ExamRow.identity, ImageRow.fingerprint, ImageRow.slot)
        .select_from(ReadingRow)
        .join(ExamRow)
        .join(ImageRow)
        .where(among(ExamRow.identity, [exam.identity for exam in exams]))
    )
    key, read = reader_key(reader), defaultdict(set)
    with database.transaction() as session:
        for name, identity, fingerprint, slot in session.execute(query):
            if reader_key(name) == key:
                read[identity].add((fingerprint, slot))
    return [exam.identity in read and is_covered(exam, read[exam.identity]) for exam in exams]


def is_covered(exam: Exam, read: Collection[tuple[str, str | None]]) -> bool:
    """`read` holds fingerprints with their slots. An added or reassigned image needs a new read."""
    images = [each for each in exam.images if each.fingerprint and each.is_diagnostic]
    return bool(images) and all((each.fingerprint, exam.slot_of(each)) in read for each in images)


def all_readings(database: Database) -> list[tuple[str, str, Reading, bool]]:
    """Oldest first: the exam's id, the patient's, the reading, and whether it is the latest."""
    query = (
        sa.select(ReadingRow, ExamRow)
        .join(ExamRow)
        .options(sa.orm.selectinload(ExamRow.images))
        .order_by(ReadingRow.id.desc())
    )
    found, later = [], set[tuple[str, str, str]]()
    with database.transaction() as session:
        for row, exam in session.execute(query):
            keys = {
                (reader_key(row.reader), exam.identity, each.fingerprint) for each in exam.images
            }
            found.append((exam.exam_id, exam.patient_id, _reading(row), keys.isdisjoint(later)))
            later |= keys
    return found[::-1]


def check_can_save(exam: Exam, reader: str, decision: Decision) -> None:
    if not reader.strip():
        raise MammoViewError("Enter the reader's name.")
    if not any(image.fingerprint and image.is_diagnostic for image in exam.images):
        raise MammoViewError("None of this exam's images can be read, so it cannot be decided.")
    if not exam.sides:
        raise MammoViewError("First assign a side and view.")
    decision.check_complete(exam)


def save_reading(database: Database, exam: Exam, reader: str, draft: Draft) -> Reading:
    """The reader's stored draft goes in the same transaction."""
    check_can_save(exam, reader, draft.decision)
    decision = asdict(draft.decision.relabelled(exam))
    with database.transaction(writing=True) as session:
        earlier = _rows(session, exam, reader)
        row = ReadingRow(
            exam_row=_exam_row(exam),
            reader=" ".join(reader.split()),
            revision=1 + max((each.revision for each in earlier), default=0),
            seconds=draft.seconds,
            ai_shown=[asdict(shown) for shown in draft.ai_shown],
            unseen=[image.label for image in draft.unseen(exam)],
            seen=list(draft.seen),
            saved_at=timestamp(),
            **{name: decision[name] for name in _DECISION_COLUMNS},
        )
        session.add(row)
        drop_draft(session, exam, reader)
        return _reading(row)


def _rows(session: Session, exam: Exam, reader: str | None) -> list[ReadingRow]:
    # As in `Exam.is_same`.
    same_exam = (
        sa.select(ExamRow.id)
        .join(ImageRow)
        .where(ExamRow.identity == exam.identity, ImageRow.fingerprint.in_(exam.fingerprints))
    )
    query = sa.select(ReadingRow).where(ReadingRow.exam.in_(same_exam)).order_by(ReadingRow.id)
    rows = session.scalars(query)
    return [row for row in rows if reader is None or reader_key(row.reader) == reader_key(reader)]


def _exam_row(exam: Exam) -> ExamRow:
    images = [
        ImageRow(fingerprint=image.fingerprint, slot=exam.slot_of(image), path=_text(image.path))
        for image in exam.images
        if image.fingerprint
    ]
    return ExamRow(
        identity=exam.identity,
        exam_id=_text(exam.exam_id),
        patient_id=exam.patient_id,
        images=images,
    )


def _text(name: object) -> str:
    """A file's name need not be valid Unicode."""
    return str(name).encode(errors="backslashreplace").decode()


def _reading(row: ReadingRow) -> Reading:
    return Reading(
        reader=row.reader,
        revision=row.revision,
        decision=restored(Decision, {name: getattr(row, name) for name in _DECISION_COLUMNS}),
        seconds=row.seconds,
        ai_shown=tuple(restored(AiShown, each) for each in row.ai_shown),
        unseen=tuple(row.unseen),
        seen=tuple(row.seen),
        images=frozenset((each.fingerprint, each.slot) for each in row.exam_row.images),
        saved_at=datetime.fromisoformat(row.saved_at),
    )
