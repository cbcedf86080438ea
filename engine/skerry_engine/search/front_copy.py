"""An island's copy of the front."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from skerry_engine.archive import empty_archive
from skerry_engine.archive.base import Archive, positions
from skerry_engine.archive.indexed import IndexedArchive
from skerry_engine.archive.population import Population
from skerry_engine.search.messages import FrontUpdate


@dataclass(frozen=True)
class FrontCopy:
    """The front as an island knows it. It is immutable, so an island can try additions to it."""

    archive: Archive
    members: Population  # for their models; the points and keys are in the archive
    ids: np.ndarray
    tried: frozenset[int] = frozenset()
    errors: Mapping[int, float] = field(default_factory=dict)  # by digest

    @classmethod
    def empty(cls, width: int) -> "FrontCopy":
        return cls(empty_archive(width), Population.empty(width), np.empty(0, np.int64))

    def after(self, update: FrontUpdate) -> "FrontCopy":
        members, ids, added = self.members, self.ids, update.added
        if len(update.removed):
            staying = np.delete(np.arange(len(ids)), positions(ids, update.removed))
            members, ids = members.take(staying), ids[staying]
        archive = empty_archive(added.points.shape[1])
        if not update.puts_off_checks:
            archive = self.archive.after(added.points, added.keys, update.ids, update.removed)
        return FrontCopy(
            archive,
            Population.concatenate([members, added.without("points", "keys", "attributes")]),
            np.concatenate([ids, update.ids]),
            self.tried.union(update.tried.tolist()) if len(update.tried) else self.tried,
            {**self.errors, **dict(update.errors.tolist())} if len(update.errors) else self.errors,
        )

    def recheck(self, update: FrontUpdate, part: range, parts: int) -> np.ndarray:
        """The ids beaten in one part of the checks that the central archive left to the islands."""
        if update.unchecked_from is None:
            return np.empty(0, np.int64)
        assert isinstance(self.archive, IndexedArchive)
        return self.archive.recheck(update.unchecked_from, update.first_id, part, parts)

    def next_ids(self, count: int) -> np.ndarray:
        return np.arange(count) + (self.ids[-1] + 1 if len(self.ids) else 0)
