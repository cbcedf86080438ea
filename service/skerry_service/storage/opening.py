"""Open the database that the settings name."""

from pathlib import Path

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from skerry_schema.errors import Refusal
from skerry_service.storage.database import Database
from skerry_service.storage.sqlite import SqliteDatabase

_URL_FORMS = "Write it as postgresql://user:password@host/name or sqlite:///path."


def open_database(database_url: str | None, data_dir: Path) -> Database:
    """The database at the URL, or else SQLite in `data_dir`. Nothing connects to it yet."""
    if database_url is None:
        return SqliteDatabase(URL.create("sqlite", database=str(data_dir.resolve() / "skerry.db")))
    try:
        url = make_url(database_url)
    except (ArgumentError, ValueError):
        raise Refusal("invalid_value", f"The database URL can't be read. {_URL_FORMS}") from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        from skerry_service.storage.postgres import PostgresDatabase  # psycopg is slow to import

        return PostgresDatabase(url.set(drivername="postgresql+psycopg"))
    if url.drivername != "sqlite" or url.database in (None, "", ":memory:"):
        detail = f"The database must be PostgreSQL or a SQLite file. {_URL_FORMS}"
        raise Refusal("invalid_value", detail)
    return SqliteDatabase(url)
