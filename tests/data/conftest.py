import pytest

from skerry_schema.datasets import ReadOptions
from skerry_schema.limits import Limits
from skerry_service.tables import read_table


@pytest.fixture
def read(tmp_path):
    def read(content, limits=None, **options):
        path = tmp_path / "upload"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, ReadOptions(**options), limits or Limits())

    return read
