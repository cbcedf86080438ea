"""What past releases have written, one folder each."""

import gzip
from contextlib import contextmanager
from pathlib import Path

from benchmarks.server_process import ServerProcess
from tests.service.helpers import Api

RELEASES = Path(__file__).with_name("releases")


@contextmanager
def serving(release, folder):
    """A server on a copy of that release's database."""
    (folder / "skerry.db").write_bytes(gzip.decompress((release / "skerry.db.gz").read_bytes()))
    with ServerProcess(folder, max_cpus=1) as server:
        yield Api(server.wait_until_ready().http)
