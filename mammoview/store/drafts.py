"""Unsaved work, kept so that it survives a crash."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.orm import Session

from mammoview.exams.model import Exam
from mammoview.store.database import Database
from mammoview.store.records import Draft, reader_key, restored
from mammoview.store.schema import DraftRow


def save_draft(
    database: Database, exam: Exam, reader: str, draft: Draft | None, priors: Sequence[Exam] = ()
) -> None:
    """None drops the reader's draft. The priors will be opened with it."""
    with database.transaction(writing=True) as session:
        drop_draft(session, exam, reader)
        if draft:
            row = DraftRow(
                identity=exam.identity,
                fingerprints=sorted(exam.fingerprints),
                sources=[str(path) for each in (exam, *priors) for path in each.sources],
                reader=reader_key(reader),
                content=asdict(draft),
            )
            session.add(row)


def drop_draft(session: Session, exam: Exam, reader: str) -> None:
    for row in session.scalars(_by(reader).where(DraftRow.identity == exam.identity)):
        if exam.fingerprints.intersection(row.fingerprints):
            session.delete(row)


def drafts_of(database: Database, exams: Sequence[Exam], reader: str) -> list[Draft | None]:
    """For each exam."""
    with database.transaction() as session:
        rows = defaultdict(list)
        for row in session.scalars(_by(reader)):
            rows[row.identity].append(row)
        return [
            next(
                (
                    restored(Draft, row.content)
                    for row in rows.get(exam.identity, ())
                    if exam.fingerprints.intersection(row.fingerprints)
                ),
                None,
            )
            for exam in exams
        ]


def draft_sources(database: Database, reader: str) -> list[list[Path]]:
    """For each of the reader's drafts, the paths that open its exam."""
    with database.transaction() as session:
        return [[Path(path) for path in row.sources] for row in session.scalars(_by(reader))]


def _by(reader: str) -> sa.Select[DraftRow]:
    return sa.select(DraftRow).where(DraftRow.reader == reader_key(reader))
