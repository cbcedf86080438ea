"""The outputs of a user's own model, as probabilities in class order."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from skerry_engine.data.cells import Cells
from skerry_engine.data.values import to_numbers
from skerry_schema.errors import Refusal

# Log-odds past this grow as their logarithm, so that no score underflows into a tie.
_KNEE = 20.0
_LEAST_SLOPE = 0.01


def parse_scores(cells: Cells, low: float = -np.inf, high: float = np.inf) -> np.ndarray:
    values = to_numbers(cells.values)
    bad = np.flatnonzero(~np.isfinite(values) | (values < low) | (values > high))
    if len(bad):
        wanted = "A score must be a finite number"
        if low == 0:
            wanted = f"A probability must be a number from 0{' to 1' if high == 1 else ' up'}"
        detail = f"{cells.cite(bad[0])}. {wanted}: correct or remove that row."
        raise Refusal("invalid_probabilities", detail, context={"row": cells.row(bad[0])})
    return values


@dataclass(frozen=True)
class Probabilities:
    """A column for each class."""

    def encode(self, columns: Sequence[Cells]) -> np.ndarray:
        x = np.column_stack([parse_scores(cells, low=0) for cells in columns])
        with np.errstate(over="ignore"):
            sums = x.sum(axis=1, keepdims=True)
        bad = np.flatnonzero((sums == 0) | np.isinf(sums))
        if len(bad):
            row = columns[0].row(bad[0])
            detail = (
                f"The probabilities in row {row} sum to {sums[bad[0], 0]:g}. "
                "Correct or remove that row."
            )
            raise Refusal("invalid_probabilities", detail, context={"row": row})
        # Dividing by a sum that is 1 but for rounding would only break ties.
        return x / np.where(np.abs(sums - 1) < 1e-12, 1, sums)

    def threshold(self, costs: np.ndarray) -> None:
        return None


@dataclass(frozen=True)
class Probability:
    """One column, with the probability of one of two classes."""

    positive: int

    def encode(self, columns: Sequence[Cells]) -> np.ndarray:
        p = parse_scores(columns[0], low=0, high=1)
        return _in_class_order(self.positive, p, 1 - p)

    def threshold(self, costs: np.ndarray) -> float | None:
        false_alarm, miss = _error_costs(costs, self.positive)
        return false_alarm / (false_alarm + miss) if false_alarm + miss > 0 else None


@dataclass(frozen=True)
class Score:
    """One column of any real numbers, higher for one of two classes."""

    positive: int
    centre: float
    spread: float
    slope: float
    intercept: float

    @classmethod
    def fit(cls, cells: Cells, y: np.ndarray, positive: int) -> "Score":
        scores = parse_scores(cells)
        centre = float(np.quantile(scores, 0.5, method="lower"))
        distances = np.abs(scores - centre)
        spread = float(np.median(distances[distances > 0])) if distances.any() else 1.0
        standard = np.clip((scores - centre) / spread, -100, 100)
        return cls(positive, centre, spread, *_platt(standard, y == positive))

    def encode(self, columns: Sequence[Cells]) -> np.ndarray:
        with np.errstate(over="ignore"):
            linear = (parse_scores(columns[0]) - self.centre) / self.spread * self.slope
        linear += self.intercept
        excess = np.clip(np.abs(linear) - _KNEE, 0, 1e280)
        odds = np.exp(np.clip(linear, -_KNEE, _KNEE) + np.sign(linear) * np.log1p(excess))
        return _in_class_order(self.positive, 1 / (1 + 1 / odds), 1 / (1 + odds))

    def threshold(self, costs: np.ndarray) -> float | None:
        false_alarm, miss = _error_costs(costs, self.positive)
        if min(false_alarm, miss) <= 0:  # one class is always predicted
            return None
        log_odds = np.log(false_alarm) - np.log(miss)
        excess = np.expm1(np.clip(abs(log_odds) - _KNEE, 0, 600))
        linear = np.clip(log_odds, -_KNEE, _KNEE) + np.sign(log_odds) * excess
        return float((linear - self.intercept) / self.slope * self.spread + self.centre)


def _in_class_order(positive: int, p: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.column_stack([other, p] if positive else [p, other])


def _error_costs(costs: np.ndarray, positive: int) -> tuple[float, float]:
    """What a false alarm and a miss cost, over the right decision."""
    other = 1 - positive
    false_alarm = costs[other, positive] - costs[other, other]
    return float(false_alarm), float(costs[positive, other] - costs[positive, positive])


def _platt(scores: np.ndarray, is_positive: np.ndarray) -> tuple[float, float]:
    """Slope and intercept of a rising logistic. Platt's soft targets keep both finite."""
    from scipy.optimize import minimize
    from scipy.special import expit

    positives, negatives = is_positive.sum(), (~is_positive).sum()
    targets = np.where(is_positive, (positives + 1) / (positives + 2), 1 / (negatives + 2))

    def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
        z = line[0] * scores + line[1]
        errors = expit(z) - targets
        gradient = np.array([np.mean(errors * scores), errors.mean()])
        return np.mean(np.logaddexp(0, z) - targets * z), gradient

    bounds = [(_LEAST_SLOPE, None), (None, None)]
    slope, intercept = minimize(loss, [1.0, 0.0], jac=True, method="L-BFGS-B", bounds=bounds).x
    return float(slope), float(intercept)
