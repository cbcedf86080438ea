"""Disk space held back, since SQLite needs some even to delete."""

import os
import shutil
import threading
from contextlib import suppress
from functools import cached_property
from pathlib import Path

MOST_RESERVED_BYTES = 32 * 2**20


class DiskReserve:
    """A file that is removed when its disk runs out of space, and written again once it has some.

    The disk counts as full for as long as the file is missing.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()

    @cached_property
    def size(self) -> int:
        return min(MOST_RESERVED_BYTES, shutil.disk_usage(self._path.parent).total // 8)

    def maintain(self, wanted_bytes: int = 0) -> bool:
        """Remove or restore the file, and say whether `wanted_bytes` more fit beside it."""
        with self._lock, suppress(OSError):
            spare = shutil.disk_usage(self._path.parent).free - self.size // 4
            if not self._path.exists():
                spare -= self.size
                if spare < self.size // 4:  # a margin, or the next write would remove it again
                    return False
                self._write()
            if spare < 0:
                self.release()
            return spare >= wanted_bytes
        return False

    def release(self) -> None:
        with suppress(FileNotFoundError, NotADirectoryError):
            self._path.unlink()

    def _write(self) -> None:
        try:
            self._path.write_bytes(os.urandom(2**18) * (self.size >> 18))  # zeros may compress
        except OSError:  # a quota, which the disk's free space does not show
            self.release()
            raise
