"""The first paper's k-nn search in plain NumPy, on one core: what Skerry's speed is measured by."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax

MAX_K = 100
_FULL_SCANS = 8  # objectives compared on the whole archive, before going on with what is left


class Neighbours:
    """Leave-one-out k-nn, and its confusion counts under any costs."""

    def __init__(self, x: np.ndarray, y: np.ndarray) -> None:
        self.y, self.q = y, int(y.max()) + 1
        distances = cdist(x, x) + np.diag(np.full(len(x), np.inf))
        nearest = np.argsort(distances, axis=1, kind="stable")[:, :MAX_K]
        self.votes = np.eye(self.q, dtype=np.float32)[y[nearest.T]].cumsum(axis=0)
        self.mistakes = np.flatnonzero(1 - np.eye(self.q))
        self.sizes = np.bincount(y)[self.mistakes // self.q]

    def counts(self, k: int, beta: float, costs: np.ndarray) -> np.ndarray:
        """`costs` holds the off-diagonal cells of one matrix in each row."""
        q, n = self.q, len(costs)
        matrices = np.zeros((n, q * q), np.float32)
        matrices[:, self.mistakes] = costs
        p = softmax(self.votes[k - 1] * np.float32(beta / k), axis=1)
        cells = (p @ matrices.reshape(n, q, q)).argmin(axis=2) + self.y * q
        cells += np.arange(n)[:, None] * q * q
        return np.bincount(cells.ravel(), minlength=n * q * q).reshape(n, -1)[:, self.mistakes]


def search(x: np.ndarray, y: np.ndarray, generations: int = 5_000, costs: int = 50) -> np.ndarray:
    """The front's rates."""
    model, rng = Neighbours(x, y), np.random.default_rng(0)
    archive = np.empty((len(model.sizes), generations * costs), np.int16)  # an objective a row
    alive, genes = np.zeros(generations * costs, bool), []
    for generation in range(generations):
        if generation < 20:
            k, beta = rng.integers(1, 30), rng.uniform(0, 10)
        else:
            while not alive[parent := rng.integers(len(genes))]:
                pass
            k, beta = genes[parent]
            k = min(max(k + rng.choice([-1, 0, 1], p=[0.4, 0.2, 0.4]), 1), MAX_K)
            beta = abs(beta + rng.normal(0, 0.2) * (rng.random() < 0.8))
        points = model.counts(k, beta, rng.dirichlet(np.ones(len(archive)), costs)).astype(np.int16)
        best_first = np.argsort((points - points.mean(axis=0)) / (points.std(axis=0) + 1), axis=1)
        for point, order in zip(points, best_first, strict=True):
            members = archive[:, : len(genes)]
            if not len(_everywhere(np.less_equal, members, point, order)):
                alive[_everywhere(np.greater_equal, members, point, order[::-1])] = False
                archive[:, len(genes)], alive[len(genes)] = point, True
                genes.append((k, beta))
    return archive[:, alive].T / model.sizes


def _everywhere(
    compare: np.ufunc, members: np.ndarray, point: np.ndarray, order: np.ndarray
) -> np.ndarray:
    """The members for which the comparison holds on every objective."""
    holds = compare(members[order[0]], point[order[0]])
    for objective in order[1:_FULL_SCANS]:
        holds &= compare(members[objective], point[objective])
    left = np.flatnonzero(holds)
    for objective in order[_FULL_SCANS:]:
        if len(left) < 20:
            return left[compare(members[:, left].T, point).all(axis=1)]
        left = left[compare(members[objective].take(left), point[objective])]
    return left
