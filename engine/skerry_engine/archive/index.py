"""Dominance queries on a fixed set of points.

All objectives are minimised, and points are finite float32. Point a *beats* b if it dominates b,
or if they are equal and a has the lower key.

Each objective is cut into 32 quantile buckets. Members are ordered as a k-d tree, whose splits
rule out most blocks of 512 for any one query. For each block, objective and bucket, a bitmap marks
the members at or below that bucket. The AND of a query's bitmaps leaves a few members, which are
checked exactly, so the buckets affect speed and never the answer.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np

from skerry_engine.archive import kernels
from skerry_engine.kernels.simd import WORDS

_GRID_SAMPLE = 1024
_QUERIES_AT_ONCE = 16_384  # more would not stay in cache; fewer would each read the blocks again


@dataclass(frozen=True)
class Grid:
    """The quantile buckets of each objective."""

    edges: np.ndarray
    ranks: np.ndarray  # where each bucket's points stand, 0 to 31: ties make buckets uneven

    @classmethod
    def over(cls, points: np.ndarray) -> "Grid":
        sample = np.ascontiguousarray(points[:: max(1, len(points) // _GRID_SAMPLE)], np.float32)
        edges = _edges(np.sort(np.ascontiguousarray(sample.T)))
        cells = kernels.bucket(sample, edges) + np.arange(len(edges)) * kernels.BUCKETS
        sizes = np.bincount(cells.ravel(), minlength=len(edges) * kernels.BUCKETS)
        sizes = sizes.reshape(len(edges), -1)
        middles = (sizes.cumsum(axis=1) - sizes / 2) / len(sample)
        return cls(edges, (middles * (kernels.BUCKETS - 1)).astype(np.uint8))

    def place(self, points: np.ndarray, keys: np.ndarray) -> "Placed":
        points = np.ascontiguousarray(points, np.float32)
        return Placed(self, points, keys, kernels.bucket(points, self.edges))


@dataclass(frozen=True)
class Placed:
    """Points with their buckets on a grid: ready to be indexed, or to query an index."""

    grid: Grid
    points: np.ndarray
    keys: np.ndarray
    buckets: np.ndarray

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, rows: slice) -> "Placed":
        return Placed(self.grid, self.points[rows], self.keys[rows], self.buckets[rows])

    def take(self, chosen: np.ndarray) -> "Placed":
        parts = (part.take(chosen, axis=0) for part in (self.points, self.keys, self.buckets))
        return Placed(self.grid, *parts)

    @cached_property
    def as_queries(self) -> list[tuple[np.ndarray, ...]]:
        chunks: list[tuple[np.ndarray, ...]] = []
        for first in range(0, len(self), _QUERIES_AT_ONCE):
            chunk = self[first : first + _QUERIES_AT_ONCE]
            plans = kernels.plan(chunk.buckets, self.grid.ranks)
            chunks.append((chunk.points, chunk.keys, np.ascontiguousarray(chunk.buckets.T), plans))
        return chunks


class Index:
    """The k-d tree and the bitmaps of a fixed set of points."""

    def __init__(self, members: Placed) -> None:
        self.members = members
        self.order, self._splits = kernels.arrange(members.buckets, members.grid.ranks)
        words = len(self._splits) * members.points.shape[1] * kernels.ROWS * WORDS
        self._bitmaps = _aligned_words(words)
        kernels.fill_bitmaps(members.buckets, self.order, self._bitmaps)

    @classmethod
    def over(cls, points: np.ndarray) -> "Index":
        """An index for `covers` and `count_below`, of at least one point."""
        return cls(Grid.over(points).place(points, np.zeros(len(points), np.int64)))

    def covers(self, points: np.ndarray) -> np.ndarray:
        """For each point, whether some member is no worse in every objective."""
        return self._ask(points, kernels.ANY_BELOW, key=1) > 0

    def count_below(self, points: np.ndarray, *, strictly: bool = False) -> np.ndarray:
        """For each point, how many members are no worse; `strictly`, how many dominate it."""
        return self._ask(points, kernels.COUNT_BELOW, key=0 if strictly else 1)

    def scan(self, queries: Placed, mode: int, alive: np.ndarray, hits: np.ndarray) -> None:
        layout = self.members.points, self.members.keys, self.order, self._splits, self._bitmaps
        for first, chunk in zip(count(0, _QUERIES_AT_ONCE), queries.as_queries, strict=False):
            kernels.scan(*layout, *chunk, mode, alive, hits[first : first + _QUERIES_AT_ONCE])

    def _ask(self, points: np.ndarray, mode: int, key: int) -> np.ndarray:
        queries = self.members.grid.place(points, np.full(len(points), key, np.int64))
        hits = np.zeros(len(points), np.int64)
        self.scan(queries, mode, np.ones(len(self.members), bool), hits)
        return hits


def _edges(ordered: np.ndarray) -> np.ndarray:
    """Just below the first value of each bucket, from each objective's sorted sample.

    Where ties would make quantiles coincide, the next distinct values are taken. Small counts then
    have a bucket each, and the bitmaps alone settle a query.
    """
    width, n = ordered.shape
    levels = np.zeros((width, n), np.int64)
    np.cumsum(ordered[:, 1:] != ordered[:, :-1], axis=1, out=levels[:, 1:])
    steps = np.arange(1, kernels.BUCKETS)
    ahead = (levels[:, steps * n // kernels.BUCKETS] - steps).clip(min=0)
    wanted = np.maximum.accumulate(ahead, axis=1) + steps
    apart = np.arange(width)[:, None] * (n + kernels.BUCKETS)  # so that one search serves all
    firsts = np.searchsorted((levels + apart).ravel(), wanted + apart).clip(max=ordered.size - 1)
    edges = np.full((width, kernels.BUCKETS), np.inf, np.float32)
    below = np.nextafter(ordered.ravel()[firsts], np.float32(-np.inf))
    edges[:, :-1] = np.where(wanted <= levels[:, -1:], below, np.inf)
    return edges


def _aligned_words(size: int) -> np.ndarray:
    """Memory in which each bitmap is one cache line, not parts of two."""
    spare = np.empty(size + WORDS, np.uint64)
    first = -spare.ctypes.data // 8 % WORDS
    return spare[first : first + size]
