"""The decision rule: predict the j with the least Σₖ pₖ c[k, j], and the lowest j of a tie.

Search, test scoring and prediction all come here, so a member always reproduces its own counts.
Costs and counts are flat, as `CellLayout` lays them out. One plain matrix of two classes is a
cut-off on the odds, in float64, so that every threshold can be reached. Any other rule is float32.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import float32, int64, njit

from skerry_engine.kernels.cells import CellLayout
from skerry_engine.kernels.simd import (
    LANES,
    add,
    given,
    kernel,
    load,
    multiply,
    spread,
    store,
    where_equal,
    where_less,
)

_BLOCK_ROWS = 2_048  # summed apart, since one long float32 sum of row weights would drift


def precision(n_classes: int) -> type[np.floating]:
    return np.float64 if n_classes == 2 else np.float32


def as_probabilities(values: np.ndarray) -> np.ndarray:
    """In the rule's precision, and never zero, so that some cost reaches every decision."""
    floor = 1e-300 if values.shape[1] == 2 else 1e-25
    return np.maximum(values, floor).astype(precision(values.shape[1]), order="C", copy=False)


def decide(probabilities: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """(N,): the class predicted from each row of probabilities (N, Q), under costs (n_cells,)."""
    return decide_many(probabilities, costs[None, None, None])[:, 0].astype(np.int64)


def decide_many(
    probabilities: np.ndarray,
    costs: np.ndarray,
    amounts: np.ndarray | None = None,
    groups: np.ndarray | None = None,
) -> np.ndarray:
    """(N, n) uint8: each row's decision under each of n rules, with costs (n, G, T, n_cells).

    A row takes the costs of its group (N,) if G > 1: the first term, plus its amounts (N, T − 1)
    times the others.
    """
    n_rows, n_classes = probabilities.shape
    if costs.shape[1:] == (1, 1, 2):
        return (odds(probabilities)[:, None] > _cut_offs(costs[:, 0, 0])).view(np.uint8)
    terms = probabilities.astype(np.float32, copy=False)
    if amounts is not None and costs.shape[2] > 1:
        terms = np.hstack([terms, *(terms * a[:, None] for a in amounts.T.astype(np.float32))])
    if groups is None or costs.shape[1] == 1:
        groups = np.zeros(n_rows, np.int64)
    layout = CellLayout(n_classes, costs.shape[3] // n_classes + 1 - n_classes)
    matrices = layout.matrices(costs.astype(np.float32))
    matrices = matrices.reshape(*costs.shape[:2], -1, layout.n_decisions)
    return _decide(np.ascontiguousarray(terms), matrices, np.ascontiguousarray(groups))


def count_errors(
    probabilities: np.ndarray, class_counts: np.ndarray, costs: np.ndarray
) -> np.ndarray:
    """(n, n_cells): the confusion counts under each of n cost matrices, as float32.

    `class_counts[i, k]` is the number, or the weight, of class k's rows with `probabilities[i]`.
    """
    if probabilities.shape[1] > 2:
        costs = np.ascontiguousarray(costs, np.float32)
        errors = _count_errors(probabilities[:_BLOCK_ROWS], class_counts[:_BLOCK_ROWS], costs)
        for start in range(_BLOCK_ROWS, len(probabilities), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            errors += _count_errors(probabilities[block], class_counts[block], costs)
        return errors
    return Ranking.of(probabilities, class_counts).errors(costs)


class Ranking(NamedTuple):
    """Rows of two classes in order of their odds, so that counting under a rule is a look-up."""

    odds: np.ndarray  # (N,), ascending
    below: np.ndarray  # (N + 1, 2): the rows of each class that come before each place

    @classmethod
    def of(cls, probabilities: np.ndarray, class_counts: np.ndarray) -> "Ranking":
        row_odds = odds(probabilities)
        order = np.argsort(row_odds)
        summed = class_counts.take(order, axis=0).cumsum(axis=0, dtype=np.float64)
        return cls(row_odds[order], np.vstack([[0, 0], summed]))

    def errors(self, costs: np.ndarray) -> np.ndarray:
        """(n, 2): as `count_errors` gives them."""
        below = self.below[np.searchsorted(self.odds, _cut_offs(costs), side="right")]
        return np.column_stack([self.below[-1, 0] - below[:, 0], below[:, 1]]).astype(np.float32)


def odds(probabilities: np.ndarray) -> np.ndarray:
    return probabilities[:, 1] / probabilities[:, 0]


def _cut_offs(costs: np.ndarray) -> np.ndarray:
    false_alarm, miss = np.asarray(costs, np.float64).T
    return np.divide(false_alarm, miss, out=np.full_like(miss, np.inf), where=miss > 0)


@njit(inline="always")
def _lay_out(costs: np.ndarray, first: int, tile: np.ndarray) -> None:
    """One cost matrix in each lane, as tile[predicted, true, lane]."""
    q = tile.shape[0]
    for lane in range(min(LANES, len(costs) - first)):
        cell = 0
        for k in range(q):
            for j in range(q):
                if j != k:
                    tile[j, k, lane] = costs[first + lane, cell]
                    cell += 1


@njit(inline="always")
def _cheapest(terms: np.ndarray, row: int, tile: np.ndarray) -> Any:
    n_decisions, n_terms = tile.shape[:2]
    least, choice = spread(np.float32(np.inf)), spread(np.float32(0))
    for j in range(n_decisions):
        risk = spread(np.float32(0))
        for k in range(n_terms):
            cost = load(tile, (j * n_terms + k) * LANES)
            risk = add(risk, multiply(spread(terms[row, k]), cost))
        choice = where_less(risk, least, spread(np.float32(j)), choice)
        least = where_less(risk, least, risk, least)
    return choice


@njit(inline="always")
def _aligned_tiles(count: int, height: int, width: int) -> np.ndarray:
    size = count * height * width * LANES
    spare = np.zeros(size + 16, np.float32)
    first = (-np.int64(spare.ctypes.data) // 4) % 16
    return spare[first : first + size].reshape(count, height, width, LANES)


@kernel(given(float32, 2), given(float32, 4), given(int64, 1))
def _decide(terms: np.ndarray, matrices: np.ndarray, groups: np.ndarray) -> np.ndarray:
    n_rules, n_groups, n_terms, n_decisions = matrices.shape
    tiles, lanes = _aligned_tiles(n_groups, n_decisions, n_terms), np.empty(LANES, np.float32)
    decisions = np.empty((len(terms), n_rules), np.uint8)
    for first in range(0, n_rules, LANES):
        width = min(LANES, n_rules - first)
        for lane in range(width):
            for g in range(n_groups):
                for k in range(n_terms):
                    for j in range(n_decisions):
                        tiles[g, j, k, lane] = matrices[first + lane, g, k, j]
        for row in range(len(terms)):
            store(lanes, 0, _cheapest(terms, row, tiles[groups[row]]))
            for lane in range(width):  # an unsigned index can't wrap round, so this vectorises
                decisions[row, np.uint64(first + lane)] = np.int32(lanes[lane])
    return decisions


@kernel(given(float32, 2), given(float32, 2), given(float32, 2))
def _count_errors(
    probabilities: np.ndarray, class_counts: np.ndarray, costs: np.ndarray
) -> np.ndarray:
    q = probabilities.shape[1]
    errors = np.empty(costs.shape, np.float32)
    tile, counts = _aligned_tiles(1, q, q)[0], _aligned_tiles(1, q, q)[0]
    for first in range(0, len(costs), LANES):
        _lay_out(costs, first, tile)
        counts[:] = 0
        for row in range(len(probabilities)):
            choice = _cheapest(probabilities, row, tile)
            for k in range(q):
                if class_counts[row, k] == 0:
                    continue
                rows = spread(class_counts[row, k])
                for j in range(q):
                    at = (k * q + j) * LANES
                    count = load(counts, at)
                    count = where_equal(choice, spread(np.float32(j)), add(count, rows), count)
                    store(counts, at, count)
        for lane in range(min(LANES, len(costs) - first)):
            cell = 0
            for k in range(q):
                for j in range(q):
                    if j != k:
                        errors[first + lane, cell] = counts[k, j, lane]
                        cell += 1
    return errors
