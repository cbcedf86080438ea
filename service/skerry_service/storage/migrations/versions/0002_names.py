"""Names for models and comparisons, and the comparison that a model was chosen from."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("comparisons", sa.Column("name", sa.Text()))
    op.add_column("models", sa.Column("name", sa.Text()))
    op.add_column("models", sa.Column("comparison", sa.Text()))
