"""Runs an SQL expression over a data frame's rows in SQLite, DuckDB and PostgreSQL."""

import os
import sqlite3
from collections.abc import Callable
from contextlib import closing
from typing import Any

import duckdb
import pandas as pd
import psycopg

_TYPES = {"f": "DOUBLE PRECISION", "i": "BIGINT", "b": "BOOLEAN", "M": "TIMESTAMP"}

CONNECTIONS: dict[str, Callable[[], Any]] = {
    "SQLite": lambda: sqlite3.connect(":memory:"),
    "DuckDB": lambda: duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}),
}
if url := os.getenv("SKERRY_TEST_POSTGRES_URL"):
    CONNECTIONS["PostgreSQL"] = lambda: psycopg.connect(url)


def evaluate(database: str, expression: str, frame: pd.DataFrame) -> list[Any]:
    """Each column has the database's own type for it, with NULL for a missing value."""
    frame = frame.assign(row_number=range(len(frame)))
    columns = ", ".join(
        '"{}" {}'.format(name.replace('"', '""'), _TYPES.get(kind.kind, "TEXT"))
        for name, kind in frame.dtypes.items()
    )
    with closing(CONNECTIONS[database]()) as connection:
        connection.execute(f"CREATE TEMPORARY TABLE t ({columns})")
        _insert(database, connection, frame)
        found = connection.execute(f"SELECT {expression} FROM t ORDER BY row_number").fetchall()
    return [value for (value,) in found]


def _insert(database: str, connection: Any, frame: pd.DataFrame) -> None:
    if database == "DuckDB":
        connection.register("given", frame)
        connection.execute("INSERT INTO t SELECT * FROM given")
        return
    rows = (
        [None if pd.isna(v) else str(v) if isinstance(v, pd.Timestamp) else v for v in row]
        for row in frame.astype(object).itertuples(index=False)
    )
    if database == "SQLite":
        connection.executemany(f"INSERT INTO t VALUES ({', '.join('?' * frame.shape[1])})", rows)
        return
    with connection.cursor().copy("COPY t FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)
