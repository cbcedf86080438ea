"""What past releases have written, one folder each."""

import gzip
from contextlib import contextmanager
from pathlib import Path

from benchmarks.server_process import ServerProcess
from tests.service.helpers import Api

RELEASES, PICKLES = (Path(__file__).with_name(each) for each in ("releases", "pickles"))


@contextmanager
def serving(release, folder, role="api"):
    """A server on a copy of that release's database. With no runner, it starts much sooner."""
    (folder / "skerry.db").write_bytes(gzip.decompress((release / "skerry.db.gz").read_bytes()))
    with ServerProcess(folder, role=role, max_cpus=1) as server:
        yield Api(server.http)
