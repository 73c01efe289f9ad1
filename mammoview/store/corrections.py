"""The sides, views and pixel spacings that the user has set."""

from dataclasses import asdict, replace
from datetime import UTC, datetime

import sqlalchemy as sa

from mammoview.exams.corrections import Assignment, Corrections, assignment_key
from mammoview.exams.model import Exam, Image
from mammoview.store.database import Database
from mammoview.store.records import restored
from mammoview.store.schema import AssignmentRow, SpacingRow


def stored_corrections(database: Database) -> Corrections:
    with database.transaction() as session:
        assignments = session.scalars(sa.select(AssignmentRow))
        return Corrections(
            {row.key: restored(Assignment, row.content) for row in assignments},
            {row.fingerprint: row.millimetres for row in session.scalars(sa.select(SpacingRow))},
        )


def save_assignment(
    database: Database, exam: Exam, image: Image, assignment: Assignment | None
) -> None:
    """None goes back to what the file says."""
    key = assignment_key(exam, image)
    with database.transaction(writing=True) as session:
        session.execute(sa.delete(AssignmentRow).where(AssignmentRow.key == key))
        if assignment:
            made = replace(assignment, made=datetime.now(UTC).isoformat(timespec="microseconds"))
            session.add(AssignmentRow(key=key, content=asdict(made)))


def save_spacing(database: Database, exam: Exam, millimetres: float | None) -> None:
    """Remember the spacing for the exam's images that state none; None forgets it."""
    with database.transaction(writing=True) as session:
        for image in (each.as_listed or each for each in exam.images):
            key = assignment_key(exam, image)
            session.execute(sa.delete(SpacingRow).where(SpacingRow.fingerprint == key))
            if image.fingerprint and image.with_spacing(millimetres) is not image:
                session.add(SpacingRow(fingerprint=key, millimetres=millimetres))
