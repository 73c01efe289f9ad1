"""Reader studies. Each has a database of its own."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "study_documents",
        sa.Column("kind", sa.String, primary_key=True),
        sa.Column("name", sa.String, primary_key=True),
        sa.Column("content", sa.JSON, nullable=False),
    )
    op.create_table(
        "study_answers",
        sa.Column("reader", sa.String, primary_key=True),
        sa.Column("case_id", sa.String, primary_key=True),
        sa.Column("modality", sa.String, primary_key=True),
        sa.Column("decision", sa.JSON, nullable=False),
        sa.Column("seconds", sa.Double, nullable=False),
        sa.Column("unseen", sa.JSON, nullable=False),
        sa.Column("saved_at", sa.String, nullable=False),
    )
    op.create_table(
        "study_events",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("at", sa.String, nullable=False),
        sa.Column("reader", sa.String, nullable=False),
        sa.Column("case_id", sa.String, nullable=False),
        sa.Column("what", sa.String, nullable=False),
    )
    for change in ("update", "delete"):
        for table in ("study_answers", "study_events"):
            op.execute(
                f"CREATE TRIGGER {table}_no_{change} BEFORE {change} ON {table} "
                "BEGIN SELECT RAISE(ABORT, 'Answers and the log are never changed.'); END"
            )
        op.execute(
            f"CREATE TRIGGER study_documents_no_{change} BEFORE {change} ON study_documents "
            "WHEN OLD.kind != 'password' AND EXISTS (SELECT 1 FROM study_events) "
            "BEGIN SELECT RAISE(ABORT, 'The protocol is locked.'); END"
        )
