"""Familiar figures of each entry's best model, to read beside the measure of its front."""

import numpy as np

from skerry_engine.comparison.measures import Scorer
from skerry_engine.comparison.runs import Run
from skerry_engine.metrics import METRICS
from skerry_engine.metrics.predictions import Predictions


def best_models(scorer: Scorer) -> list[dict[str, float | None]]:
    """For each entry, the mean over its seeds. None where a class has no rows."""
    means = []
    for seeds in scorer.runs.values():
        figures = [_figures(scorer, run) for run in seeds]
        mean = {name: float(np.mean([each[name] for each in figures])) for name in figures[0]}
        means.append({name: x if np.isfinite(x) else None for name, x in mean.items()})
    return means


def _figures(scorer: Scorer, run: Run) -> dict[str, float]:
    outcome = run.load()
    outputs = outcome.outputs(scorer.best_model(outcome), scorer.split)
    predictions = Predictions(outcome.problem.targets[scorer.split], outputs)

    def score(name: str) -> float:
        return METRICS[name]().score(predictions)

    if not outcome.dataset.classes:
        return {"rmse": score("rmse"), "mae": score("mae")}
    figures = {"accuracy": 1 - score("error_rate"), "log_loss": score("log_loss")}
    has_pairs = not predictions.targets.is_listed
    return figures | ({"auc": predictions.pair_aucs.mean()} if has_pairs else {})
