"""A server's temporary folders, which the next server removes if this one is killed."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

_PREFIX = "skerry-"
_LOCK = "server.lock"
# Socket paths end at 103 bytes, of which Ray adds up to 68 and the folder's own name 16.
_LONGEST_RAY_PARENT = 19


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A new folder in `parent`, locked while in use. Those that nobody has locked are removed."""
    _remove_abandoned(parent)
    with (
        tempfile.TemporaryDirectory(prefix=_PREFIX, dir=parent, ignore_cleanup_errors=True) as name,
        FileLock(Path(name, "new.lock")) as lock,
    ):
        Path(name, _LOCK).hardlink_to(lock.lock_file)  # so that it is never seen unlocked
        yield Path(name)


def short_enough_for_ray(parent: Path) -> Path:
    """`parent`, or /tmp if Ray's sockets under it would have too long a path. Windows has none."""
    fits = sys.platform == "win32" or len(bytes(parent)) <= _LONGEST_RAY_PARENT
    return parent if fits else Path("/tmp")


def _remove_abandoned(parent: Path) -> None:
    for folder in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):  # in use, or another user's
            if (folder / _LOCK).is_file():
                with FileLock(folder / _LOCK, blocking=False):
                    shutil.rmtree(folder)
