"""Encoders of score columns. Each gives probabilities (n_rows, n_classes), in class order."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from skerry_engine.data.columns import Column
from skerry_engine.data.scores.parsing import parse_probabilities, parse_scores, to_logits
from skerry_schema.errors import Refusal
from skerry_schema.specs import ScoreType

# Log-odds past this grow as their logarithm, so that no score underflows into a tie.
KNEE = 20.0
# What an infinite logit becomes when nothing is fitted: its exponential is all but 0.
_LARGEST_LOGIT = 700.0


@dataclass(frozen=True)
class Probabilities:
    """A column of probabilities for each class, with each row rescaled to sum to 1."""

    def encode(self, columns: Sequence[Column]) -> np.ndarray:
        x = parse_probabilities(columns)
        sums = x.sum(axis=1, keepdims=True)
        # Dividing by a sum that is 1 but for rounding would only break ties.
        return np.divide(x, np.where(np.abs(sums - 1) < 1e-12, 1, sums), out=x)

    def threshold(self, costs: np.ndarray) -> None:
        return None


@dataclass(frozen=True)
class Softmax:
    """A column for each class, as softmax(scale · logits + biases)."""

    score_type: ScoreType
    # A logit of minus infinity is taken to lie this far below its row's largest.
    limit: float = _LARGEST_LOGIT
    scale: float = 1.0
    # By class. Empty for none.
    biases: Sequence[float] = ()

    @classmethod
    def fit(
        cls, columns: Sequence[Column], y: np.ndarray, score_type: ScoreType, weights: np.ndarray
    ) -> "Softmax":
        """Temperature scaling with a bias for each class. `y` and `weights` are (n_rows,)."""
        logits = to_logits(columns, score_type)
        limit = _just_beyond(logits)
        logits = np.nan_to_num(logits, neginf=-limit)
        gaps = -logits[logits < 0]
        spread = float(np.median(gaps)) if len(gaps) else 1.0
        scale, *biases = _calibration(np.maximum(logits, -100 * spread) / spread, y, weights)
        return cls(score_type, limit, scale / spread, biases)

    def encode(self, columns: Sequence[Column]) -> np.ndarray:
        logits = np.nan_to_num(to_logits(columns, self.score_type), neginf=-self.limit)
        with np.errstate(over="ignore"):
            weights = np.exp(logits * self.scale + np.array(self.biases or 0.0))
        return weights / weights.sum(axis=1, keepdims=True)

    def threshold(self, costs: np.ndarray) -> None:
        return None


@dataclass(frozen=True)
class Probability:
    """One column, with the probability of one of two classes."""

    positive: int

    def encode(self, columns: Sequence[Column]) -> np.ndarray:
        p = parse_scores(columns[0], "probabilities", is_alone=True)
        return _in_class_order(self.positive, p, 1 - p)

    def encode_clipped(self, columns: Sequence[Column]) -> np.ndarray:
        p = np.clip(parse_scores(columns[0], "margins"), 0, 1)
        return _in_class_order(self.positive, p, 1 - p)

    def threshold(self, costs: np.ndarray) -> float | None:
        false_alarm, miss = _error_costs(costs, self.positive)
        return false_alarm / (false_alarm + miss) if false_alarm + miss > 0 else None


@dataclass(frozen=True)
class Score:
    """One column, higher for the class `positive` of two, through a rising logistic.

    The log-odds are (score - centre) / spread · slope + intercept, where a probability or its
    logarithm gives its own log-odds as the score.
    """

    positive: int
    centre: float = 0.0
    spread: float = 1.0
    slope: float = 1.0
    intercept: float = 0.0
    score_type: ScoreType = "margins"
    # The size of log-odds that stands in for an infinite one, from a probability of 0 or 1.
    limit: float = _LARGEST_LOGIT

    @classmethod
    def fit(
        cls, cells: Column, y: np.ndarray, positive: int, score_type: ScoreType, weights: np.ndarray
    ) -> "Score":
        """Platt scaling, on class indices `y` and row weights, both (n_rows,)."""
        scores = to_logits([cells], score_type)[:, 0]
        limit = _just_beyond(scores)
        scores = np.nan_to_num(scores, neginf=-limit, posinf=limit)
        centre = float(np.quantile(scores, 0.5, method="lower"))
        distances = np.abs(scores - centre)
        spread = float(np.median(distances[distances > 0])) if distances.any() else 1.0
        standard = np.clip((scores - centre) / spread, -100, 100)
        logits = np.column_stack([np.zeros(len(y)), standard])
        slope, other, own = _calibration(logits, (y == positive).astype(np.int64), weights)
        return cls(positive, centre, spread, slope, own - other, score_type, limit)

    def encode(self, columns: Sequence[Column]) -> np.ndarray:
        scores = to_logits(columns, self.score_type)[:, 0]
        scores = np.nan_to_num(scores, neginf=-self.limit, posinf=self.limit)
        with np.errstate(over="ignore"):
            linear = (scores - self.centre) / self.spread * self.slope
        linear += self.intercept
        excess = np.clip(np.abs(linear) - KNEE, 0, 1e280)
        odds = np.exp(np.clip(linear, -KNEE, KNEE) + np.sign(linear) * np.log1p(excess))
        return _in_class_order(self.positive, 1 / (1 + 1 / odds), 1 / (1 + odds))

    def threshold(self, costs: np.ndarray) -> float | None:
        false_alarm, miss = _error_costs(costs, self.positive)
        if min(false_alarm, miss) <= 0:  # one class is always predicted
            return None
        log_odds = np.log(false_alarm) - np.log(miss)
        excess = np.expm1(np.clip(abs(log_odds) - KNEE, 0, 600))
        linear = np.clip(log_odds, -KNEE, KNEE) + np.sign(log_odds) * excess
        score = float((linear - self.intercept) / self.slope * self.spread + self.centre)
        if self.score_type in ("logits", "margins"):
            return score
        log_p = -np.logaddexp(0, -score)
        return float(np.exp(log_p) if self.score_type == "probabilities" else log_p)


@dataclass(frozen=True)
class Numbers:
    """A regression's one column of predictions, as (n_rows, 1)."""

    def encode(self, columns: Sequence[Column]) -> np.ndarray:
        numbers = columns[0].numbers()
        if len(bad := np.flatnonzero(~np.isfinite(numbers))):
            detail = f"{columns[0].cite(bad[0])}. A prediction must be a finite number."
            raise Refusal("invalid_value", detail, None, {"row": columns[0].row(bad[0])})
        return numbers[:, None]

    def threshold(self, costs: np.ndarray) -> None:
        return None


ScoreEncoder = Probabilities | Softmax | Probability | Score | Numbers


def _just_beyond(logits: np.ndarray) -> float:
    """A size a little larger than that of every finite logit."""
    return float(np.abs(logits[np.isfinite(logits)]).max(initial=0)) + 1


def _in_class_order(positive: int, p: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The two classes' probabilities, each (n_rows,), as (n_rows, 2)."""
    return np.column_stack([other, p] if positive else [p, other])


def _error_costs(costs: np.ndarray, positive: int) -> tuple[float, float]:
    """What a false alarm and a miss cost over the right decision, from `costs` (2, 2)."""
    other = 1 - positive
    false_alarm = costs[other, positive] - costs[other, other]
    return float(false_alarm), float(costs[positive, other] - costs[positive, positive])


def _calibration(logits: np.ndarray, y: np.ndarray, weights: np.ndarray) -> list[float]:
    """The scale and biases with the least log loss, for `logits` (n_rows, n_classes)."""
    from skerry_engine.kernels.calibration import calibrate  # compiled, and often not needed

    return calibrate(logits, np.eye(logits.shape[1])[y] * weights[:, None]).tolist()
