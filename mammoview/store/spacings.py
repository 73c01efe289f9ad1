"""Pixel spacings that the user has set."""

from dataclasses import replace

import sqlalchemy as sa

from mammoview.exams.model import Exam, SpacingSource
from mammoview.store.database import Database
from mammoview.store.schema import SpacingRow


def with_stored_spacing(database: Database, exam: Exam) -> Exam:
    """The exam with the remembered spacing on each image that would otherwise be assumed one."""
    query = sa.select(SpacingRow).where(SpacingRow.fingerprint.in_(exam.fingerprints))
    with database.transaction() as session:
        stored = {row.fingerprint: row.millimetres for row in session.scalars(query)}
    images = (image.with_spacing(stored.get(image.fingerprint)) for image in exam.images)
    return replace(exam, images=tuple(images))


def save_spacing(database: Database, exam: Exam, millimetres: float | None) -> None:
    """Remember the spacing for the exam's images that state none; None forgets it."""
    with database.transaction(writing=True) as session:
        session.execute(sa.delete(SpacingRow).where(SpacingRow.fingerprint.in_(exam.fingerprints)))
        for image in exam.with_spacing(millimetres).images:
            if image.fingerprint and image.spacing and image.spacing.source is SpacingSource.USER:
                session.merge(SpacingRow(fingerprint=image.fingerprint, millimetres=millimetres))
