"""The encoders of `data/scores/`, as graphs."""

from collections.abc import Sequence

import numpy as np

from skerry_engine.data.encoder import ScoreEncoder
from skerry_engine.data.scores.encoders import (
    KNEE,
    Numbers,
    Probabilities,
    Probability,
    Score,
    Softmax,
)
from skerry_engine.data.scores.parsing import valid_scores
from skerry_engine.export.graph import Tensor


def encode_scores(encoder: ScoreEncoder, columns: Sequence[Tensor]) -> Tensor:
    """Probabilities (n_rows, n_classes), from the score columns, each (n_rows,)."""
    scores = columns[0].graph.column_stack(columns)
    if isinstance(encoder, Numbers):
        scores.graph.require(scores.apply("Abs") < np.inf, "A prediction must be a finite number")
        return scores
    _require_valid(encoder, scores, is_alone=len(columns) == 1)
    match encoder:
        case Probabilities():
            sums = scores.sum(1, keepdims=True)
            return scores / sums.replace((sums - 1).apply("Abs") < 1e-12, 1)
        case Softmax():
            return _softmax(encoder, scores)
        case Probability():
            return _in_class_order(encoder.positive, scores, 1 - scores)
        case Score():
            return _logistic(encoder, scores)


def _require_valid(encoder: ScoreEncoder, scores: Tensor, *, is_alone: bool) -> None:
    """The refusals of `data/scores/parsing.py`."""
    score_type = encoder.score_type if isinstance(encoder, Softmax | Score) else "probabilities"
    graph, (low, high, wanted) = scores.graph, valid_scores(score_type, is_alone)
    graph.require(scores.is_within(low, high), wanted)
    if not is_alone and score_type == "probabilities":
        sums = scores.sum(1)
        graph.require((sums > 0) & (sums < np.inf), "A row's probabilities must have a sum")
    elif not is_alone:
        graph.require(scores.max(1) > -np.inf, "A row must have a finite score")


def _softmax(encoder: Softmax, scores: Tensor) -> Tensor:
    logits = scores.apply("Log") if encoder.score_type == "probabilities" else scores
    logits = logits - logits.max(1)
    logits = logits.replace(logits.equals(-np.inf), -encoder.limit)
    weights = (logits * encoder.scale + (encoder.biases or 0.0)).apply("Exp")
    return weights / weights.sum(1, keepdims=True)


def _logistic(encoder: Score, scores: Tensor) -> Tensor:
    if encoder.score_type == "probabilities":
        scores = scores.apply("Log") - (1 - scores).apply("Log")
    elif encoder.score_type == "log_probabilities":
        scores = scores.minimum(0)
        scores = scores - _expm1(scores).apply("Abs").apply("Log")
    scores = scores.replace(scores.equals(-np.inf), -encoder.limit)
    scores = scores.replace(scores.equals(np.inf), encoder.limit)
    linear = (scores - encoder.centre) / encoder.spread * encoder.slope + encoder.intercept
    excess = (linear.apply("Abs") - KNEE).clip(0, 1e280)
    log_odds = linear.clip(-KNEE, KNEE) + linear.apply("Sign") * (1 + excess).apply("Log")
    odds = log_odds.apply("Exp")
    return _in_class_order(encoder.positive, 1 / (1 + 1 / odds), 1 / (1 + odds))


def _expm1(x: Tensor) -> Tensor:
    """ONNX has no such operator. Near 0, where exp(x) - 1 loses its digits, the series serves."""
    return (x.apply("Exp") - 1).replace(x.apply("Abs") < 1e-4, x * (1 + x / 2 * (1 + x / 3)))


def _in_class_order(positive: int, p: Tensor, other: Tensor) -> Tensor:
    return p.graph.concatenate([other, p] if positive else [p, other])
