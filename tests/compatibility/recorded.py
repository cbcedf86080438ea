"""What past releases have written, one folder each."""

import gzip
from contextlib import contextmanager
from pathlib import Path

from skerry_service.settings import Settings
from tests.service.helpers import api_in_process

RELEASES = Path(__file__).with_name("releases")


@contextmanager
def serving(release, folder):
    """An API on a copy of that release's database."""
    (folder / "skerry.db").write_bytes(gzip.decompress((release / "skerry.db.gz").read_bytes()))
    with api_in_process(Settings(database_url=f"sqlite:///{folder}/skerry.db", port=0)) as api:
        yield api
