"""The database as one SQLite file."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sqlalchemy import URL, Connection, event
from sqlalchemy.exc import DBAPIError, OperationalError

from skerry_schema.errors import Refusal
from skerry_service.storage import blobs
from skerry_service.storage.database import DISK_FULL, Database, not_answering
from skerry_service.storage.reserve import DiskReserve

OLDEST_VERSION = (3, 35)  # for RETURNING
_BUSY_SECONDS = 120
_READER_WAIT_MILLISECONDS = 100
_INCREMENTAL = 2  # of `PRAGMA auto_vacuum`


class SqliteDatabase(Database):
    def __init__(self, url: URL) -> None:
        super().__init__(url, connect_args={"timeout": _BUSY_SECONDS, "isolation_level": None})
        self._path = Path(url.database or "")
        self._reserve = DiskReserve(self._path.with_name(f"{self._path.name}-reserve"))
        self._holds_reserve = False  # a backup must leave the server's alone
        self._writer_lock = threading.Lock()  # SQLite's own wait for a writer sleeps, unfairly
        event.listen(self.engine, "connect", lambda raw, _: _set_up(raw, self._log_bytes))

    @property
    def _log_bytes(self) -> int:
        """The usual size of the write-ahead log, which must fit into the reserve's space."""
        return self._reserve.size // 4

    def close(self) -> None:
        super().close()
        if self._holds_reserve:
            self._reserve.release()

    def is_full(self) -> bool:
        return not self._reserve.maintain()

    def free_space(self) -> None:
        with suppress(Refusal):  # SQLite reuses the pages meanwhile, and the next call tries again
            while self._shrink():
                pass

    def dump(self, path: Path) -> None:
        if not self._path.is_file():
            raise Refusal("not_found", f"There is no database at {self._path}. Check --data-dir.")
        try:
            with closing(sqlite3.connect(self._path, timeout=_BUSY_SECONDS)) as connection:
                connection.execute("VACUUM INTO ?", [str(path)])  # `.backup` restarts at each write
        except sqlite3.Error as error:
            raise Refusal("unavailable", f"The backup failed: {error}.") from error

    def _check_usable(self) -> None:
        if sqlite3.sqlite_version_info < OLDEST_VERSION:
            raise Refusal(
                "unavailable",
                f"This Python has SQLite {sqlite3.sqlite_version}, and Skerry needs 3.35 or later. "
                "Use a newer Python, or PostgreSQL with --database-url.",
            )
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._holds_reserve = True
            self._reserve.maintain()
            self.engine.connect().close()
        except (OSError, DBAPIError) as error:
            cause = error.strerror if isinstance(error, OSError) else error.orig
            raise Refusal("unavailable", f"Can't open {self._path}: {cause}.") from error

    @contextmanager
    def _begin_write(self, blob: blobs.Blob | None) -> Iterator[Connection]:
        with self._writer_lock:
            # A blob is written twice: to the log, and from there to the file.
            if not self._reserve.maintain(2 * len(blob.data) if blob else 0) and blob:
                raise Refusal("storage_full", DISK_FULL)
            with self.read() as connection:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                if blob:
                    blobs.put(connection, blob)
                yield connection

    def _explain(self, error: DBAPIError) -> Refusal | None:
        code = getattr(error.orig, "sqlite_errorcode", None)
        if code == sqlite3.SQLITE_FULL:
            self._reserve.release()
            return Refusal("storage_full", DISK_FULL)
        is_outage = isinstance(error, OperationalError) and code != sqlite3.SQLITE_ERROR
        return not_answering() if is_outage else None

    def _shrink(self) -> bool:
        """Cut a few free pages off the file, and say whether to go on.

        Moving pages fills the log, so each step is small and starts with the log empty.
        """
        with self._writer_lock, self.read() as connection:
            if not _empty_log(connection) or not _pragma(connection, "freelist_count"):
                return False
            pages = self._log_bytes // _pragma(connection, "page_size")
            driver = connection.connection.driver_connection
            assert driver is not None
            try:
                driver.executescript(f"PRAGMA incremental_vacuum({pages})")  # `execute` frees one
            except sqlite3.OperationalError:
                return False
            return _pragma(connection, "auto_vacuum") == _INCREMENTAL


def _pragma(connection: Connection, statement: str) -> int:
    return connection.exec_driver_sql(f"PRAGMA {statement}").scalar_one()


def _empty_log(connection: Connection) -> bool:
    """Copy the log into the file, unless a reader stays open. Writers wait meanwhile."""
    _pragma(connection, f"busy_timeout = {_READER_WAIT_MILLISECONDS}")
    try:
        return not _pragma(connection, "wal_checkpoint(TRUNCATE)")
    finally:
        _pragma(connection, f"busy_timeout = {1000 * _BUSY_SECONDS}")


def _set_up(connection: sqlite3.Connection, log_bytes: int) -> None:
    def pragma(statement: str) -> int | None:
        return next(iter(connection.execute(f"PRAGMA {statement}").fetchone() or ()), None)

    is_new = not pragma("page_count")
    if is_new:
        pragma("page_size = 65536")  # stores a front four times as fast
    # With these two, a delete writes a few pages, however much it deletes.
    if is_new or pragma("auto_vacuum") == 1:
        pragma(f"auto_vacuum = {_INCREMENTAL}")
    pragma("secure_delete = FAST")
    pragma("journal_mode = WAL")
    pragma(f"wal_autocheckpoint = {log_bytes // (pragma('page_size') or 1)}")
    pragma(f"journal_size_limit = {log_bytes}")
    pragma("foreign_keys = ON")
