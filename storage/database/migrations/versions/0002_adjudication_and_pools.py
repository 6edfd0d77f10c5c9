"""Roles, consent history, better summaries, metric scores, notes, row ids, and indexed pools."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _add_columns()
    _add_tables()
    op.execute(
        "INSERT INTO acceptance (annotator_id, text, accepted_at) "
        "SELECT id, accepted_consent, accepted_at FROM annotator "
        "WHERE accepted_consent IS NOT NULL ORDER BY id"
    )
    op.execute(
        """
        UPDATE study SET planned_annotators = (
            SELECT count(*) FROM annotator
            WHERE study_id = study.id AND NOT from_open_link AND (
                link_hash IS NOT NULL OR EXISTS (
                    SELECT 1 FROM assignment WHERE annotator_id = annotator.id AND state <> 'open'
                )
            )
        )
        WHERE origin <> 'imported'
        """
    )
    op.drop_column("annotator", "accepted_consent")
    op.drop_column("annotator", "accepted_at")
    op.execute("UPDATE assignment SET claimed_at = NULL WHERE state <> 'open'")
    for table, *columns in (
        ("unit", "question_id"),
        ("unit", "first_id"),
        ("unit", "second_id"),
        ("unit", "study_id", "kind"),
        ("unit", "study_id", "slot"),
        ("unit", "study_id", "taken", "slot"),
        ("annotator", "study_id", "seat"),
        ("assignment", "claimed_at"),
        ("assignment", "unit_id", "annotator_id"),
        ("acceptance", "annotator_id"),
        ("note", "study_id"),
    ):
        op.create_index(f"ix_{table}_{'_'.join(columns)}", table, columns)
    op.drop_index("ix_unit_study_id", "unit")
    op.drop_index("ix_assignment_unit_id", "assignment")
    _count_pools()


def _add_columns() -> None:
    for table, name, kind, default in (
        ("study", "adjudicating", sa.Boolean(), sa.false()),
        ("study", "planned_annotators", sa.Integer(), None),
        ("judgement", "weight", sa.Double(), "1"),
        ("question", "row_id", sa.Text(), None),
        ("unit", "slot", sa.Integer(), None),
        ("unit", "taken", sa.Integer(), None),
        ("annotator", "role", sa.Text(), "annotator"),
        ("annotator", "seat", sa.Integer(), None),
        ("annotator", "last_seen_at", sa.DateTime(), None),
        ("annotator", "finished_at", sa.DateTime(), None),
        ("judgement", "better_summary", sa.Text(), ""),
    ):
        op.add_column(
            table, sa.Column(name, kind, nullable=default is None, server_default=default)
        )


def _add_tables() -> None:
    op.create_table(
        "acceptance",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("annotator_id", sa.Integer(), sa.ForeignKey("annotator.id"), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("accepted_at", sa.DateTime(), nullable=False),
    )
    op.create_table(
        "note",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("study_id", sa.Integer(), sa.ForeignKey("study.id"), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("rows", sa.Integer(), nullable=True),
    )
    op.create_table(
        "metric_score",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("output_id", sa.Integer(), sa.ForeignKey("output.id"), nullable=False),
        sa.Column("metric", sa.Text(), nullable=False),
        sa.Column("value", sa.Double(), nullable=False),
        sa.UniqueConstraint("output_id", "metric"),
    )
    op.create_table(
        "installation",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("secret", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
    )


def _count_pools() -> None:
    op.execute(
        """
        UPDATE unit SET slot = shuffled.slot, taken = (
            SELECT count(*) FROM assignment JOIN annotator ON annotator.id = annotator_id
            WHERE unit_id = unit.id AND NOT excluded
                AND (state = 'done' OR (claimed_at IS NOT NULL AND link_hash IS NOT NULL))
        )
        FROM (
            SELECT unit.id, row_number() OVER (PARTITION BY study_id ORDER BY random()) - 1 AS slot
            FROM unit JOIN study ON study.id = study_id
            WHERE kind = 'rated' AND ratings_per_item IS NOT NULL
        ) AS shuffled
        WHERE shuffled.id = unit.id
        """
    )
