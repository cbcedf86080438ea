"""Parses score columns, and refuses values that their type of score cannot have."""

from collections.abc import Sequence

import numpy as np

from skerry_engine.data.columns import Column
from skerry_schema.errors import Refusal
from skerry_schema.specs import ScoreType

# A log-probability of 0 can come out of a model a little above it.
_ROUND_OFF = 1e-4
_BLOCK = 32
_FINITE = float(np.finfo(np.float64).max)


def valid_scores(score_type: ScoreType, is_alone: bool) -> tuple[float, float, str]:
    """The least and the greatest score of that type, and the same in words."""
    if score_type == "probabilities":
        wanted = f"A probability must be a number from 0 {'to 1' if is_alone else 'up'}"
        return 0, 1 if is_alone else _FINITE, wanted
    if score_type == "log_probabilities":
        return -np.inf, _ROUND_OFF, "A log-probability must be a number up to 0"
    can_be_masked = score_type == "logits" and not is_alone
    return -np.inf if can_be_masked else -_FINITE, _FINITE, "A score must be a finite number"


def parse_scores(cells: Column, score_type: ScoreType, *, is_alone: bool = False) -> np.ndarray:
    """One column as float64 (n_rows,). `is_alone` says that no other class has a column."""
    values, (low, high, wanted) = cells.numbers(), valid_scores(score_type, is_alone)
    is_valid = (values >= low) & (values <= high)
    if not is_valid.all():
        bad = is_valid.argmin()
        cure = ", or set family.score_type" if np.isfinite(values[bad]) else ""
        detail = f"{cells.cite(bad)}. {wanted}: correct or remove that row{cure}."
        raise Refusal("invalid_probabilities", detail, context={"row": cells.row(bad)})
    return values


def parse_probabilities(columns: Sequence[Column]) -> np.ndarray:
    """The columns as (n_rows, n_classes), with a positive and finite sum in each row."""
    x = _stacked(columns, "probabilities")
    with np.errstate(over="ignore"):
        sums = x.sum(axis=1)
    _refuse_sums(columns[0], sums, (sums == 0) | np.isinf(sums))
    return x


def to_logits(columns: Sequence[Column], score_type: ScoreType) -> np.ndarray:
    """Logits (n_rows, n_columns), which are infinite where a probability is 0 or 1.

    Several columns are shifted so that each row's largest is 0. One gives its class's log-odds.
    """
    with np.errstate(divide="ignore", over="ignore"):
        if len(columns) == 1:
            return _log_odds(columns[0], score_type)[:, None]
        if score_type == "probabilities":
            logits = np.log(parse_probabilities(columns))
        else:
            logits = _stacked(columns, score_type)
        largest = logits.max(axis=1)
        _refuse_sums(columns[0], np.zeros(len(largest)), np.isinf(largest))
        return logits - largest[:, None]


def _stacked(columns: Sequence[Column], score_type: ScoreType) -> np.ndarray:
    """(n_rows, n_columns), filled a block at a time, so that wide scores are not held twice."""
    x = np.empty((len(columns[0].numbers()), len(columns)))
    for at in range(0, len(columns), _BLOCK):
        block = [parse_scores(cells, score_type) for cells in columns[at : at + _BLOCK]]
        x[:, at : at + _BLOCK] = np.transpose(block)
    return x


def _log_odds(cells: Column, score_type: ScoreType) -> np.ndarray:
    scores = parse_scores(cells, score_type, is_alone=True)
    if score_type == "probabilities":
        return np.log(scores) - np.log1p(-scores)
    if score_type == "log_probabilities":
        scores = np.minimum(scores, 0)
        return scores - np.log(np.abs(np.expm1(scores)))
    return scores


def _refuse_sums(cells: Column, sums: np.ndarray, is_bad: np.ndarray) -> None:
    if is_bad.any():
        row, total = cells.row(is_bad.argmax()), sums[is_bad.argmax()]
        detail = f"The probabilities in row {row} sum to {total:g}. Correct or remove that row."
        raise Refusal("invalid_probabilities", detail, context={"row": row})
