"""Transactions, as SQLite and PostgreSQL both provide them.

Writers take turns, on both. A write transaction therefore sees no change but its own: checks
need no row locks, nothing deadlocks, and events are numbered in the order of their commits.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from pydantic_core import to_json
from sqlalchemy import URL, Connection, create_engine
from sqlalchemy.exc import DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from skerry_schema.errors import Refusal
from skerry_service.storage.blobs import Blob

WAIT_SECONDS = 10  # for the database, before a request is answered with 503
DISK_FULL = (
    "The database's disk is full, so nothing new is stored. Delete data sets or jobs, or give it "
    "more space."
)


def not_answering() -> Refusal:
    return Refusal("unavailable", "The database is not answering. Try again shortly.")


class Database(ABC):
    """A pool of connections. Errors that a user can act on are raised as `Refusal`."""

    def __init__(self, url: URL, **options: Any) -> None:
        self.engine = create_engine(
            url,
            pool_size=10,
            max_overflow=10,
            pool_timeout=WAIT_SECONDS,
            hide_parameters=True,
            # PostgreSQL refuses the NaN that Python's own encoder writes.
            json_serializer=lambda value: to_json(value, inf_nan_mode="null").decode(),
            **options,
        )
        self.after_write: list[Callable[[], None]] = []

    def migrate(self) -> None:
        """Check the database and bring its tables up to date. Processes take turns at this."""
        self._check_usable()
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
        except PoolTimeout as error:
            raise not_answering() from error
        except DBAPIError as error:
            if refusal := self._explain(error):
                raise refusal from error
            raise

    @contextmanager
    def write(self, blob: Blob | None = None) -> Iterator[Connection]:
        """A transaction that also stores `blob`, committed unless the block raises."""
        with self._begin_write(blob) as connection:
            yield connection
            connection.commit()
        for listener in self.after_write:
            listener()

    def require_space(self) -> None:
        """Call before a write that adds data, so that the last space is left for deleting."""
        if self.is_full():
            raise Refusal("storage_full", DISK_FULL)

    def close(self) -> None:
        self.engine.dispose()

    @abstractmethod
    def is_full(self) -> bool:
        """Whether the disk is known to have no space for new data."""

    @abstractmethod
    def free_space(self) -> None:
        """Hand the pages of deleted rows back to the file system, without waiting for readers."""

    @abstractmethod
    def dump(self, path: Path) -> None:
        """Write a consistent copy to a new file, while others go on writing."""

    @abstractmethod
    def _check_usable(self) -> None:
        """Raise a `Refusal` that names what the operator has to put right."""

    @abstractmethod
    def _begin_write(self, blob: Blob | None) -> AbstractContextManager[Connection]:
        """Begin a transaction that holds the writers' lock, and store `blob` in it."""

    @abstractmethod
    def _explain(self, error: DBAPIError) -> Refusal | None:
        """The error in a user's terms, or None if it is a fault of Skerry's."""

    def _connect(self) -> Connection:
        return self.engine.connect()
