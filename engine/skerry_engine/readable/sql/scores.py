"""The encoders of `data/scores/`, in SQL."""

from collections.abc import Sequence

from skerry_engine.data.encoder import ScoreEncoder
from skerry_engine.data.scores.encoders import (
    KNEE,
    Numbers,
    Probabilities,
    Probability,
    Score,
    Softmax,
)
from skerry_engine.readable.sql.query import Query, case, double, exp, literal, name


def score_probabilities(query: Query, encoder: ScoreEncoder, columns: Sequence[str]) -> list[str]:
    """Each class's probability. A row with a score that the server would refuse gives NULL."""
    scores = query.let(double(name(column)) for column in columns)
    if isinstance(encoder, Numbers):
        return scores
    is_share = getattr(encoder, "score_type", "probabilities") == "probabilities"
    for score in scores:
        query.require(f"{score} >= 0" if is_share else f"{score} IS NOT NULL")
    if is_share:
        query.require(f"{scores[0]} <= 1" if len(scores) == 1 else f"{query.total(scores)} > 0")
    match encoder:
        case Probabilities():
            (total,) = query.let([query.total(scores)])
            divisor = case([(f"ABS({total} - 1) < 1e-12 OR {total} = 0", "1")], total)
            return [f"{score} / {divisor}" for score in scores]
        case Softmax():
            return _softmax(query, encoder, scores)
        case Probability():
            return _in_class_order(encoder.positive, scores[0], f"1 - {scores[0]}")
        case Score():
            return _logistic(query, encoder, scores[0])


def softmax(query: Query, logits: Sequence[str]) -> list[str]:
    logits = query.let(logits)
    (top,) = query.let([query.extreme(logits, ">=", logits)])
    weights = query.let(exp(f"({logit} - {top})") for logit in logits)
    (total,) = query.let([query.total(weights)])
    return [f"{weight} / {total}" for weight in weights]


def _softmax(query: Query, encoder: Softmax, scores: list[str]) -> list[str]:
    (top,) = query.let([query.extreme(scores, ">=", scores)])
    if encoder.score_type == "probabilities":
        gaps = [(f"{score} > 0", f"LN({score}) - LN({top})") for score in scores]
    else:
        gaps = [(f"{score} > -1e308", f"{score} - {top}") for score in scores]
    logits = (
        f"{case([gap], literal(-encoder.limit))} * {literal(encoder.scale)} + {literal(bias)}"
        for gap, bias in zip(gaps, encoder.biases or [0.0] * len(gaps), strict=True)
    )
    return softmax(query, list(logits))


def _logistic(query: Query, encoder: Score, score: str) -> list[str]:
    low, high = literal(-encoder.limit), literal(encoder.limit)
    if encoder.score_type == "probabilities":
        ends = [(f"{score} <= 0", low), (f"{score} >= 1", high)]
        score = case(ends, f"LN({score}) - LN(1 - {score})")
    elif encoder.score_type == "log_probabilities":
        near_one = f"{score} > -1e-8", f"-LN(-{score})"  # where 1 − exp(score) loses its digits
        ends = [(f"{score} < -1e308", low), (f"{score} >= 0", high), near_one]
        score = case(ends, f"{score} - LN(1 - {exp(score)})")
    standard = f"({score} - {literal(encoder.centre)}) / {literal(encoder.spread)}"
    (linear,) = query.let([f"{standard} * {literal(encoder.slope)} + {literal(encoder.intercept)}"])
    knee = literal(KNEE)
    bent = [
        (f"{linear} > {knee}", f"{knee} + LN(1 + {linear} - {knee})"),
        (f"{linear} < -{knee}", f"-{knee} - LN(1 - {linear} - {knee})"),
    ]
    (odds,) = query.let([f"EXP({case(bent, linear)})"])
    return _in_class_order(encoder.positive, f"1 / (1 + 1 / {odds})", f"1 / (1 + {odds})")


def _in_class_order(positive: int, p: str, other: str) -> list[str]:
    return [other, p] if positive else [p, other]
