"""The tables. Times are seconds since 1970, by the database's clock."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)

from skerry_schema.notices import dump_warnings, load_warnings

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_N_name)s",
    }
)

Serial = BigInteger().with_variant(Integer, "sqlite")
Document = JSON(none_as_null=True)

UNFINISHED = ("queued", "running")


class Warnings(TypeDecorator[list[str]]):
    """Warnings that keep their codes and figures."""

    impl = JSON
    cache_ok = True

    def process_bind_param(self, value: list[str] | None, dialect: object) -> list[Any]:
        return dump_warnings(value or ())

    def process_result_value(self, value: list[Any] | None, dialect: object) -> list[str]:
        return load_warnings(value or ())


def _owned() -> list[Column[Any]]:
    """The columns of anything that a key creates."""
    return [
        Column("serial", Serial, primary_key=True),
        Column("id", Text, nullable=False, unique=True),
        Column("owner", Text, nullable=False),
        Column("created_at", Double, nullable=False),
    ]


def _leased() -> list[Column[Any]]:
    """The columns of anything that a runner works on."""
    return [
        Column("status", Text, nullable=False, index=True),
        Column("spec", Document, nullable=False),
        Column("warnings", Warnings, nullable=False),
        Column("result", Document),
        Column("error", Document),
        Column("finished_at", Double),
        Column("cancelling", Boolean, nullable=False, default=False),
        Column("attempt", Integer, nullable=False, default=0),
        Column("crashes", Integer, nullable=False, default=0),
        Column("lease_until", Double, index=True),
    ]


chunks = Table(
    "chunks",
    metadata,
    Column("blob", Text, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

datasets = Table(
    "datasets",
    metadata,
    *_owned(),
    Column("name", Text, nullable=False),
    Column("rows", BigInteger, nullable=False),
    Column("columns", Document, nullable=False),
    Column("warnings", Warnings, nullable=False),
    Column("blob", Text, nullable=False),
    Column("encoding", Text),
)

jobs = Table(
    "jobs",
    metadata,
    *_owned(),
    *_leased(),
    Column("progress", Document, nullable=False),
    Column("batch", Text, nullable=False),  # the comparison that made the job, or ""
    Column("extends", Text),
    Column("started_at", Double),
    Column("base", Text),  # the blob of the outcome that an extension starts from
    Column("checkpoint", Text),
    Column("outcome", Text),
    Column("name", Text),
    Index(None, "owner", "started_at"),
    Index(None, "batch", "owner", "started_at"),
)

inputs = Table(
    "inputs",
    metadata,
    Column("job", ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("dataset", ForeignKey("datasets.id"), primary_key=True, index=True),
)

comparisons = Table(
    "comparisons",
    metadata,
    *_owned(),
    *_leased(),
    Column("name", Text),
    Column("ranking_progress", Double),
)

members = Table(
    "members",
    metadata,
    Column("comparison", ForeignKey("comparisons.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("job", ForeignKey("jobs.id"), nullable=False, index=True),
    Column("section", Integer, nullable=False),  # jobs of one section share their tables
    Column("dataset", Text, nullable=False),
    Column("label", Text, nullable=False),
    Column("family", Text, nullable=False),
)

models = Table(
    "models",
    metadata,
    *_owned(),
    Column("job", ForeignKey("jobs.id"), nullable=False, index=True),
    Column("choice", Document, nullable=False),
    Column("blob", Text, nullable=False),
    Column("name", Text),
    Column("comparison", Text),  # the one that it was chosen from, until that is deleted
)

events = Table(
    "events",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("subject", Text, nullable=False),  # a job or a comparison
    Column("body", Document, nullable=False),
    Index(None, "subject", "id"),
    sqlite_autoincrement=True,  # a deleted event's id must not come back
)

idempotency_keys = Table(
    "idempotency_keys",
    metadata,
    Column("owner", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("fingerprint", Text, nullable=False),
    Column("created", Text, nullable=False, index=True),
)

runners = Table(
    "runners",
    metadata,
    Column("id", Text, primary_key=True),
    Column("lease_until", Double, nullable=False),
    Column("workers", Integer, nullable=False),
    Column("trouble", Text),  # why it can't start jobs
)
