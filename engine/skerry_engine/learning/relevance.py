"""Which columns are worth adding to a subset, or keeping in it, by a least-squares fit.

It costs far less than fitting the family, and only sets the order in which subsets are tried.
"""

from functools import lru_cache

import numpy as np

from skerry_engine.data.dataset import Dataset

_ROWS = 4_000
_MOST_GIVEN = 400  # encoded columns of a subset; past that, columns are judged alone
_RIDGE = 1e-3  # of a column's variance, so that copies and one-hot columns leave a solution
_CACHED_CELLS = 4_000_000


class Relevance:
    """Ranks the source columns of one job's search rows."""

    def __init__(self, dataset: Dataset) -> None:
        rows, self._owner = dataset.search, dataset.encoder.owner
        self._n_columns = len(dataset.encoder.features)
        sample = np.random.default_rng(0).permutation(len(rows))[:_ROWS]
        weights = np.ones(len(sample)) if rows.weights is None else rows.weights[sample]
        y = rows.y[sample, None]
        targets = y == np.arange(len(dataset.classes)) if dataset.classes else y
        self._x = _standardised(np.asarray(rows.features[sample]), weights)
        self._with_targets = self._x.T @ _standardised(targets, weights)
        size = _CACHED_CELLS // len(self._owner)
        self._correlations = lru_cache(size)(lambda column: self._x[:, column] @ self._x)
        self._cached_ranks = lru_cache(size)(self._ranks)

    def ranks(self, mask: np.ndarray) -> np.ndarray:
        """(n_columns,): each one's place from 0, among those in `mask` or among the others.

        A column outside is ranked by what adding it would gain, one inside by what it adds.
        """
        return self._cached_ranks(mask.tobytes())

    def _ranks(self, key: bytes) -> np.ndarray:
        mask = np.frombuffer(key, bool)
        gains = np.bincount(self._owner, self._gains(mask[self._owner]), self._n_columns)
        order = np.argsort(-gains.round(9), kind="stable")  # equal columns tie on any machine
        ranks = np.empty(len(mask), np.int64)
        for side in (order[mask[order]], order[~mask[order]]):
            ranks[side] = np.arange(len(side))
        return ranks

    def _gains(self, used: np.ndarray) -> np.ndarray:
        """(width,): the variance that each encoded column explains, given the other used ones."""
        given = np.flatnonzero(used)
        if not 0 < len(given) <= _MOST_GIVEN:
            return np.square(self._with_targets).sum(axis=1)
        correlations = np.array([self._correlations(column) for column in given.tolist()])
        inverse = np.linalg.inv(correlations[:, given] + _RIDGE * np.eye(len(given)))
        slopes = inverse @ self._with_targets[given]
        unexplained = 1 + _RIDGE - np.einsum("ij,ij->j", correlations, inverse @ correlations)
        gains = np.square(self._with_targets - correlations.T @ slopes).sum(axis=1) / unexplained
        gains[given] = np.square(slopes).sum(axis=1) / inverse.diagonal()
        return gains


def _standardised(columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Centred and weighted, with each column of length 1, or 0 if it is constant."""
    centred = (columns - np.average(columns, axis=0, weights=weights)) * np.sqrt(weights)[:, None]
    varies = (columns != columns[0]).any(axis=0)
    return centred / np.where(varies, np.linalg.norm(centred, axis=0), np.inf)
