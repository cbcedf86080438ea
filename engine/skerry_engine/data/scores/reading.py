"""Chooses how score columns are read, and fits their calibration. It needs no table."""

from collections.abc import Sequence

import numpy as np

from skerry_engine.data.classes import Classes
from skerry_engine.data.columns import Column
from skerry_engine.data.scores import checks
from skerry_engine.data.scores.encoders import (
    Probabilities,
    Probability,
    Score,
    ScoreEncoder,
    Softmax,
)
from skerry_engine.data.scores.parsing import parse_scores
from skerry_schema.specs import ScoreType


def fit_score_encoder(
    columns: Sequence[Column],
    positive: int,
    y: np.ndarray,
    weights: np.ndarray | None,
    score_type: ScoreType | None,
    calibrate: bool | None,
) -> ScoreEncoder:
    """For a column of each class in turn, or one of the class `positive`. `y` is (n_rows,).

    Margins have no scale of their own, so they are calibrated unless `calibrate` is False.
    """
    weights = np.ones(len(y)) if weights is None else weights / weights.mean()
    if score_type is None and len(columns) > 1:
        checks.refuse_logits(columns)
    elif score_type is None:
        scores = parse_scores(columns[0], "margins")
        score_type = "margins" if ((scores < 0) | (scores > 1)).any() else None
    score_type = score_type or "probabilities"
    calibrates = score_type == "margins" if calibrate is None else calibrate
    if len(columns) > 1:
        if calibrates:
            return Softmax.fit(columns, y, score_type, weights)
        return Probabilities() if score_type == "probabilities" else Softmax(score_type)
    if calibrates:
        return Score.fit(columns[0], y, positive, score_type, weights)
    if score_type != "probabilities":
        return Score(positive, score_type=score_type)
    parse_scores(columns[0], score_type, is_alone=True)  # only held-out rows are clipped
    return Probability(positive)


def recalibrated(
    encoder: ScoreEncoder, columns: Sequence[Column], y: np.ndarray, weights: np.ndarray | None
) -> ScoreEncoder:
    """An encoder of the same columns, calibrated on these rows."""
    positive = encoder.positive if isinstance(encoder, Score | Probability) else 0
    return fit_score_encoder(columns, positive, y, weights, _score_type(encoder), True)


def score_warnings(
    encoder: ScoreEncoder, columns: Sequence[Column], y: np.ndarray, classes: Classes
) -> list[str]:
    """About scores that do not add up, or that suit other classes than their own."""
    if isinstance(encoder, Score | Probability):
        return list(checks.direction_warnings(columns[0], y, classes, encoder.positive))
    sums = checks.sum_warnings(columns) if _score_type(encoder) == "probabilities" else ()
    names = [column.name for column in columns]
    return [*sums, *checks.binding_warnings(encoder.encode(columns), y, classes, names)]


def _score_type(encoder: ScoreEncoder) -> ScoreType:
    return encoder.score_type if isinstance(encoder, Score | Softmax) else "probabilities"
