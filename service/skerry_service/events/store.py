"""Events in the database. Ids rise over the whole log, so those of one stream have gaps."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import ColumnElement, Connection, func, insert, select

from skerry_schema.jobs import Event
from skerry_service.storage.schema import events


def append(connection: Connection, subject: str, **fields: Any) -> None:
    """`fields` are those of an `Event`, as JSON."""
    connection.execute(insert(events), {"subject": subject, "body": fields})


def latest_id(connection: Connection) -> int:
    return connection.scalar(select(func.max(events.c.id))) or 0


def read(
    connection: Connection, after: int, subjects: Collection[str] | None, limit: int
) -> list[tuple[str, Event]]:
    """Events with their subjects, oldest first. Without `subjects`, those of everything."""
    conditions: list[ColumnElement[bool]] = [events.c.id > after]
    if subjects is not None:
        conditions.append(events.c.subject.in_(subjects))
    rows = connection.execute(select(events).where(*conditions).order_by(events.c.id).limit(limit))
    return [(row.subject, Event(id=row.id, **row.body)) for row in rows]


def last(connection: Connection, subject: str) -> Event | None:
    query = select(events).filter_by(subject=subject).order_by(events.c.id.desc()).limit(1)
    row = connection.execute(query).first()
    return Event(id=row.id, **row.body) if row else None
