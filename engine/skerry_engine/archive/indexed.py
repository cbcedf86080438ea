"""The archive for three objectives or more: a few bitmap indexes of falling size."""

from dataclasses import dataclass, replace

import numpy as np

from skerry_engine.archive.base import Verdict, positions
from skerry_engine.archive.index import Grid, Index, Placed
from skerry_engine.archive.kernels import ANY_BELOW, BLOCK, STRIKE_ABOVE

# A segment is rebuilt with the newer ones once they reach this share of it. Rebuilding more often
# costs more building; less often, more segments for each query to visit.
_REBUILD_SHARE = 0.5


@dataclass(frozen=True)
class _Segment:
    index: Index
    ids: np.ndarray
    alive: np.ndarray

    def without(self, removed: np.ndarray) -> "_Segment":
        alive = self.alive.copy()
        alive[positions(self.ids, removed)] = False
        return replace(self, alive=alive)

    def living(self) -> tuple[Placed, np.ndarray]:
        chosen = np.flatnonzero(self.alive)
        return self.index.members.take(chosen), self.ids[chosen]


@dataclass(frozen=True)
class IndexedArchive:
    width: int
    segments: tuple[_Segment, ...] = ()

    def screen(self, points: np.ndarray, keys: np.ndarray) -> Verdict:
        nothing = np.empty(0, np.int64)
        if not len(points):
            return Verdict(nothing, nothing)
        candidates = self._grid(points).place(points, keys)
        hits = np.zeros(len(points), np.int64)
        for segment in self.segments:
            segment.index.scan(candidates, ANY_BELOW, segment.alive, hits)
        Index(candidates).scan(candidates, ANY_BELOW, hits == 0, hits)
        beaten = [nothing]
        for segment in self.segments:
            alive = segment.alive.copy()
            # A beaten candidate beats nothing that the one that beat it does not.
            segment.index.scan(candidates, STRIKE_ABOVE, alive, hits)
            beaten.append(segment.ids[segment.alive & ~alive])
        return Verdict(np.flatnonzero(hits == 0), np.concatenate(beaten))

    def after(
        self, points: np.ndarray, keys: np.ndarray, ids: np.ndarray, removed: np.ndarray
    ) -> "IndexedArchive":
        segments = [segment.without(removed) for segment in self.segments]
        if not len(points):
            return IndexedArchive(self.width, tuple(segments))
        parts, size = [(self._grid(points).place(points, keys), ids)], len(points)
        while segments and max(size, BLOCK) >= _REBUILD_SHARE * segments[-1].alive.sum():
            parts.insert(0, segments.pop().living())
            size += len(parts[0][1])
        members = _joined([placed for placed, _ in parts], new_grid=not segments)
        ids = np.concatenate([part_ids for _, part_ids in parts])
        newest = _Segment(Index(members), ids, np.ones(size, bool))
        return IndexedArchive(self.width, (*segments, newest))

    def points(self) -> np.ndarray:
        parts = [segment.index.members.points[segment.alive] for segment in self.segments]
        return np.concatenate([np.empty((0, self.width), np.float32), *parts])

    def _grid(self, points: np.ndarray) -> Grid:
        return self.segments[0].index.members.grid if self.segments else Grid.over(points)


def _joined(parts: list[Placed], *, new_grid: bool) -> Placed:
    if len(parts) == 1:
        return parts[0]
    points = np.concatenate([part.points for part in parts])
    keys = np.concatenate([part.keys for part in parts])
    if new_grid:  # the front drifts, and a full rebuild is the moment to follow it
        return Grid.over(points).place(points, keys)
    return Placed(parts[0].grid, points, keys, np.concatenate([part.buckets for part in parts]))
