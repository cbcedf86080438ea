"""The figures of one model that a practitioner looks for first."""

import numpy as np

from skerry_engine.indicators.curves import Sweep
from skerry_engine.kernels.bayes_rule import odds
from skerry_engine.metrics import METRICS
from skerry_engine.metrics.predictions import Predictions, Targets

Figures = dict[str, float | None]


def rarer_class(targets: Targets) -> int | None:
    """Of two classes, the one that average precision is for. None for any other target."""
    if targets.layout is None or targets.layout.n_classes != 2:
        return None
    first, second = np.bincount(targets.y, targets.weights, 2)
    return int(second <= first)


def headline(predictions: Predictions, positive: int | None) -> Figures:
    """`positive` is from `rarer_class`. A figure is None if a class that it needs has no rows."""

    def score(name: str) -> float:
        return METRICS[name]().score(predictions)

    if predictions.targets.layout is None:
        figures = {"rmse": score("rmse")}
    elif positive is None:
        figures = {"accuracy": 1 - score("error_rate"), "log_loss": score("log_loss")}
    else:
        weights, is_positive = predictions.targets.terms[:, 0], predictions.y == positive
        scores = odds(predictions.outputs[:, [1 - positive, positive]])
        sweep = Sweep.of(scores, weights * ~is_positive, weights * is_positive)
        figures = {"auc": sweep.auc(), "average_precision": sweep.average_precision()}
    return {name: float(value) if np.isfinite(value) else None for name, value in figures.items()}
