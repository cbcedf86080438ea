"""A support vector classifier, with its one-against-one decisions coupled into probabilities."""

import warnings
from itertools import combinations

import numpy as np

from skerry_engine.families.base import (
    ABSENT,
    Family,
    Hyper,
    Params,
    SampleWeight,
    Shapes,
    State,
    are_indices,
    has_shapes,
)
from skerry_engine.families.distances import gaussian, spread

_BATCH_ROWS = 256


class Svm(Family):
    """A state holds the support `vectors` in class order, `counts` of them for each class present,
    and libsvm's `coefficients` (classes - 1, vectors) and `intercepts` (pairs,).
    """

    name = "svm"
    description = "Support vector machine with a Gaussian kernel."
    tasks = ("classification",)
    hypers = (
        Hyper("cost", "C: the cost of a row inside the margin.", 0.3, 1000, 30, log=True),
        Hyper("width", "The kernel's width, over the spread of the rows.", 0.2, 4, 0.9, log=True),
    )
    complexities = ("model_size",)
    generations, paper_generations = 16, 24
    max_rows = 6_000
    races = True

    def fit(
        self,
        params: Params,
        x: np.ndarray,
        y: np.ndarray,
        seed: int,
        sample_weight: SampleWeight = None,
    ) -> State:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.svm import SVC

        present = np.unique(y)
        if len(present) == 1:
            return {"classes": present}
        gamma = 0.5 / (params["width"] * spread(x, sample_weight)) ** 2
        # A high cost on noisy rows can take very long to converge, and gains nothing by it.
        model = SVC(C=params["cost"], gamma=gamma, max_iter=1000 + 10 * len(x))
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.fit(x, y, sample_weight)
        sign = -1 if len(present) == 2 else 1  # scikit-learn negates these for two classes
        return {
            "classes": present,
            "gamma": np.array([gamma]),
            "vectors": x[model.support_],
            "counts": model.n_support_,
            "coefficients": sign * model.dual_coef_,
            "intercepts": sign * model.intercept_,
        }

    def outputs(self, state: State, x: np.ndarray) -> np.ndarray:
        assert self.n_classes is not None
        present = state["classes"]
        outputs = np.full((len(x), self.n_classes), ABSENT)
        outputs[:, present] = 0
        if len(present) > 1:
            for start in range(0, len(x), _BATCH_ROWS):
                batch = slice(start, start + _BATCH_ROWS)
                # Decisions serve as log-odds: calibration corrects their scale afterwards.
                outputs[batch, present] = coupled(decisions(state, x[batch])).T
        return outputs

    def is_sound(self, state: State, n_features: int) -> bool:
        present = state["classes"]
        shapes: Shapes = {"classes": (present.size,)}
        if (n := present.size) > 1:
            total = int(state["counts"].sum())
            shapes |= {"counts": (n,), "gamma": (1,), "intercepts": (n * (n - 1) // 2,)}
            shapes |= {"vectors": (total, n_features), "coefficients": (n - 1, total)}
        return has_shapes(state, shapes) and are_indices(present, self.n_classes or 0)

    def complexity(self, state: State) -> dict[str, float]:
        return {"model_size": len(state.get("vectors", ()))}

    def bulk(self, params: Params) -> float:
        return params["cost"] / params["width"]


def decisions(state: State, x: np.ndarray) -> np.ndarray:
    """For the classes present, [i, j, row] is the decision for i against j."""
    kernel = gaussian(state["vectors"].astype(np.float64), x.T.astype(np.float64), state["gamma"])
    ends = np.cumsum(state["counts"])
    owned = map(slice, ends - state["counts"], ends)
    votes = [state["coefficients"][:, own] @ kernel[own] for own in owned]
    found = np.zeros((len(ends), len(ends), len(x)))
    pairs = combinations(range(len(ends)), 2)
    for (i, j), intercept in zip(pairs, state["intercepts"], strict=True):
        found[i, j] = votes[i][j - 1] + votes[j][i] + intercept
        found[j, i] = -found[i, j]
    return found


def coupled(log_odds: np.ndarray) -> np.ndarray:
    """Log-probabilities from pairwise log-odds: 1 / pᵢ = Σⱼ pⱼ / pᵢ, exact if the pairs agree."""
    most = (-log_odds).max(axis=1)
    return -most - np.log(np.exp(-log_odds - most[:, np.newaxis]).sum(axis=1))
