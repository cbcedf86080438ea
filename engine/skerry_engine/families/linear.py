"""Models that are linear in the features."""

import numpy as np

from skerry_engine.families.base import Hyper, Params, SampleWeight, State
from skerry_engine.families.network import Network
from skerry_engine.families.optimise import fit_output_layer


class LinearModel(Network):
    complexities = ("weight_norm",)
    subsets = 800
    max_rows = 50_000
    fits_all_rows = True

    @classmethod
    def row_bytes(cls, n_columns: int, width: int) -> int:
        return 36 * width  # the features, and four copies in float64

    def fit(
        self,
        params: Params,
        x: np.ndarray,
        y: np.ndarray,
        seed: int,
        sample_weight: SampleWeight = None,
    ) -> State:
        return fit_output_layer(x, y, self.n_classes, params["penalty"], sample_weight)

    def bulk(self, params: Params) -> float:
        return 1 / params["penalty"]


class Mlr(LinearModel):
    name = "mlr"
    description = "Multinomial logistic regression."
    tasks = ("classification",)
    counterpart = "linear"
    hypers = (Hyper("penalty", "Weight decay.", 1e-3, 1e3, 0.3, log=True),)

    def for_more_rows(self, params: Params, growth: float) -> Params:
        # Shrunk less than the folds' fits, its scores would spread past a rule that they set.
        return {**params, "penalty": params["penalty"] * growth}


class Linear(LinearModel):
    name = "linear"
    description = "Linear (ridge) regression."
    tasks = ("regression",)
    counterpart = "mlr"
    hypers = (Hyper("penalty", "Weight decay.", 1e-3, 1e5, 1.0, log=True),)
    max_rows = 200_000
