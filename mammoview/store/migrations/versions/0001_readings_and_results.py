"""Readings, AI results and pixel spacings."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "exams",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("identity", sa.String, nullable=False),
        sa.Column("exam_id", sa.String, nullable=False),
        sa.Column("patient_id", sa.String, nullable=False),
    )
    op.create_table(
        "images",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("exam", sa.Integer, sa.ForeignKey("exams.id"), nullable=False, index=True),
        sa.Column("fingerprint", sa.String, nullable=False, index=True),
        sa.Column("slot", sa.String),
        sa.Column("path", sa.String, nullable=False),
    )
    op.create_table(
        "readings",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("exam", sa.Integer, sa.ForeignKey("exams.id"), nullable=False, index=True),
        sa.Column("reader", sa.String, nullable=False),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("birads_right", sa.String),
        sa.Column("birads_left", sa.String),
        sa.Column("recall", sa.Boolean, nullable=False),
        sa.Column("score", sa.Integer, nullable=False),
        sa.Column("comment", sa.String, nullable=False),
        sa.Column("seconds", sa.Double, nullable=False),
        sa.Column("ai_shown", sa.JSON, nullable=False),
        sa.Column("saved_at", sa.String, nullable=False),
    )
    for change in ("update", "delete"):
        op.execute(
            f"CREATE TRIGGER readings_no_{change} BEFORE {change} ON readings "
            "BEGIN SELECT RAISE(ABORT, 'Readings are never changed; add a revision.'); END"
        )
    op.create_table(
        "ai_results",
        sa.Column("key", sa.String, primary_key=True),
        sa.Column("score", sa.Double, nullable=False),
        sa.Column("left", sa.Double),
        sa.Column("right", sa.Double),
        sa.Column("transformer", sa.Double),
        sa.Column("multipatch", sa.Double, nullable=False),
        sa.Column("transformer_bundle", sa.String, nullable=False),
        sa.Column("multipatch_bundle", sa.String, nullable=False),
        sa.Column("device", sa.String, nullable=False),
        sa.Column("findings", sa.JSON, nullable=False),
        sa.Column("warnings", sa.JSON, nullable=False),
        sa.Column("saved_at", sa.String, nullable=False),
        sa.Column("maps", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "spacings",
        sa.Column("fingerprint", sa.String, primary_key=True),
        sa.Column("millimetres", sa.Double, nullable=False),
    )
