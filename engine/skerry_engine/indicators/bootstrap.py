"""How much fronts' G would vary with other test rows.

Recounting every member on every resample would cost hundreds of test scorings. So each front is
stood in for by a sample of its members, drawn by the volume that they dominate, and only the
*movement* of their G is used. Centring those movements on the full front's G is also the bias
correction: resampled rows flatter a front, since some member always gets lucky.

Movement is measured in √(−log G). −log G grows about in step with the number of mistakes, whose
square root varies by the same amount at any size, so a weaker stand-in moves as the front would.
"""

from collections.abc import Callable

import numpy as np

from skerry_engine.indicators import coverage
from skerry_engine.kernels.bayes_rule import decide
from skerry_engine.kernels.cells import CellLayout

RESAMPLES = 200
_MEMBERS = 600
_MODELS = 40
_ROWS_OF_A_CLASS = 1_000


class Resampling:
    """Stratified resamples of the test rows, the same for every front, so that they pair up."""

    def __init__(self, y: np.ndarray, n_classes: int, weights: np.ndarray | None = None) -> None:
        rng = np.random.default_rng(coverage.RESAMPLED)
        by_class = [rng.permutation(np.flatnonzero(y == k)) for k in range(n_classes)]
        # A large class is resampled, at its full size, from part of its rows: the same variance.
        kept = [rows[:_ROWS_OF_A_CLASS] for rows in by_class]
        self.rows = np.concatenate(kept)
        self._ends = np.cumsum([len(rows) for rows in kept])[:-1]
        self._weights = [
            rng.multinomial(len(whole), np.full(len(part), 1 / len(part)), RESAMPLES) / len(whole)
            for whole, part in zip(by_class, kept, strict=True)
        ]
        if weights is not None:
            for shares, part in zip(self._weights, kept, strict=True):
                shares *= weights[part]
                shares /= shares.sum(axis=1, keepdims=True)

    def movements(
        self,
        rates: np.ndarray,
        model_index: np.ndarray,
        costs: np.ndarray,
        probabilities_of: Callable[[int], np.ndarray],
    ) -> np.ndarray:
        """For each resample, how far a front's G is from its mean over the resamples.

        `probabilities_of` gives a model's outputs on `rows`.
        """
        members = _stand_ins(rates, model_index)
        outputs = {model: probabilities_of(model) for model in set(model_index[members].tolist())}
        decisions = np.array([decide(outputs[model_index[m]], costs[m]) for m in members]).T
        sampling = {"uniform": 2_000, "aimed": 200, "stream": coverage.RESAMPLED}
        found = [coverage.g_of(front, **sampling).log10 for front in self._fronts(decisions)]
        logs = np.array(found, float)
        if np.isnan(logs).all():
            return np.zeros(RESAMPLES)
        logs[np.isnan(logs)] = np.nanmin(logs)  # a resample on which it covers nothing
        return np.sqrt(-logs) - np.sqrt(-logs).mean()

    def _fronts(self, decisions: np.ndarray) -> np.ndarray:
        """The members' rates on each resample, from their decisions on each row."""
        q = len(self._weights)
        rates = np.empty((RESAMPLES, decisions.shape[1], q, q), np.float32)
        for k, rows in enumerate(np.split(decisions, self._ends)):
            called = (rows[:, :, None] == np.arange(q)).reshape(len(rows), -1).astype(np.float32)
            rates[:, :, k] = (self._weights[k].astype(np.float32) @ called).reshape(
                RESAMPLES, -1, q
            )
        return CellLayout(q).flatten(rates)


def moved(log10: float | None, movements: np.ndarray) -> np.ndarray:
    """log10 of a G after each of the movements."""
    centre = np.inf if log10 is None else np.sqrt(-log10)
    return -((centre + movements).clip(min=0) ** 2)


def _stand_ins(rates: np.ndarray, model_index: np.ndarray) -> np.ndarray:
    """From few models, since each must predict the rows again."""
    rng = np.random.default_rng(coverage.RESAMPLED)
    priority = coverage.log_corner_shares(rates).clip(min=-1e9) + rng.gumbel(size=len(rates))
    ranked = np.argsort(-priority)
    models, first_seen = np.unique(model_index[ranked], return_index=True)
    ranked = ranked[np.isin(model_index[ranked], models[np.argsort(first_seen)[:_MODELS]])]
    return ranked[: max(50, min(_MEMBERS, 60_000 // rates.shape[1]))]
