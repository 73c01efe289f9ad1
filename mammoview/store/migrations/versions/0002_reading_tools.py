"""Density and marks in readings; drafts, assignments and the worklist's scores."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("readings", sa.Column("density", sa.String))
    for name in ("marks", "unseen", "seen"):
        op.add_column("readings", sa.Column(name, sa.JSON, nullable=False, server_default="[]"))
    op.add_column("ai_results", sa.Column("images", sa.JSON, nullable=False, server_default="{}"))
    op.create_index("ix_exams_identity", "exams", ["identity"])
    op.create_table(
        "drafts",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("identity", sa.String, nullable=False, index=True),
        sa.Column("fingerprints", sa.JSON, nullable=False),
        sa.Column("sources", sa.JSON, nullable=False),
        sa.Column("reader", sa.String, nullable=False),
        sa.Column("content", sa.JSON, nullable=False),
    )
    op.create_table(
        "assignments",
        sa.Column("key", sa.String, primary_key=True),
        sa.Column("content", sa.JSON, nullable=False),
    )
    op.create_table(
        "listed_scores",
        sa.Column("key", sa.String, primary_key=True),
        sa.Column("score", sa.Double, nullable=False),
    )
