"""The tables as they stand after the last migration. Times are ISO 8601 text with their zone."""

from typing import Any

from sqlalchemy import JSON, ForeignKey
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

REVISION = "0003"


class Base(DeclarativeBase):
    pass


class ExamRow(Base):
    """An exam with the images that it had when it was read."""

    __tablename__ = "exams"

    id: Mapped[int] = mapped_column(primary_key=True)
    identity: Mapped[str] = mapped_column(index=True)
    exam_id: Mapped[str]
    patient_id: Mapped[str]
    images: Mapped[list["ImageRow"]] = relationship()


class ImageRow(Base):
    __tablename__ = "images"

    id: Mapped[int] = mapped_column(primary_key=True)
    exam: Mapped[int] = mapped_column(ForeignKey("exams.id"), index=True)
    fingerprint: Mapped[str] = mapped_column(index=True)
    slot: Mapped[str | None]
    path: Mapped[str]


class ReadingRow(Base):
    """Triggers refuse every update and deletion."""

    __tablename__ = "readings"

    id: Mapped[int] = mapped_column(primary_key=True)
    exam: Mapped[int] = mapped_column(ForeignKey("exams.id"), index=True)
    reader: Mapped[str]
    revision: Mapped[int]
    birads_right: Mapped[str | None]
    birads_left: Mapped[str | None]
    recall: Mapped[bool]
    score: Mapped[int]
    comment: Mapped[str]
    seconds: Mapped[float]
    ai_shown: Mapped[list[dict[str, Any]]] = mapped_column(JSON)
    saved_at: Mapped[str]
    density: Mapped[str | None]
    marks: Mapped[list[dict[str, Any]]] = mapped_column(JSON, server_default="[]")
    unseen: Mapped[list[str]] = mapped_column(JSON, server_default="[]")
    seen: Mapped[list[str]] = mapped_column(JSON, server_default="[]")
    exam_row: Mapped[ExamRow] = relationship()


class DraftRow(Base):
    """A reader's unsaved work on an exam."""

    __tablename__ = "drafts"

    id: Mapped[int] = mapped_column(primary_key=True)
    identity: Mapped[str] = mapped_column(index=True)
    fingerprints: Mapped[list[str]] = mapped_column(JSON)
    sources: Mapped[list[str]] = mapped_column(JSON)
    reader: Mapped[str]
    content: Mapped[dict[str, Any]] = mapped_column(JSON)


class ResultRow(Base):
    __tablename__ = "ai_results"

    key: Mapped[str] = mapped_column(primary_key=True)
    score: Mapped[float]
    left: Mapped[float | None]
    right: Mapped[float | None]
    transformer: Mapped[float | None]
    multipatch: Mapped[float]
    transformer_bundle: Mapped[str]
    multipatch_bundle: Mapped[str]
    device: Mapped[str]
    findings: Mapped[list[dict[str, Any]] | None] = mapped_column(JSON, nullable=False)
    warnings: Mapped[list[str]] = mapped_column(JSON)
    saved_at: Mapped[str]
    maps: Mapped[bytes]
    images: Mapped[dict[str, float]] = mapped_column(JSON, server_default="{}")


class ListedScoreRow(Base):
    """An exam's score under its `listing_key`, for the worklist."""

    __tablename__ = "listed_scores"

    key: Mapped[str] = mapped_column(primary_key=True)
    score: Mapped[float]


class AssignmentRow(Base):
    """A side and view that the user gave an image."""

    __tablename__ = "assignments"

    key: Mapped[str] = mapped_column(primary_key=True)
    content: Mapped[dict[str, Any]] = mapped_column(JSON)


class SpacingRow(Base):
    """A pixel spacing that the user set for an image that states none."""

    __tablename__ = "spacings"

    fingerprint: Mapped[str] = mapped_column(primary_key=True)
    """With the exam's identity, as in `assignment_key`."""
    millimetres: Mapped[float]


class StudyDocumentRow(Base):
    """Triggers refuse changes, except to passwords, once the log has begun."""

    __tablename__ = "study_documents"

    kind: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    content: Mapped[Any] = mapped_column(JSON, nullable=False)


class StudyAnswerRow(Base):
    """Triggers refuse every update and deletion, as for the events."""

    __tablename__ = "study_answers"

    reader: Mapped[str] = mapped_column(primary_key=True)
    case_id: Mapped[str] = mapped_column(primary_key=True)
    modality: Mapped[str] = mapped_column(primary_key=True)
    decision: Mapped[dict[str, Any]] = mapped_column(JSON)
    seconds: Mapped[float]
    unseen: Mapped[list[str]] = mapped_column(JSON)
    saved_at: Mapped[str]


class StudyEventRow(Base):
    __tablename__ = "study_events"

    id: Mapped[str] = mapped_column(primary_key=True)
    at: Mapped[str]
    reader: Mapped[str]
    case_id: Mapped[str]
    what: Mapped[str]
