"""An island's copy of the front."""

from dataclasses import dataclass

import numpy as np

from skerry_engine.archive import empty_archive
from skerry_engine.archive.base import Archive, positions
from skerry_engine.archive.indexed import IndexedArchive
from skerry_engine.search.batch import Batch
from skerry_engine.search.messages import Delta


@dataclass(frozen=True)
class View:
    """Never changed in place, so an island can try additions of its own and throw them away."""

    archive: Archive
    members: Batch  # for their models; the points are in the archive
    ids: np.ndarray
    tried: frozenset[int] = frozenset()

    @classmethod
    def empty(cls, width: int) -> "View":
        return cls(empty_archive(width), Batch.empty(width), np.empty(0, np.int64))

    def after(self, delta: Delta) -> "View":
        members, ids, added = self.members, self.ids, delta.added
        if len(delta.removed):
            staying = np.delete(np.arange(len(ids)), positions(ids, delta.removed))
            members, ids = members.take(staying), ids[staying]
        return View(
            self.archive.after(added.points, added.keys, delta.ids, delta.removed),
            Batch.joined([members, added.without("points", "settings")]),
            np.concatenate([ids, delta.ids]),
            self.tried.union(delta.tried.tolist()) if len(delta.tried) else self.tried,
        )

    def recheck(self, delta: Delta, part: range, parts: int) -> np.ndarray:
        """The ids that lose in a part of the checks that the hub has left to the islands."""
        if delta.rivals_from is None:
            return np.empty(0, np.int64)
        assert isinstance(self.archive, IndexedArchive)
        return self.archive.recheck(delta.rivals_from, delta.first_id, part, parts)

    def next_ids(self, count: int) -> np.ndarray:
        return np.arange(count) + (self.ids[-1] + 1 if len(self.ids) else 0)
