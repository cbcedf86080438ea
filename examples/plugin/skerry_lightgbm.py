"""LightGBM as a Skerry family. `pyproject.toml` declares the entry point that Skerry finds."""

import lightgbm
import numpy as np

from skerry_engine.families.base import Family, Hyper, Params, SampleWeight, State


class LightGbm(Family):
    name = "lightgbm"
    description = "Gradient-boosted trees by LightGBM."
    tasks = ("classification",)
    hypers = (
        Hyper("rounds", "Rounds of boosting.", 10, 300, 100, integer=True),
        Hyper("learning_rate", "The share of each step taken.", 0.02, 0.3, 0.07, log=True),
        Hyper("leaves", "Leaves of a tree, at most.", 2, 64, 12, integer=True, log=True),
    )
    generations = 12

    def fit(
        self,
        params: Params,
        x: np.ndarray,
        y: np.ndarray,
        seed: int,
        sample_weight: SampleWeight = None,
    ) -> State:
        settings = {
            "objective": "multiclass",
            "num_class": self.n_classes,
            "learning_rate": params["learning_rate"],
            "num_leaves": int(params["leaves"]),
            "seed": seed % 2**31,
            "deterministic": True,
            "force_col_wise": True,
            "num_threads": 1,
            "verbose": -1,
        }
        rows = lightgbm.Dataset(x, y, weight=sample_weight)
        booster = lightgbm.train(settings, rows, int(params["rounds"]))
        # A state is arrays only, so LightGBM's own text format is kept as bytes.
        return {"text": np.frombuffer(booster.model_to_string().encode(), np.uint8)}

    def outputs(self, state: State, x: np.ndarray) -> np.ndarray:
        booster = lightgbm.Booster(model_str=state["text"].tobytes().decode())
        scores = booster.predict(x, raw_score=True, num_threads=1)
        return np.reshape(scores, (len(x), booster.num_model_per_iteration()))
