"""Paired intervals over the test rows, for any measure."""

import math

import numpy as np
from scipy.special import stdtrit

from skerry_engine.comparison.measures import Scorer
from skerry_engine.comparison.runs import Run, every
from skerry_engine.comparison.standing import Standing
from skerry_engine.indicators.bootstrap import RESAMPLES, Resampling
from skerry_engine.indicators.coverage import RESAMPLED, Z95
from skerry_schema.base import Estimate

_TAIL = 0.025


def add_intervals(standing: Standing, scorer: Scorer) -> None:
    """Gives each value its interval, and tests each gap to the leader."""
    resampling = _resampling(scorer)
    if not (freedom := resampling.degrees_of_freedom):
        return
    movements = [_movements(scorer, seeds, resampling) for seeds in scorer.runs.values()]
    values, count = standing.values, len(standing.values)

    def resampled(intervals: int) -> list[np.ndarray]:
        factor = _widening(freedom, intervals)
        return [scorer.moved(v, factor * m) for v, m in zip(values, movements, strict=True)]

    # The leader is picked by these same rows, so any pair might have been the one on show.
    jointly, (leader, *others) = resampled(max(math.comb(count, 2), 1)), standing.order()
    for other in others:
        gap = Estimate.exact((values[leader].value or 0) - (values[other].value or 0))
        gaps = scorer.in_own_units(jointly[leader]) - scorer.in_own_units(jointly[other])
        is_apart = bool(np.mean(jointly[leader] <= jointly[other]) < _TAIL)
        standing.tested[other] = _over_rows(gap, gaps), is_apart
    alone = map(scorer.in_own_units, resampled(1))
    standing.values = [_over_rows(value, each) for value, each in zip(values, alone, strict=True)]


def _resampling(scorer: Scorer) -> Resampling:
    runs = every(scorer.runs)
    targets = runs[0].load().problem.targets[scorer.split]
    classes = targets.y if targets.layout else np.zeros(len(targets.y), int)
    groups = next((run.test_groups for run in runs if run.test_groups is not None), None)
    return Resampling(classes, targets.weights, groups, scorer.rows_of_a_class)


def _movements(scorer: Scorer, seeds: list[Run], resampling: Resampling) -> np.ndarray:
    """(n_resamples,): of the mean over the seeds, with the error of having tried so few."""
    movements = np.mean([scorer.movements(run.load(), resampling) for run in seeds], axis=0)
    if len(seeds) == 1:
        return movements
    values = np.array([scorer.value(run) for run in seeds])
    error = np.nan_to_num(values.std(ddof=1) / math.sqrt(len(seeds)))
    # Seeded by the values, so that entries draw apart and their order does not matter.
    rng = np.random.default_rng([RESAMPLED, *np.sort(values).view(np.uint64).tolist()])
    return movements + error * rng.standard_normal(RESAMPLES)


def _widening(freedom: float, intervals: int) -> float:
    """For few rows or groups (Student), and for intervals that must all hold (Bonferroni)."""
    return float(stdtrit(freedom, 1 - _TAIL / intervals)) / Z95 * math.sqrt(1 + 1 / freedom)


def _over_rows(estimate: Estimate, resampled: np.ndarray) -> Estimate:
    """The ends are the resamples that the test counts to, so that the two always agree."""
    ordered, outside = np.sort(resampled), math.ceil(_TAIL * RESAMPLES)
    value = estimate.value or 0
    low, high = min(ordered[outside - 1], value), max(ordered[-outside], value)
    return estimate.model_copy(update={"low": float(low), "high": float(high), "covers": "rows"})
