"""The objectives that a `tradeoff` can name. A new one is one entry in `KINDS`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from skerry_engine.families.base import Task


@dataclass
class Case:
    """One model on one split: all that an objective may look at."""

    y: np.ndarray
    outputs: np.ndarray  # probabilities, or a regression's predictions
    prices: np.ndarray  # of the columns that the model uses
    complexity: Callable[[], dict[str, float]]

    @cached_property
    def errors(self) -> np.ndarray:
        return np.abs(self.outputs - self.y)

    @cached_property
    def predicted(self) -> np.ndarray:
        return self.outputs.argmax(axis=1)


@dataclass(frozen=True)
class Kind:
    """`compute` takes a case and the objective's argument.

    `reference` is the default corner of the hypervolume: a number, or None for what a model that
    ignores the features scores. It never depends on the family, so that families can be compared.
    """

    compute: Callable[[Case, Any], float]
    task: Task | None = None  # None: a complexity, which suits either task
    argument: Literal["label", "quantile", "tolerance"] | None = None
    direction: Literal["min", "max"] = "min"
    is_share: bool = False
    reference: float | None = None
    needs_fit: bool = False  # only some families have it


def _mse(case: Case, _: Any) -> float:
    errors = case.outputs - case.y
    return errors @ errors / len(errors)


def _share(flags: np.ndarray, if_none: float = np.nan) -> float:
    return np.count_nonzero(flags) / len(flags) if len(flags) else if_none


def _balanced_error(case: Case, _: Any) -> float:
    classes = range(case.outputs.shape[1])
    return float(np.mean([_share(case.predicted[case.y == k] != k) for k in classes]))


def _log_loss(case: Case, _: Any) -> float:
    return -np.log(case.outputs[np.arange(len(case.y)), case.y], dtype=np.float64).mean()


def _rate(compute: Callable[[Case, Any], float], task: Task, **more: Any) -> Kind:
    worst = 0 if more.get("direction") == "max" else 1
    return Kind(compute, task, is_share=True, reference=worst, **more)


KINDS = {
    "mse": Kind(_mse, "regression"),
    "rmse": Kind(lambda case, _: np.sqrt(_mse(case, _)), "regression"),
    "mae": Kind(lambda case, _: case.errors.mean(), "regression"),
    "max_error": Kind(lambda case, _: case.errors.max(), "regression"),
    "error_quantile": Kind(lambda case, q: np.quantile(case.errors, q), "regression", "quantile"),
    "outside_tolerance": _rate(
        lambda case, tolerance: _share(case.errors > tolerance), "regression", argument="tolerance"
    ),
    "return": Kind(
        lambda case, _: np.mean(np.sign(case.outputs) * case.y),
        "regression",
        direction="max",
        reference=0,
    ),
    "error_rate": _rate(lambda case, _: _share(case.predicted != case.y), "classification"),
    "balanced_error": _rate(_balanced_error, "classification"),
    "log_loss": Kind(_log_loss, "classification"),
    "precision": _rate(
        lambda case, k: _share(case.y[case.predicted == k] == k, if_none=0),
        "classification",
        argument="label",
        direction="max",
    ),
    "recall": _rate(
        lambda case, k: _share(case.predicted[case.y == k] == k),
        "classification",
        argument="label",
        direction="max",
    ),
    "weight_norm": Kind(
        lambda case, _: case.complexity()["weight_norm"], reference=100, needs_fit=True
    ),
    "model_size": Kind(
        lambda case, _: case.complexity()["model_size"], reference=1_000, needs_fit=True
    ),
    "n_features": Kind(lambda case, _: len(case.prices)),
    "feature_cost": Kind(lambda case, _: case.prices.sum()),
}
