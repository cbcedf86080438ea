"""The database on a PostgreSQL server."""

import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.pq import PGconn, Ping
from sqlalchemy import URL, Connection, event, func, select
from sqlalchemy.exc import DBAPIError, OperationalError

from skerry_schema.errors import Refusal
from skerry_service.storage import blobs
from skerry_service.storage.database import DISK_FULL, WAIT_SECONDS, Database, not_answering

WRITERS_LOCK = int.from_bytes(b"skerry")
_CONNECT_SECONDS = 5
_WRITE_SECONDS = 30  # of silence, from the database in mid-write or from us in any transaction
# Of silence from the holder of the writers' lock. Other writers and their leases outlast it.
_STALL_SECONDS = WAIT_SECONDS // 2


class _TimedConnection(psycopg.Connection[Any]):
    """Gives up on a silent backend. A frozen one still acknowledges TCP's keepalives."""

    silence_seconds: float = WAIT_SECONDS

    def wait(self, gen: Any, *args: Any, **kwargs: Any) -> Any:
        return super().wait(self._until_silent(gen), *args, **kwargs)

    def _until_silent(self, steps: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        """psycopg resumes `steps` with the socket's readiness, or with 0 ten times a second."""
        ready, heard_at = None, time.monotonic()
        while time.monotonic() < heard_at + self.silence_seconds:
            try:
                ready = yield steps.send(ready)
            except StopIteration as end:
                return end.value
            heard_at = time.monotonic() if ready else heard_at
        self.pgconn.finish()
        raise psycopg.OperationalError(f"no answer for {self.silence_seconds} s")


class PostgresDatabase(Database):
    def __init__(self, url: URL) -> None:
        super().__init__(url, pool_pre_ping=True)
        self._writer_lock = threading.Lock()
        self._parameters: dict[str, Any] = {"connect_timeout": _CONNECT_SECONDS} | dict(
            self.engine.dialect.create_connect_args(url)[1]
        )
        self._conninfo = make_conninfo(
            **{name: value for name, value in self._parameters.items() if name != "context"}
        )
        event.listen(self.engine, "do_connect", lambda *_: self._open_connection())

    def is_full(self) -> bool:
        """The disk is another machine's: only a write that fails shows that it is full."""
        return False

    def free_space(self) -> None:
        """Autovacuum does this."""

    def dump(self, path: Path) -> None:
        try:
            with _without_secrets(self._conninfo) as (address, variables):
                command = ["pg_dump", "--format=custom", "--no-password", f"--file={path}", address]
                environment = os.environ | variables
                subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
        except FileNotFoundError as error:
            detail = "A backup of PostgreSQL needs pg_dump. Install PostgreSQL's client programs."
            raise Refusal("unavailable", detail) from error
        except subprocess.CalledProcessError as error:
            raise Refusal("unavailable", f"The backup failed: {_one_line(error.stderr)}") from error

    def _check_usable(self) -> None:
        # A server that is up and turns us away will not change its mind, so it is not waited for.
        is_up = PGconn.ping(self._conninfo.encode()) == Ping.OK
        try:
            (self.engine.connect() if is_up else self._connect()).close()
        except OperationalError as error:
            detail = f"Can't connect to PostgreSQL: {_one_line(error.orig)}"
            raise Refusal("unavailable", detail) from error

    def _open_connection(self) -> _TimedConnection:
        connection = _TimedConnection.connect(**self._parameters)
        if connection.info.parameter_status("server_encoding") == "SQL_ASCII":
            connection.close()
            raise Refusal(
                "unavailable",
                "The database's encoding is SQL_ASCII. Make one with: CREATE DATABASE name "
                "ENCODING 'UTF8' TEMPLATE template0.",
            )
        connection.execute(f"SET idle_in_transaction_session_timeout = '{_WRITE_SECONDS}s'")
        connection.execute(f"SET lock_timeout = '{WAIT_SECONDS}s'")
        connection.commit()
        return connection

    def _connect(self) -> Connection:
        """Wait for a database that is briefly away, as during its restart."""
        deadline = time.monotonic() + WAIT_SECONDS
        while True:
            try:
                return self.engine.connect()
            except OperationalError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.2)

    @contextmanager
    def _begin_write(self, blob: blobs.Blob | None) -> Iterator[Connection]:
        with self.read() as connection:
            driver: Any = connection.connection.driver_connection
            driver.silence_seconds = _WRITE_SECONDS  # deleting a large table takes a while
            try:
                if blob:  # before the lock, so that other writers need not wait for it
                    blobs.put(connection, blob)
                with self._holding_writers_lock(connection):
                    yield connection
            finally:
                del driver.silence_seconds

    @contextmanager
    def _holding_writers_lock(self, connection: Connection) -> Iterator[None]:
        """Take the lock on terms under which PostgreSQL takes it back if this process freezes.

        Our threads ask one at a time. Otherwise each would get the lock in turn, frozen.
        """
        deadline = time.monotonic() + WAIT_SECONDS
        if not self._writer_lock.acquire(timeout=WAIT_SECONDS):
            raise not_answering()
        try:
            milliseconds_left = max(1, round(1000 * (deadline - time.monotonic())))
            statement = select(
                func.set_config("idle_in_transaction_session_timeout", f"{_STALL_SECONDS}s", True),
                func.set_config("lock_timeout", f"{milliseconds_left}ms", True),
                func.pg_advisory_xact_lock(WRITERS_LOCK),
            )
            connection.execute(statement)
            yield
        finally:
            self._writer_lock.release()

    def _explain(self, error: DBAPIError) -> Refusal | None:
        if isinstance(error.orig, errors.DiskFull):
            return Refusal("storage_full", DISK_FULL)
        if isinstance(error.orig, errors.InsufficientPrivilege | errors.InvalidSchemaName):
            return Refusal(
                "unavailable",
                f"PostgreSQL refuses: {error.orig.diag.message_primary}. Skerry's role must own "
                "its tables and be able to create them: GRANT ALL ON SCHEMA public TO the role.",
            )
        is_outage = isinstance(error, OperationalError) or error.connection_invalidated
        return not_answering() if is_outage else None


@contextmanager
def _without_secrets(conninfo: str) -> Iterator[tuple[str, dict[str, str]]]:
    """An address for a command line, which other users can read, and variables for the rest."""
    parameters, variables = conninfo_to_dict(conninfo), {}
    if password := parameters.pop("password", None):
        variables["PGPASSWORD"] = str(password)
    with tempfile.TemporaryDirectory() as folder:
        if key_password := parameters.pop("sslpassword", None):  # it has no variable
            if "service" in parameters or "PGSERVICE" in os.environ:
                detail = "Move sslpassword from the database's URL to the file of its service."
                raise Refusal("invalid_value", detail)
            (file := Path(folder, "service")).write_text(f"[backup]\nsslpassword={key_password}\n")
            parameters["service"], variables["PGSERVICEFILE"] = "backup", str(file)
        yield make_conninfo("", **parameters), variables


def _one_line(message: object) -> str:
    return " ".join(str(message).split())
