"""Gradient-boosted trees."""

from typing import Any

import numpy as np

from skerry_engine.families.base import ABSENT, Hyper, Params, SampleWeight, State
from skerry_engine.families.ensemble import Nodes, TreeFamily, state_of_trees
from skerry_engine.families.optimise import moments, standardised
from skerry_engine.families.threads import one_thread


class GradientBoosting(TreeFamily):
    name = "gradient_boosting"
    description = "Gradient-boosted decision trees, on binned features."
    hypers = (
        Hyper("rounds", "Rounds of boosting.", 1, 200, 100, integer=True),
        Hyper("learning_rate", "The share of each step taken.", 0.02, 0.4, 0.1, log=True),
        Hyper("leaves", "Leaves of a tree, at most.", 2, 32, 12, integer=True, log=True),
        Hyper("leaf_rows", "Rows in a leaf, at least.", 2, 100, 10, integer=True, log=True),
        Hyper("feature_share", "The share of features that a split tries.", 0.05, 1, 0.2, log=True),
    )
    generations = 12
    folds = 4
    max_rows = 40_000

    def fit(
        self,
        params: Params,
        x: np.ndarray,
        y: np.ndarray,
        seed: int,
        sample_weight: SampleWeight = None,
    ) -> State:
        from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

        if not self.n_classes:
            model = HistGradientBoostingRegressor(**settings(params, seed))
            with one_thread("sklearn.ensemble"):
                model.fit(x, standardised(y, sample_weight), sample_weight)
            mean, std = moments(y, sample_weight)
            base = mean + std * model._baseline_prediction[0]
            return state_of_trees(_trees(model, np.array([0]), std), base)
        model = HistGradientBoostingClassifier(**settings(params, seed))
        with one_thread("sklearn.ensemble"):
            model.fit(x, y, sample_weight)
        present = model.classes_
        boosted = present if len(present) > 2 else present[-1:]  # two classes need only one output
        base = np.full(self.n_classes, ABSENT)
        base[present] = 0
        if len(present) > 1:  # scikit-learn takes a lone class for the negative one of two
            base[boosted] = model._baseline_prediction[0]
        return state_of_trees(_trees(model, boosted, 1.0), base)

    def bulk(self, params: Params) -> float:
        return params["rounds"] * params["leaves"]


def settings(params: Params, seed: int) -> dict[str, Any]:
    return {
        "max_iter": int(params["rounds"]),
        "learning_rate": params["learning_rate"],
        "max_leaf_nodes": int(params["leaves"]),
        "min_samples_leaf": int(params["leaf_rows"]),
        "max_features": float(params["feature_share"]),
        "l2_regularization": 1.0,  # or a rare class's tiny curvature gives wild steps
        "early_stopping": False,
        "random_state": seed,
    }


def _trees(model: Any, columns: np.ndarray, scale: float) -> list[Nodes]:
    return [
        _nodes(tree.nodes, int(column), scale)
        for one_round in model._predictors
        for tree, column in zip(one_round, columns, strict=True)
    ]


def _nodes(nodes: np.ndarray, column: int, scale: float) -> Nodes:
    return Nodes(
        is_leaf=nodes["is_leaf"],
        feature=nodes["feature_idx"],
        threshold=nodes["num_threshold"],
        left=nodes["left"],
        right=nodes["right"],
        values=scale * nodes["value"][:, np.newaxis],
        column=column,
    )
