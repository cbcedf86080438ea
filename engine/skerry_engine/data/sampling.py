"""Stratified and grouped sampling of row positions.

A *stratum* is a class, or 0 for every row in regression. A *unit* is a group, or a row with none.
"""

import numpy as np

from skerry_engine.data.units import numbered


def group_indices(groups: np.ndarray | None, n_rows: int) -> np.ndarray:
    """Each row's unit, (n_rows,), numbered in order of first appearance."""
    if groups is None:
        return np.arange(n_rows)
    return numbered(groups)


def group_strata(units: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Each unit's stratum, (n_units,), from each row's unit and stratum, (n_rows,).

    It is the rarest class in the unit, the one that a split most easily misses.
    """
    n = len(strata)
    rarest = np.full(units.max() + 1, n * (n + 1))
    np.minimum.at(rarest, units, np.bincount(strata)[strata] * n + np.arange(n))
    return strata[rarest % n]


def holdout_mask(
    strata: np.ndarray, groups: np.ndarray | None, share: float, rng: np.random.Generator | None
) -> np.ndarray:
    """A mask (n_rows,) of about this share of each stratum or, without `rng`, of the last rows."""
    units = group_indices(groups, len(strata))
    sizes = np.bincount(units)
    if rng is None:
        queues = [np.arange(len(sizes))[::-1]]
    else:
        shuffled = rng.permutation(len(sizes))
        kinds = group_strata(units, strata)[shuffled]
        queues = [shuffled[kinds == kind] for kind in np.unique(kinds)]
    held = np.zeros(len(sizes), bool)
    for queue in queues:
        held[queue[: _count_held_out(sizes[queue], share)]] = True
    return held[units]


def _count_held_out(sizes: np.ndarray, share: float) -> int:
    """How many of the first units come nearest the share: at least one, leaving two rows."""
    taken = np.cumsum(sizes)
    possible = taken[taken <= taken[-1] - 2]
    return int(np.abs(possible - share * taken[-1]).argmin()) + 1 if len(possible) else 0


def keeping_rare(strata: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Sorted positions of a sample with equally many rows of each stratum, or all that it has."""
    order = rng.permutation(len(strata))
    return np.sort(order[np.argsort(_ranks(strata[order]), kind="stable")[:size]])


def _ranks(strata: np.ndarray) -> np.ndarray:
    """(n_rows,): how many earlier rows are of each row's stratum."""
    ranks = np.empty(len(strata), np.int64)
    for stratum, count in enumerate(np.bincount(strata)):
        ranks[strata == stratum] = np.arange(count)
    return ranks


def sample(strata: np.ndarray, size: int, rng: np.random.Generator | None) -> np.ndarray:
    """Sorted positions of a proportional sample or, without `rng`, of the last rows.

    A stratum too rare for its share to be of use gets up to ten rows, at the others' expense.
    """
    counts = np.bincount(strata)
    floor = np.clip(size // (10 * len(counts)), 2, 10)
    order = np.arange(len(strata))[::-1] if rng is None else rng.permutation(len(strata))
    queued = strata[order]
    ranks = _ranks(queued)
    turns = np.arange(len(order)) if rng is None else (ranks + 0.5) / counts[queued]
    return np.sort(order[np.argsort(np.where(ranks < floor, -1, turns), kind="stable")[:size]])
