"""The two moves of the search: splitting a leaf, and choosing a split again.

Rows are given as `bins` (N, F) and `terms` (N, S). A row's terms are its weight, then its weight
times each of T targets, then its weight times its charge for each of A decisions. A leaf's loss
depends only on the sums of its rows' terms: see `leaf_loss`.

A tree has an entry for each node in `column` (−1 for a leaf), `first` (its left child; the right
one is next) and `sides` (nodes, BINS), which is 1 for the bins that go right. Children come after
their parents.
"""

import numpy as np
from numba import boolean, float64, int64, njit, uint8

from skerry_engine.kernels.simd import given, kernel

BINS = 128  # a category has at most 100 levels, and one more bin for any other

_BINS, _TERMS, _INDICES = given(uint8, 2), given(float64, 2), given(int64, 1)
_COLUMNS = _INDICES, given(boolean, 1)  # each one's number of bins, and whether they have no order


@njit(inline="always")
def _decision(sums: np.ndarray, n_targets: int, by_charge: bool) -> int:
    """The place among `sums` of the leaf's charge: the least, or that of its commonest class."""
    start, stop = (1 + n_targets, len(sums)) if by_charge else (1, 1 + n_targets)
    best, sign = start, -1.0 if by_charge else 1.0
    for at in range(start + 1, stop):
        if sign * sums[at] > sign * sums[best]:
            best = at
    return best if by_charge else best + n_targets


@njit(inline="always")
def leaf_loss(sums: np.ndarray, n_targets: int, by_charge: bool) -> float:
    """The targets' squared error about their mean, up to a constant, plus the leaf's charge."""
    squares = 0.0
    for at in range(1, 1 + n_targets):
        squares += sums[at] * sums[at]
    loss = -squares / sums[0]
    if len(sums) > 1 + n_targets:
        loss += sums[_decision(sums, n_targets, by_charge)]
    return loss


@kernel(_TERMS, _INDICES, int64, int64, boolean)
def tally(
    terms: np.ndarray, leaf: np.ndarray, n_nodes: int, n_targets: int, by_charge: bool
) -> tuple[float, np.ndarray, np.ndarray]:
    """For rows in these leaves (N,): the loss, each node's rows, and its slopes (nodes, S).

    A row's terms times a leaf's slopes are its loss there, if the leaf keeps its mean and decision.
    """
    sums, counts = np.zeros((n_nodes, terms.shape[1])), np.zeros(n_nodes, np.int64)
    for row in range(len(leaf)):
        counts[leaf[row]] += 1
        for at in range(terms.shape[1]):
            sums[leaf[row], at] += terms[row, at]
    loss, slopes = 0.0, np.zeros(sums.shape)
    for node in range(n_nodes):
        if counts[node]:
            loss += leaf_loss(sums[node], n_targets, by_charge)
            for at in range(1, 1 + n_targets):
                mean = sums[node, at] / sums[node, 0]
                slopes[node, 0] += mean * mean
                slopes[node, at] = -2 * mean
            if terms.shape[1] > 1 + n_targets:
                slopes[node, _decision(sums[node], n_targets, by_charge)] = 1
    return loss, counts, slopes


@kernel(_BINS, _TERMS, _INDICES, int64, int64)
def histogram(
    bins: np.ndarray, terms: np.ndarray, rows: np.ndarray, column: int, n_bins: int
) -> tuple[np.ndarray, np.ndarray]:
    """The sums (n_bins, S) and the number (n_bins,) of these rows in each of a column's bins."""
    sums, counts = np.zeros((n_bins, terms.shape[1])), np.zeros(n_bins, np.int64)
    for row in rows:
        at = bins[row, column]
        counts[at] += 1
        for term in range(terms.shape[1]):
            sums[at, term] += terms[row, term]
    return sums, counts


@njit
def _level_order(sums: np.ndarray, total: np.ndarray, n_targets: int) -> np.ndarray:
    """The bins by their mean of the target that differs most between them."""
    means, spreads = np.zeros((n_targets, len(sums))), np.zeros(n_targets)
    for at in range(len(sums)):
        for k in range(n_targets if sums[at, 0] else 0):
            means[k, at] = sums[at, 1 + k] / sums[at, 0] - total[1 + k] / total[0]
            spreads[k] += sums[at, 0] * means[k, at] ** 2
    key, order = means[spreads.argmax()], np.arange(len(sums))
    for done in range(1, len(order)):  # by insertion, which compiles far sooner than `argsort`
        at = done
        while at and key[order[at - 1]] > key[order[at]]:
            order[at - 1], order[at] = order[at], order[at - 1]
            at -= 1
    return order


@kernel(_BINS, _TERMS, _INDICES, *_COLUMNS, int64, int64, boolean)
def best_splits(
    bins: np.ndarray,
    terms: np.ndarray,
    rows: np.ndarray,
    n_bins: np.ndarray,
    is_category: np.ndarray,
    leaf_rows: int,
    n_targets: int,
    by_charge: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """For each column, the best split of a leaf with these rows: its gain (F,), or −inf if there is
    none, and its sides (F, BINS)."""
    gains, sides = np.full(len(n_bins), -np.inf), np.zeros((len(n_bins), BINS), np.uint8)
    total, right = np.zeros(terms.shape[1]), np.zeros(terms.shape[1])
    for row in rows:
        for term in range(len(total)):
            total[term] += terms[row, term]
    whole = leaf_loss(total, n_targets, by_charge)
    for column in range(len(n_bins)):
        sums, counts = histogram(bins, terms, rows, column, n_bins[column])
        is_set = is_category[column]
        order = _level_order(sums, total, n_targets) if is_set else np.arange(len(sums))
        left, n_left, cut = np.zeros(len(total)), 0, len(order)
        for place, at in enumerate(order):
            n_left += counts[at]
            for term in range(len(total)):
                left[term] += sums[at, term]
                right[term] = total[term] - left[term]
            if counts[at] and min(n_left, len(rows) - n_left) >= leaf_rows and right[0] > 0:
                gain = whole - leaf_loss(left, n_targets, by_charge)
                gain -= leaf_loss(right, n_targets, by_charge)
                if gain > gains[column]:
                    gains[column], cut = gain, place + 1
        for at in order[cut:]:
            sides[column, at] = 1
    return gains, sides


@njit
def _leaf_of(
    row: np.ndarray, node: int, column: np.ndarray, first: np.ndarray, sides: np.ndarray
) -> int:
    while column[node] >= 0:
        node = first[node] + np.int64(sides[node, row[column[node]]])
    return node


@kernel(_BINS, _TERMS, _INDICES, _INDICES, _INDICES, _BINS, _TERMS, int64)
def alternatives(
    bins: np.ndarray,
    terms: np.ndarray,
    leaf: np.ndarray,
    column: np.ndarray,
    first: np.ndarray,
    sides: np.ndarray,
    slopes: np.ndarray,
    node: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The n rows under a split, the leaf that each would reach on either side (n, 2), and how much
    less their loss is on the right, summed by bin (F, BINS)."""
    side_of = np.full(len(column), -1)
    side_of[first[node]], side_of[first[node] + 1] = 0, 1
    for at in range(first[node], len(column)):
        if column[at] >= 0 and side_of[at] >= 0:
            side_of[first[at]] = side_of[first[at] + 1] = side_of[at]
    rows, reached = np.empty(len(leaf), np.int64), np.empty((len(leaf), 2), np.int64)
    savings, count = np.zeros((bins.shape[1], BINS)), 0
    for row in range(len(leaf)):
        side = side_of[leaf[row]]
        if side < 0:
            continue
        other = _leaf_of(bins[row], first[node] + 1 - side, column, first, sides)
        rows[count], reached[count, side], reached[count, 1 - side] = row, leaf[row], other
        left, right, saving = reached[count, 0], reached[count, 1], 0.0
        for term in range(terms.shape[1]):
            saving += terms[row, term] * (slopes[left, term] - slopes[right, term])
        for each in range(bins.shape[1]):
            savings[each, bins[row, each]] += saving
        count += 1
    return rows[:count], reached[:count], savings


@kernel(_TERMS, *_COLUMNS, given(float64, 1))
def best_sides(
    savings: np.ndarray, n_bins: np.ndarray, is_category: np.ndarray, prices: np.ndarray
) -> tuple[int, np.ndarray]:
    """The column and the sides (BINS,) whose right side saves most, less the column's price."""
    best, chosen, cut = -np.inf, 0, 0
    for column in range(len(n_bins)):
        saved = 0.0
        for at in range(n_bins[column] - 1, -1, -1):
            saved += max(savings[column, at], 0) if is_category[column] else savings[column, at]
            if (at == 0) == is_category[column] and saved - prices[column] > best:
                best, chosen, cut = saved - prices[column], column, at
    sides = np.zeros(BINS, np.uint8)
    for at in range(cut, n_bins[chosen]):
        sides[at] = not is_category[chosen] or savings[chosen, at] > 0
    return chosen, sides
