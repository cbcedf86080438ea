"""Comparisons in the database."""

from collections.abc import Sequence

from sqlalchemy import Connection, Row, select, update

from skerry_engine.comparison.overall import overall_ranking
from skerry_engine.comparison.standing import standings
from skerry_schema.base import FINAL_STATUSES
from skerry_schema.comparisons import Comparison, ComparisonTable, by_dataset
from skerry_schema.errors import Refusal
from skerry_service.comparisons.names import dataset_names, numbered
from skerry_service.queue import lifecycle
from skerry_service.storage import ownership
from skerry_service.storage.backend import Backend
from skerry_service.storage.ownership import Caller, PageFields, Paging
from skerry_service.storage.schema import UNFINISHED, comparisons, jobs, members, models


def get(backend: Backend, caller: Caller, id: str) -> Comparison:
    with backend.database.read() as connection:
        return _describe(connection, ownership.find(connection, comparisons, caller, id))


def page(backend: Backend, caller: Caller, paging: Paging) -> PageFields:
    return ownership.page(backend.database, comparisons, caller, paging, _describe)


def rename(backend: Backend, caller: Caller, id: str, name: str | None) -> None:
    ownership.rename(backend.database, comparisons, caller, id, name)


def cancel(backend: Backend, caller: Caller, id: str) -> None:
    with backend.database.write() as connection:
        lifecycle.cancel_comparison(connection, ownership.find(connection, comparisons, caller, id))


def delete(backend: Backend, caller: Caller, id: str) -> None:
    with backend.database.write() as connection:
        row = ownership.find(connection, comparisons, caller, id)
        if row.status in UNFINISHED:
            raise Refusal("in_use", f"Comparison {id!r} is {row.status}. Cancel it first.")
        connection.execute(update(jobs).filter_by(batch=id).values(batch=""))
        connection.execute(update(models).filter_by(comparison=id).values(comparison=None))
        ownership.remove(connection, comparisons, id)
    backend.database.free_space()


def members_of(connection: Connection, id: str, *job_columns: str) -> Sequence[Row]:
    """The comparison's members in order, each with those columns of its job."""
    query = select(members, *(jobs.c[name] for name in job_columns)).join_from(members, jobs)
    query = query.where(members.c.comparison == id).order_by(members.c.position)
    return connection.execute(query).all()


def _named_tables(connection: Connection, row: Row) -> list[ComparisonTable]:
    tables = [ComparisonTable.model_validate(table) for table in row.result or []]
    sections, names = by_dataset(tables), dataset_names(connection, [t.dataset for t in tables])
    wanted = [names[section[0].dataset] for section in sections]
    for section, name in zip(sections, numbered(wanted), strict=True):
        for table in section:
            table.dataset_name, table.standings = name, standings(table)
    return tables


def _verdict(firsts: list[ComparisonTable]) -> str | None:
    """Of data sets that have no overall ranking."""
    if len(firsts) == 1:
        return firsts[0].verdict
    return " ".join(f"On {table.dataset_name!r}: {table.verdict}" for table in firsts) or None


def _describe(connection: Connection, row: Row) -> Comparison:
    entered, tables = members_of(connection, row.id, "status"), _named_tables(connection, row)
    statuses = {member.job: member.status for member in entered}
    firsts = [first for first, *_ in by_dataset(tables)]
    overall = overall_ranking(firsts)
    extras = {
        "jobs": list(statuses),
        "labels": {member.job: member.label for member in entered},
        "jobs_done": sum(status in FINAL_STATUSES for status in statuses.values()),
        "tables": tables,
        "overall": overall,
        "verdict": overall.verdict if overall else _verdict(firsts),
        "ranking_progress": row.ranking_progress if row.lease_until else None,
    }
    return Comparison.model_validate(row._asdict() | extras)
