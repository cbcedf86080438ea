"""Back a database up to one file."""

import tempfile
from contextlib import closing
from pathlib import Path

from skerry_schema.errors import Refusal
from skerry_service.config.settings import Settings
from skerry_service.storage.opening import open_database


def back_up(settings: Settings, path: Path) -> None:
    """Write a SQLite file, or an archive for `pg_restore`. `path` appears only once it is whole."""
    if path.exists():
        raise Refusal("invalid_value", f"{path} exists. Name a new file, or remove that one.")
    if not path.parent.is_dir():
        raise Refusal("invalid_value", f"There is no folder {path.parent}. Make it first.")
    with (
        closing(open_database(settings.database_url, settings.data_dir)) as database,
        tempfile.TemporaryDirectory(prefix=".skerry-backup-", dir=path.parent) as folder,
    ):
        partial = Path(folder, "partial")
        database.dump(partial)
        partial.rename(path)
