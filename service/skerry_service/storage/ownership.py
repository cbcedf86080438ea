"""Find, list and delete rows, showing each API key only its own."""

import re
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Row,
    Select,
    Table,
    bindparam,
    delete,
    func,
    select,
    true,
)

from skerry_schema.errors import Refusal, quoted
from skerry_service.storage.clock import Now
from skerry_service.storage.database import Database
from skerry_service.storage.schema import events, idempotency_keys

# The fields of a `Page`, with its items as an iterator of short lists: one item can be megabytes.
PageFields = dict[str, Any]

_ROWS_AT_ONCE = 2
_NOUNS = {"datasets": "data set", "jobs": "job", "comparisons": "comparison", "models": "model"}


@dataclass(frozen=True)
class Caller:
    """The API key behind a request. An admin key sees the rows of every key."""

    name: str
    admin: bool = False

    def sees(self, table: Table) -> ColumnElement[bool]:
        return true() if self.admin else table.c.owner == self.name


# The runner, and everyone on a server that has no keys.
OPERATOR = Caller("", admin=True)


@dataclass(frozen=True)
class Paging:
    offset: int
    limit: int


def new_row(prefix: str, caller: Caller) -> dict[str, Any]:
    return {"id": f"{prefix}_{secrets.token_hex(8)}", "owner": caller.name, "created_at": Now()}


def find(
    connection: Connection,
    table: Table,
    caller: Caller,
    id: str,
    field: str | None = None,
    only: str | None = None,
) -> Row:
    """The row with this id. Another key's is reported as missing, so ids can't be probed.

    With `only`, it has just that column and its owner, and no long JSON is parsed.
    """
    if re.fullmatch(r"[\w-]+", id):
        row = connection.execute(_by_id(table, only), {"id": id}).first()
        if row and (caller.admin or row.owner == caller.name):
            return row
    raise Refusal(
        "not_found",
        f"There is no {_NOUNS[table.name]} {id[:80]!r}. GET /v1/{table.name} lists them.",
        field,
    )


@cache
def _by_id(table: Table, only: str | None) -> Select[Any]:
    """Built once, since building the query takes longer than running it."""
    columns = [table.c.owner, table.c[only]] if only else table.c
    return select(*columns).where(table.c.id == bindparam("id"))


def page(
    database: Database,
    table: Table,
    caller: Caller,
    paging: Paging,
    describe: Callable[[Connection, Row], object],
    *conditions: ColumnElement[bool],
) -> PageFields:
    """One page of the rows that the caller may see, newest first."""
    visible, newest_first = (caller.sees(table), *conditions), table.c.serial.desc()
    with database.read() as connection:
        total = connection.scalar(select(func.count()).select_from(table).where(*visible))
        query = select(table.c.id).where(*visible).order_by(newest_first)
        ids = connection.scalars(query.offset(paging.offset).limit(paging.limit)).all()

    def read(some: Sequence[str]) -> list[object]:
        query = select(table).where(table.c.id.in_(some), *visible).order_by(newest_first)
        with database.read() as connection:
            return [describe(connection, row) for row in connection.execute(query).all()]

    items = (read(ids[at : at + _ROWS_AT_ONCE]) for at in range(0, len(ids), _ROWS_AT_ONCE))
    return {"items": items, "total": total, "offset": paging.offset, "limit": paging.limit}


def rename(database: Database, table: Table, caller: Caller, id: str, name: str | None) -> None:
    with database.write() as connection:
        find(connection, table, caller, id)
        connection.execute(table.update().where(table.c.id == id).values(name=name))


def refuse_if_used(connection: Connection, id: str, kind: str, users: Select[str]) -> None:
    names: Sequence[str] = connection.scalars(users.distinct()).all()
    if names:
        raise Refusal(
            "in_use",
            f"{id!r} is used by the {kind} {quoted(names)}. Delete those first.",
            context={kind: list(names)},
        )


def remove(connection: Connection, table: Table, id: str) -> None:
    connection.execute(delete(table).where(table.c.id == id))
    connection.execute(delete(events).where(events.c.subject == id))
    connection.execute(delete(idempotency_keys).where(idempotency_keys.c.created == id))
