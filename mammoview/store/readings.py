"""Readers' decisions. A correction is a new revision."""

from collections.abc import Sequence
from dataclasses import asdict, fields
from datetime import datetime

import sqlalchemy as sa
from pydantic import TypeAdapter
from sqlalchemy.orm import Session

from mammoview.errors import MammoViewError
from mammoview.exams.model import Exam
from mammoview.store.database import Database, timestamp
from mammoview.store.records import AiShown, Decision, Reading
from mammoview.store.schema import ExamRow, ImageRow, ReadingRow

_AI_SHOWN = TypeAdapter(tuple[AiShown, ...])


def is_same_reader(one: str, other: str) -> bool:
    return one.casefold().split() == other.casefold().split()


def readings_of(database: Database, exam: Exam, reader: str) -> list[Reading]:
    """The reader's revisions, oldest first."""
    with database.transaction() as session:
        return [_reading(row) for row in _rows(session, exam, reader)]


def save_reading(
    database: Database,
    exam: Exam,
    reader: str,
    decision: Decision,
    seconds: float,
    ai_shown: Sequence[AiShown],
) -> Reading:
    if not reader.strip():
        raise MammoViewError("Enter the reader's name.")
    if not exam.fingerprints:
        raise MammoViewError("None of this exam's images can be read, so it cannot be decided.")
    decision.check_complete(exam)
    with database.transaction(writing=True) as session:
        exam_row = _exam_row(exam)
        session.add(exam_row)
        session.flush()
        row = ReadingRow(
            exam=exam_row.id,
            reader=" ".join(reader.split()),
            revision=1 + max((each.revision for each in _rows(session, exam, reader)), default=0),
            seconds=seconds,
            ai_shown=[asdict(shown) for shown in ai_shown],
            saved_at=timestamp(),
            **asdict(decision),
        )
        session.add(row)
        return _reading(row)


def _rows(session: Session, exam: Exam, reader: str) -> list[ReadingRow]:
    # Names such as "exam 1" recur between patients, so a stored exam must also share an image.
    same_exam = (
        sa.select(ExamRow.id)
        .join(ImageRow)
        .where(ExamRow.identity == exam.identity, ImageRow.fingerprint.in_(exam.fingerprints))
    )
    query = sa.select(ReadingRow).where(ReadingRow.exam.in_(same_exam)).order_by(ReadingRow.id)
    return [row for row in session.scalars(query) if is_same_reader(row.reader, reader)]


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
        decision=Decision(**{field.name: getattr(row, field.name) for field in fields(Decision)}),
        seconds=row.seconds,
        ai_shown=_AI_SHOWN.validate_python(row.ai_shown),
        saved_at=datetime.fromisoformat(row.saved_at),
    )
