"""The settings, database and cache that one process's routes and runner share."""

from collections.abc import Callable
from typing import TypeVar

from skerry_engine.data.dataset import Dataset
from skerry_engine.formats.front import read_front
from skerry_engine.search.outcome import Outcome
from skerry_service.config.settings import Settings
from skerry_service.storage import blobs
from skerry_service.storage.cache import Cache
from skerry_service.storage.opening import open_database
from skerry_service.storage.shared_reads import SharedReads

Value = TypeVar("Value")


class Backend:
    """Access to stored state, with parsed blobs cached in memory."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = open_database(settings.database_url, settings.data_dir)
        self.shared_reads = SharedReads()
        # The rows of the job that was last submitted, by its spec, until the runner takes them.
        self.prepared: dict[str, Dataset] = {}
        self._cache = Cache(settings.cache_bytes)

    def read_blob(self, blob_id: str) -> bytes:
        with self.database.read() as connection:
            return blobs.get(connection, blob_id)

    def load(self, blob_id: str, parse: Callable[[bytes], Value], size: int = 0) -> Value:
        """Parse a blob, or take it from the cache. `size` is its bytes once parsed, if more."""

        def load() -> tuple[Value, int]:
            data = self.read_blob(blob_id)
            return parse(data), max(size, len(data))

        return self._cache.get(blob_id, load)

    def load_front(self, blob_id: str) -> Outcome:
        """A long table's front grows several times in use, so two would outgrow a worker."""

        def stored_bytes() -> int:
            with self.database.read() as connection:
                return blobs.total_bytes(connection, [blob_id])

        self._cache.make_way(blob_id, stored_bytes)
        return self.load(blob_id, read_front)

    def remember(self, key: str, compute: Callable[[], Value]) -> Value:
        """Cache a small value that never changes, computing it on first use."""
        return self._cache.get(key, lambda: (compute(), 0))
