"""The commands that run a server and back it up."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

if TYPE_CHECKING:
    from skerry_service.config.settings import Settings


def serve(
    host: Annotated[str | None, Option(help="Default: 127.0.0.1. Any other needs keys.")] = None,
    port: Annotated[int | None, Option(help="Default: 8000. With 0, any free port.")] = None,
    data_dir: Annotated[Path | None, Option(file_okay=False, help="Default: skerry-data.")] = None,
    database_url: Annotated[str | None, Option(help="Default: SQLite in that folder.")] = None,
    ray_address: Annotated[str | None, Option(help="A Ray cluster to join.")] = None,
    max_cpus: Annotated[int | None, Option(help="The most CPUs that searches take.")] = None,
    role: Annotated[
        Literal["all", "api", "runner"] | None, Option(help="Default: all, the API and a runner.")
    ] = None,
) -> None:
    """Run the API and the web page.

    Each option is also a variable, as SKERRY_DATA_DIR, and so are the keys and the limits.
    """
    given = {name: value for name, value in locals().items() if value is not None}
    settings = _settings(given)
    from skerry_service import server

    server.serve(settings)


def backup(
    file: Annotated[Path, Argument(dir_okay=False, help="The file to write. It must be new.")],
    data_dir: Annotated[Path | None, Option(file_okay=False, help="Default: skerry-data.")] = None,
    database_url: Annotated[str | None, Option(help="Default: SQLite in that folder.")] = None,
) -> None:
    """Copy a server's database to a file. The server can keep running.

    To restore SQLite, put the file in an empty folder as skerry.db, and serve that folder. To
    restore PostgreSQL, give the file to pg_restore.
    """
    from skerry_service.storage.backup import back_up

    given = {"data_dir": data_dir, "database_url": database_url, "host": "127.0.0.1"}
    back_up(_settings({name: value for name, value in given.items() if value}), file)
    print(f"Wrote {file}")


def _settings(given: dict[str, Any]) -> "Settings":
    from pydantic import ValidationError

    from skerry_schema.errors import Refusal
    from skerry_service.config.settings import Settings

    try:
        return Settings(**given)
    except ValidationError as error:
        first = error.errors()[0]
        where = "".join(f"{part}: " for part in first["loc"][:1])
        detail = f"{where}{first['msg'].removeprefix('Value error, ')}."
        raise Refusal("invalid_value", detail) from None
