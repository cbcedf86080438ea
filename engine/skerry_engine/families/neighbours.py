"""Exact nearest neighbours, with no N × N matrix.

Distances are summed in a fixed order and ties go to the earlier row, so a query's neighbours do
not depend on the machine or on the other queries.
"""

import numpy as np
from numba import float32, int64, njit

from skerry_engine.kernels.simd import (
    LANES,
    add,
    any_less,
    given,
    kernel,
    load,
    multiply,
    spread,
    store,
    subtract,
)

_QUERIES_PER_PASS = 32  # that share each tile of rows while it is in cache


def nearest(
    x: np.ndarray,
    queries: np.ndarray,
    depth: int,
    groups: tuple[np.ndarray, np.ndarray] | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Each query's `depth` nearest rows outside its group, and their distances: inf if none."""
    padded = np.full((-(-len(x) // LANES) * LANES, x.shape[1]), np.inf, np.float32)
    padded[: len(x)] = x
    tiles = np.ascontiguousarray(padded.reshape(-1, LANES, x.shape[1]).transpose(0, 2, 1))
    row_groups, query_groups = groups or (np.zeros(len(x)), np.ones(len(queries)))
    rows, squares = _nearest(
        tiles,
        np.ascontiguousarray(queries, np.float32),
        np.ascontiguousarray(row_groups, np.int64),
        np.ascontiguousarray(query_groups, np.int64),
        depth,
    )
    return rows, np.sqrt(squares)


@njit(inline="always")
def _insert(rows: np.ndarray, squares: np.ndarray, query: int, row: int, square: float) -> None:
    q, place = np.uint64(query), np.uint64(squares.shape[1] - 1)
    while place and squares[q, place - np.uint64(1)] > square:
        rows[q, place] = rows[q, place - np.uint64(1)]
        squares[q, place] = squares[q, place - np.uint64(1)]
        place -= np.uint64(1)
    rows[q, place], squares[q, place] = row, square


@kernel(given(float32, 3), given(float32, 2), given(int64, 1), given(int64, 1), int64)
def _nearest(
    tiles: np.ndarray,
    queries: np.ndarray,
    row_groups: np.ndarray,
    query_groups: np.ndarray,
    depth: int,
) -> tuple[np.ndarray, np.ndarray]:
    n_queries, width = queries.shape
    rows = np.zeros((n_queries, depth), np.int32)
    squares = np.full((n_queries, depth), np.inf, np.float32)
    lanes = np.empty(LANES, np.float32)
    for first in range(0, n_queries, _QUERIES_PER_PASS):
        for tile in range(len(tiles)):
            for q in range(first, min(first + _QUERIES_PER_PASS, n_queries)):
                total = spread(np.float32(0))
                for f in range(width):
                    column = load(tiles, (tile * width + f) * LANES)
                    gap = subtract(column, spread(queries[np.uint64(q), f]))
                    total = add(total, multiply(gap, gap))
                if not any_less(total, spread(squares[q, depth - 1])):
                    continue
                store(lanes, 0, total)
                for lane in range(LANES):
                    row = tile * LANES + lane
                    if lanes[lane] < squares[q, depth - 1] and row_groups[row] != query_groups[q]:
                        _insert(rows, squares, q, row, lanes[lane])
    return rows, squares
