"""A reader study's documents, answers and log. The functions work inside a caller's transaction."""

import uuid
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Literal

import sqlalchemy as sa
from sqlalchemy.orm import Session

from mammoview.store.database import timestamp
from mammoview.store.records import Decision, restored
from mammoview.store.schema import StudyAnswerRow, StudyDocumentRow, StudyEventRow

Transaction = Session
DocumentKind = Literal["key", "brief", "case", "password"]


@dataclass(frozen=True)
class Answer:
    reader: str
    case_id: str
    modality: str
    decision: Decision
    seconds: float
    unseen: tuple[str, ...]
    saved_at: str = field(default_factory=timestamp)


@dataclass(frozen=True)
class Event:
    reader: str
    """Empty for the coordinator."""
    what: str
    case_id: str = ""
    at: str = field(default_factory=timestamp)
    id: str = field(default_factory=lambda: uuid.uuid4().hex)


def document(session: Session, kind: DocumentKind, name: str = "") -> Any:
    """None if there is none."""
    row = session.get(StudyDocumentRow, (kind, name))
    return row and row.content


def documents(session: Session, kind: DocumentKind) -> dict[str, Any]:
    query = sa.select(StudyDocumentRow).where(StudyDocumentRow.kind == kind)
    return {row.name: row.content for row in session.scalars(query.order_by(StudyDocumentRow.name))}


def put_document(session: Session, kind: DocumentKind, name: str, content: Any) -> None:
    """Once the log has begun, the database lets only passwords change."""
    session.merge(StudyDocumentRow(kind=kind, name=name, content=content))


def answers(session: Session, reader: str | None = None) -> list[Answer]:
    query = sa.select(StudyAnswerRow).order_by(sa.text("rowid"))
    if reader is not None:
        query = query.where(StudyAnswerRow.reader == reader)
    return [restored(Answer, _values(row, Answer)) for row in session.scalars(query)]


def events(session: Session, reader: str | None = None) -> list[Event]:
    query = sa.select(StudyEventRow).order_by(sa.text("rowid"))
    if reader is not None:
        query = query.where(StudyEventRow.reader == reader)
    return [Event(**_values(row, Event)) for row in session.scalars(query)]


def has_events(session: Session) -> bool:
    return session.scalar(sa.select(StudyEventRow.id).limit(1)) is not None


def append(session: Session, records: Iterable[Answer | Event]) -> None:
    for record in records:
        table = StudyAnswerRow if isinstance(record, Answer) else StudyEventRow
        session.add(table(**asdict(record)))


def _values(row: object, kind: type[Answer | Event]) -> dict[str, Any]:
    return {each.name: getattr(row, each.name) for each in fields(kind)}
