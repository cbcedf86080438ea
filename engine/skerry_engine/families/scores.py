"""Probabilities from a model of the user's own."""

import numpy as np

from skerry_engine.families.base import Family, Params, State


class Scores(Family):
    name = "scores"
    description = "Probabilities from your own model, used as they are."
    tasks = ("classification",)
    # Recalibrating would stop a chosen point from being a plain cost matrix on the user's scores.
    precalibrated = True
    generations = 24
    max_rows = 100_000

    def fit(self, params: Params, x: np.ndarray, y: np.ndarray, seed: int) -> State:
        return {}

    def outputs(self, state: State, x: np.ndarray) -> np.ndarray:
        return np.asarray(x, np.float64)
