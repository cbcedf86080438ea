"""Transactions, on SQLite or PostgreSQL.

Writers take turns, on both. A write transaction therefore sees no change but its own: checks
need no row locks, nothing deadlocks, and events are numbered in the order of their commits.
"""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from pydantic_core import to_json
from sqlalchemy import URL, Connection, create_engine, event, func, make_url, select
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from skerry_schema.errors import Refusal
from skerry_service.storage import blobs

_WRITERS_LOCK = int.from_bytes(b"skerry")
_POSTGRES_DISK_FULL = "53100"
_RECONNECT_SECONDS = 10


class Database:
    def __init__(self, url: URL) -> None:
        self.engine = create_engine(url, **_options(url))
        self.after_write: list[Callable[[], None]] = []
        self._is_sqlite = url.get_backend_name() == "sqlite"
        self._writer_lock = (
            threading.Lock()
        )  # SQLite's own wait for a writer sleeps, and is not fair
        event.listen(
            self.engine, "connect", _set_up_sqlite if self._is_sqlite else _set_up_postgres
        )

    def migrate(self) -> None:
        """Bring the tables up to date. Processes that start together take turns."""
        config = Config()
        config.set_main_option("script_location", "skerry_service.storage:migrations")
        known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
        with self.write() as connection:
            if MigrationContext.configure(connection).get_current_revision() not in {None, *known}:
                detail = "This database was written by a later release of Skerry. Upgrade Skerry."
                raise Refusal("unavailable", detail)
            config.attributes["connection"] = connection
            command.upgrade(config, "head")

    @contextmanager
    def read(self) -> Iterator[Connection]:
        try:
            with self._connect() as connection:
                yield connection
        except (DBAPIError, PoolTimeout) as error:
            if refusal := _explain(error):
                raise refusal from error
            raise

    @contextmanager
    def write(self, blob: blobs.Blob | None = None) -> Iterator[Connection]:
        """A transaction that also stores `blob`: on PostgreSQL, before it takes its turn."""
        with (self._write_sqlite if self._is_sqlite else self._write_postgres)(blob) as connection:
            yield connection
            connection.commit()
        for listener in self.after_write:
            listener()

    def free_space(self) -> None:
        """Hand the pages of deleted rows back to the file system. PostgreSQL has autovacuum."""
        if self._is_sqlite:
            with self._writer_lock, self.read() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _write_sqlite(self, blob: blobs.Blob | None) -> Iterator[Connection]:
        with self._writer_lock, self.read() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            if blob:
                blobs.put(connection, blob)
            yield connection

    @contextmanager
    def _write_postgres(self, blob: blobs.Blob | None) -> Iterator[Connection]:
        with self.read() as connection:
            if blob:
                blobs.put(connection, blob)
            connection.execute(select(func.pg_advisory_xact_lock(_WRITERS_LOCK)))
            yield connection

    def _connect(self) -> Connection:
        """Wait for a database that is briefly away, as during its restart."""
        deadline = time.monotonic() + _RECONNECT_SECONDS
        while True:
            try:
                return self.engine.connect()
            except OperationalError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.2)


def locate(database_url: str | None, data_dir: Path) -> URL:
    if database_url is None:
        data_dir.mkdir(parents=True, exist_ok=True)
        return URL.create("sqlite", database=str(data_dir.resolve() / "skerry.db"))
    cure = "Write it as postgresql://user:password@host/name or sqlite:///path."
    try:
        url = make_url(database_url)
    except (ArgumentError, ValueError):
        raise Refusal("invalid_value", f"The database URL can't be read. {cure}") from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.drivername != "sqlite" or url.database in (None, "", ":memory:"):
        raise Refusal("invalid_value", f"The database must be PostgreSQL or a SQLite file. {cure}")
    return url


def _options(url: URL) -> dict[str, Any]:
    common = {
        "pool_size": 10,
        "max_overflow": 10,
        "hide_parameters": True,
        # PostgreSQL refuses the NaN that Python's own encoder writes.
        "json_serializer": lambda value: to_json(value, inf_nan_mode="null").decode(),
    }
    if url.get_backend_name() == "sqlite":
        return common | {"connect_args": {"timeout": 120, "isolation_level": None}}
    return common | {"pool_pre_ping": True, "connect_args": {"connect_timeout": 5}}


def _set_up_sqlite(connection: sqlite3.Connection, _: object) -> None:
    if connection.execute("PRAGMA page_count").fetchone() == (0,):
        connection.execute("PRAGMA page_size = 65536")  # stores a front four times as fast
        connection.execute("PRAGMA auto_vacuum = FULL")
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute(f"PRAGMA journal_size_limit = {16 * 2**20}")
    connection.execute("PRAGMA foreign_keys = ON")


def _set_up_postgres(connection: Any, _: object) -> None:
    # A process that freezes in mid-write must not keep the writers' lock for ever.
    connection.execute("SET idle_in_transaction_session_timeout = '30s'")
    connection.commit()


def _explain(error: DBAPIError | PoolTimeout) -> Refusal | None:
    cause = getattr(error, "orig", error)
    sqlite_code = getattr(cause, "sqlite_errorcode", None)
    if sqlite_code == sqlite3.SQLITE_FULL or getattr(cause, "sqlstate", "") == _POSTGRES_DISK_FULL:
        return Refusal(
            "storage_full",
            "The database's disk is full, so nothing was stored. Delete data sets or jobs, or "
            "give it more space.",
        )
    if sqlite_code == sqlite3.SQLITE_ERROR:  # a faulty statement, which is no outage
        return None
    if isinstance(error, OperationalError | PoolTimeout) or error.connection_invalidated:
        return Refusal("unavailable", "The database is not answering. Try again shortly.")
    return None
