"""The archive for three objectives or more: a few bitmap indexes of falling size."""

from dataclasses import dataclass, replace

import numpy as np

from skerry_engine.archive.base import Screening, positions
from skerry_engine.archive.index import Grid, Index, Placed
from skerry_engine.archive.kernels import ANY_BELOW, BLOCK, STRIKE_ABOVE

# A segment is rebuilt with the newer ones once they reach this share of it. Rebuilding more often
# costs more building; less often, more segments for each query to visit.
_REBUILD_SHARE = 0.5

_Members = tuple[Placed, np.ndarray]  # with their ids


@dataclass(frozen=True)
class _Segment:
    """An index of some members, and which of them have not been removed since."""

    index: Index
    ids: np.ndarray
    alive: np.ndarray

    @classmethod
    def of(cls, members: Placed, ids: np.ndarray) -> "_Segment":
        return cls(Index(members), ids, np.ones(len(ids), bool))

    def without(self, removed: np.ndarray) -> "_Segment":
        alive = self.alive.copy()
        alive[positions(self.ids, removed)] = False
        return replace(self, alive=alive)

    def beats(self, queries: Placed) -> np.ndarray:
        hits = np.zeros(len(queries), np.int64)
        self.index.scan(queries, ANY_BELOW, self.alive, hits)
        return hits > 0

    def beaten_by(self, queries: Placed) -> np.ndarray:
        alive = self.alive.copy()
        self.index.scan(queries, STRIKE_ABOVE, alive, np.empty(0, np.int64))
        return self.ids[self.alive & ~alive]

    def living(self, first_id: int = 0, end_id: float = np.inf) -> _Members:
        first, end = np.searchsorted(self.ids, [first_id, min(end_id, self.ids[-1] + 1)])
        chosen = first + np.flatnonzero(self.alive[first:end])
        return self.index.members.take(chosen), self.ids[chosen]


@dataclass(frozen=True)
class IndexedArchive:
    """An `Archive` of points (n, width), in segments that are rebuilt together as they grow."""

    width: int
    segments: tuple[_Segment, ...] = ()

    def screen(self, points: np.ndarray, keys: np.ndarray) -> Screening:
        nothing = np.empty(0, np.int64)
        if not len(points):
            return Screening(nothing, nothing)
        candidates = self._grid(points).place(points, keys)
        hits = np.zeros(len(points), np.int64)
        for segment in self.segments:
            segment.index.scan(candidates, ANY_BELOW, segment.alive, hits)
        Index(candidates).scan(candidates, ANY_BELOW, hits == 0, hits)
        beaten = [segment.beaten_by(candidates) for segment in self.segments]
        return Screening(np.flatnonzero(hits == 0), np.concatenate([nothing, *beaten]))

    def recheck(self, unchecked_from: int, first_id: int, part: range, parts: int) -> np.ndarray:
        """The ids beaten when the members from `first_id` on are checked against each other, and
        against those before them from `unchecked_from` on. This does `part` of `parts` of the work.
        """
        if (segment := self._segment_from(first_id)) is None:
            return np.empty(0, np.int64)
        members, ids = _part_of(segment.index.members, segment.ids, part, parts)
        losers = [ids[segment.beats(members)]]
        if earlier := self._between(unchecked_from, first_id):
            members, ids = _part_of(*earlier, part, parts)
            losers += [ids[segment.beats(members)], segment.beaten_by(members)]
        return np.concatenate(losers)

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
        newest = _Segment.of(*_joined(parts, new_grid=not segments))
        return IndexedArchive(self.width, (*segments, newest))

    def points(self) -> np.ndarray:
        parts = [segment.index.members.points[segment.alive] for segment in self.segments]
        return np.concatenate([np.empty((0, self.width), np.float32), *parts])

    def _segment_from(self, first_id: int) -> _Segment | None:
        """Of the living members from that id on. Often the newest segment is just that."""
        newest = self.segments[-1] if self.segments else None
        if newest and newest.ids[0] == first_id and newest.alive.all():
            return newest
        latest = self._between(first_id, np.inf)
        return _Segment.of(*latest) if latest else None

    def _between(self, first_id: int, end_id: float) -> _Members | None:
        parts = [segment.living(first_id, end_id) for segment in self.segments]
        filled = [(members, ids) for members, ids in parts if len(ids)]
        return _joined(filled, new_grid=False) if filled else None

    def _grid(self, points: np.ndarray) -> Grid:
        return self.segments[0].index.members.grid if self.segments else Grid.over(points)


def beaten_among(points: np.ndarray, keys: np.ndarray, part: int = 0, parts: int = 1) -> np.ndarray:
    """The positions of the points that another beats, in one of `parts` equal parts of them."""
    index = Index(Grid.over(points).place(points, keys))
    # Neighbours in the tree visit the same blocks.
    chosen = index.order[np.arange(len(keys)) // BLOCK % parts == part]
    hits = np.zeros(len(chosen), np.int64)
    index.scan(index.members.take(chosen), ANY_BELOW, np.ones(len(keys), bool), hits)
    return chosen[hits > 0].astype(np.int64)


def _joined(parts: list[_Members], *, new_grid: bool) -> _Members:
    if len(parts) == 1:
        return parts[0]
    placed, ids = [members for members, _ in parts], np.concatenate([ids for _, ids in parts])
    points = np.concatenate([members.points for members in placed])
    keys = np.concatenate([members.keys for members in placed])
    if new_grid:  # the front drifts, and a full rebuild is the moment to follow it
        return Grid.over(points).place(points, keys), ids
    buckets = np.concatenate([members.buckets for members in placed])
    return Placed(placed[0].grid, points, keys, buckets), ids


def _part_of(members: Placed, ids: np.ndarray, part: range, parts: int) -> _Members:
    chosen = slice(len(ids) * part.start // parts, len(ids) * part.stop // parts)
    return members[chosen], ids[chosen]
