"""How much a front's G, M or hypervolume would vary with other test rows.

Recounting every member on every resample would cost hundreds of test scorings. So each front is
stood in for by some of its members, and only the *movement* of their measure is used. Centring
those movements on the full front's measure is also the bias correction: resampled rows flatter a
front, since some member always gets lucky.

G moves in √(−log G). −log G grows about in step with the number of mistakes, whose square root
varies by the same amount at any size, so a weaker stand-in moves as the front would.
"""

from collections.abc import Callable, Iterator

import numpy as np

from skerry_engine.indicators import coverage
from skerry_engine.kernels.bayes_rule import decide
from skerry_engine.kernels.cells import CellLayout

RESAMPLES = 200
G_ROWS_OF_A_CLASS = 1_000
_MEMBERS = 600
_MODELS = 40


class Resampling:
    """Resamples of the test rows, the same for every front, so that they pair up.

    Rows are drawn within each class. If they have groups, whole groups are drawn instead.
    """

    def __init__(
        self,
        classes: np.ndarray,
        weights: np.ndarray | None = None,
        groups: np.ndarray | None = None,
        rows_of_a_class: int | None = None,
    ) -> None:
        """The arrays are (N,). A regression's rows are all of one class."""
        rng = np.random.default_rng(coverage.RESAMPLED)
        self._whole = [rng.permutation(np.flatnonzero(classes == k)) for k in np.unique(classes)]
        # A large class is resampled, at its full size, from part of its rows: the same variance.
        self._kept = [rows[:rows_of_a_class] for rows in self._whole]
        self.rows = np.concatenate(self._kept)  # class by class
        self.ends = np.cumsum([len(rows) for rows in self._kept])[:-1]  # of the classes in `rows`
        self._weights = np.ones(len(classes)) if weights is None else weights
        self._groups = None if groups is None else np.unique(groups, return_inverse=True)[1]

    def __iter__(self) -> Iterator[np.ndarray]:
        """For each resample, the weight of each of `rows`: its own × the times that it is drawn."""
        rng = np.random.default_rng([coverage.RESAMPLED, 1])
        for _ in range(RESAMPLES):
            yield np.concatenate(self._draw(rng)) * self._weights[self.rows]

    def _draw(self, rng: np.random.Generator) -> list[np.ndarray]:
        if self._groups is None:
            sizes = zip(map(len, self._whole), map(len, self._kept), strict=True)
            return [rng.multinomial(whole, np.full(kept, 1 / kept)) for whole, kept in sizes]
        count = self._groups.max() + 1
        times = rng.multinomial(count, np.full(count, 1 / count))
        by_class = [times[self._groups[rows]] for rows in self._kept]
        # A class that was not drawn at all would have no rates, so it stays as it is.
        return [each if each.any() else each + 1 for each in by_class]

    @property
    def degrees_of_freedom(self) -> float:
        """Of a variance from these resamples, by Welch and Satterthwaite. 0 if there is none."""
        units = np.array([self._independent_units(rows) for rows in self._whole]).clip(min=2)
        found = float((1 / units).sum() ** 2 / (1 / (units**2 * (units - 1))).sum())
        return found if self._groups is None else min(found, int(self._groups.max()))

    def _independent_units(self, rows: np.ndarray) -> float:
        """How many rows or groups of equal weight these rows are worth (Kish)."""
        weights = self._weights[rows]
        if self._groups is not None:
            weights = np.bincount(self._groups[rows], weights)
        return weights.sum() ** 2 / (weights @ weights)


def g_movements(
    resampling: Resampling,
    rates: np.ndarray,
    model_index: np.ndarray,
    costs: np.ndarray,
    probabilities_of: Callable[[int], np.ndarray],
) -> np.ndarray:
    """For each resample, how far a front's G is from its mean over the resamples.

    `probabilities_of` gives a model's outputs on `resampling.rows`.
    """
    members = _stand_ins(rates, model_index)
    outputs = {model: probabilities_of(model) for model in set(model_index[members].tolist())}
    decisions = np.array([decide(outputs[model_index[m]], costs[m]) for m in members]).T
    sampling = {"uniform": 2_000, "aimed": 200, "stream": coverage.RESAMPLED}
    found = [coverage.g_of(front, **sampling).log10 for front in _fronts(resampling, decisions)]
    logs = np.array(found, float)
    if np.isnan(logs).all():
        return np.zeros(RESAMPLES)
    logs[np.isnan(logs)] = np.nanmin(logs)  # a resample on which it covers nothing
    return np.sqrt(-logs) - np.sqrt(-logs).mean()


def moved(log10: float | None, movements: np.ndarray) -> np.ndarray:
    """log10 of a G after each of the movements."""
    centre = np.inf if log10 is None else np.sqrt(-log10)
    return -((centre + movements).clip(min=0) ** 2)


def _fronts(resampling: Resampling, decisions: np.ndarray) -> np.ndarray:
    """The members' rates on each resample, from their decisions (n_rows, n_members)."""
    weights = np.split(np.array(list(resampling), np.float32), resampling.ends, axis=1)
    q = len(weights)
    rates = np.empty((RESAMPLES, decisions.shape[1], q, q), np.float32)
    for k, rows in enumerate(np.split(decisions, resampling.ends)):
        called = (rows[:, :, None] == np.arange(q)).reshape(len(rows), -1).astype(np.float32)
        shares = weights[k] / weights[k].sum(axis=1, keepdims=True)
        rates[:, :, k] = (shares @ called).reshape(RESAMPLES, -1, q)
    return CellLayout(q).flatten(rates)


def _stand_ins(rates: np.ndarray, model_index: np.ndarray) -> np.ndarray:
    """Drawn by the volume that they dominate, from few models, since each must predict again."""
    rng = np.random.default_rng(coverage.RESAMPLED)
    priority = coverage.log_corner_shares(rates).clip(min=-1e9) + rng.gumbel(size=len(rates))
    ranked = np.argsort(-priority)
    models, first_seen = np.unique(model_index[ranked], return_index=True)
    ranked = ranked[np.isin(model_index[ranked], models[np.argsort(first_seen)[:_MODELS]])]
    return ranked[: max(50, min(_MEMBERS, 60_000 // rates.shape[1]))]
