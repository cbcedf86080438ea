"""Checks that score columns hold what the spec says, and belong to the classes that it says."""

from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np

from skerry_engine.data.classes import Classes
from skerry_engine.data.columns import Column
from skerry_engine.data.scores.parsing import parse_probabilities
from skerry_engine.kernels.cells import MOST_IN_A_MATRIX
from skerry_schema.errors import Refusal, quoted
from skerry_schema.notices import Coded

# The chance of a warning about the binding, for scores that know nothing of the classes.
_ALPHA = 0.001


def refuse_logits(columns: Sequence[Column]) -> None:
    """Refuses columns given as probabilities if too many rows are negative to be slips."""
    is_negative = reduce(np.logical_or, (cells.numbers() < 0 for cells in columns))
    n_negative, n_rows = is_negative.sum(), len(is_negative)
    if n_negative > max(1, n_rows / 20):
        has_positive = any((cells.numbers() > 0).any() for cells in columns)
        likely = "logits" if has_positive else "log_probabilities"
        raise Refusal(
            "invalid_probabilities",
            f"{n_negative:,} of the {n_rows:,} search rows have negative scores, so they look like "
            f"{likely.replace('_', '-')}, not probabilities. Set family.score_type to {likely!r}, "
            "or to 'margins' for scores on any other scale.",
            "family.score_type",
        )


def sum_warnings(columns: Sequence[Column]) -> Iterator[str]:
    """Warns about probabilities whose sum is not 1 or 100, but for rounding."""
    sums = parse_probabilities(columns).sum(axis=1)
    odd = np.flatnonzero(~(np.isclose(sums, 1, rtol=0.03) | np.isclose(sums, 100, rtol=0.03)))
    if len(odd):
        lacks_column = " Check that every class has its column." if sums[odd[0]] < 1 else ""
        yield Coded(
            "scores_rescaled",
            f"In {len(odd):,} search rows the probabilities sum to neither 1 nor 100 (row "
            f"{columns[0].row(odd[0])}: {sums[odd[0]]:.4g}), and are rescaled.{lacks_column} If "
            "they are logits or margins, say so in family.score_type.",
            rows=len(odd),
        )


def direction_warnings(
    cells: Column, y: np.ndarray, classes: Classes, positive: int
) -> Iterator[str]:
    """Warns if a single column tends to be higher for the other class. `y` is (n_rows,)."""
    scores = cells.numbers()
    if np.median(scores[y == positive]) < np.median(scores[y != positive]):
        yield Coded(
            "score_reversed",
            f"Column {cells.name!r} is given as the score of {classes.labels[positive]!r}, but it "
            f"tends to be higher for {classes.labels[1 - positive]!r}. Check which "
            "class it is for.",
            column=cells.name,
        )


def binding_warnings(
    probabilities: np.ndarray, y: np.ndarray, classes: Classes, names: Sequence[str]
) -> Iterator[str]:
    """Warns if the columns of `probabilities` (n_rows, n_classes) fit far better in another order.

    Each column is ranked, so that its calibration does not count. The order that gives each class
    its highest mean rank is named if, for some column, it gains more than chance explains.
    """
    from scipy.optimize import linear_sum_assignment
    from scipy.stats import norm, rankdata

    n_classes, counts = len(classes), np.bincount(y, minlength=len(classes)).clip(min=1)
    suspects = np.arange(n_classes)
    if n_classes > MOST_IN_A_MATRIX:  # rank only the columns whose rows would gain from a swap
        tops = np.bincount(probabilities.argmax(axis=1) * n_classes + y, minlength=n_classes**2)
        right = tops.reshape(n_classes, -1) + np.eye(n_classes) / 2  # a tie stays in place
        suspects = np.flatnonzero(linear_sum_assignment(right, maximize=True)[1] != suspects)
    means = np.eye(n_classes) * 1e3  # by column, then by class. The other columns stay
    for k in suspects:
        ranks = rankdata(probabilities[:, k])
        ranks = (ranks - ranks.mean()) / max(ranks.std(), 1e-9)
        means[k] = np.bincount(y, ranks, n_classes) / counts
    given, best = linear_sum_assignment(means, maximize=True)
    gains = (means[given, best] - means[given, given]) / np.sqrt(1 / counts + 1 / counts[best])
    if gains.max() > norm.isf(_ALPHA / (n_classes * (n_classes - 1))):
        moved = np.flatnonzero(best != given).tolist()
        yield Coded(
            "scores_misbound",
            f"The columns {quoted(names[at] for at in moved)} are bound to the classes "
            f"{quoted(classes.labels[at] for at in moved)}, but tend to be highest for "
            f"{quoted(classes.labels[at] for at in best[moved])}. Check family.columns, or the "
            "order of `classes` in the SDK.",
            columns=[names[at] for at in moved],
        )
