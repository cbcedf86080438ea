"""Names for models and comparisons, a model's comparison, and the progress of a ranking."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("comparisons", sa.Column("name", sa.Text()))
    op.add_column("comparisons", sa.Column("ranking_progress", sa.Double()))
    op.add_column("models", sa.Column("name", sa.Text()))
    op.add_column("models", sa.Column("comparison", sa.Text()))
