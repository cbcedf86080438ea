"""The outputs of a user's own model, which `data/scores/` has made into probabilities."""

import numpy as np

from skerry_engine.families.base import Family, Params, SampleWeight, State


class Scores(Family):
    name = "scores"
    description = "Probabilities, logits or margins from your own model."
    tasks = ("classification",)
    # Recalibrating would stop a chosen point from being a plain cost matrix on the user's scores.
    precalibrated = True
    generations = 24

    def fit(
        self,
        params: Params,
        x: np.ndarray,
        y: np.ndarray,
        seed: int,
        sample_weight: SampleWeight = None,
    ) -> State:
        return {}

    def outputs(self, state: State, x: np.ndarray) -> np.ndarray:
        return np.asarray(x if self.n_classes else x[:, 0], np.float64)
