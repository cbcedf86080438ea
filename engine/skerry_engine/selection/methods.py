"""The methods that rank operating points by their objectives.

Each takes *pools*: sets of points that meet the limits, from one front or from several.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import ndtr

from skerry_engine.archive.index import Index
from skerry_engine.preferences import Step, lexicographic_winner
from skerry_engine.selection.figures import Figures
from skerry_engine.selection.front import Front, Points
from skerry_engine.selection.gauges import gauge_of_column
from skerry_schema.specs import Priority

Pools = Sequence[Points]
Scale = tuple[np.ndarray, np.ndarray]  # each objective's best value and its range, as minimised

_LEAST_GOODNESS = 1e-9  # so that weights still tell apart the points that are worst at something
_TIE = 1e-6  # rates are summed in float32


def least(
    pools: Pools, scores: Sequence[np.ndarray], tie_break: Callable[[Points], np.ndarray]
) -> Points:
    best = min(float(score.min()) for score in scores)
    near = best + _TIE * abs(best)
    tied = [pool.take(np.flatnonzero(s <= near)) for pool, s in zip(pools, scores, strict=True)]
    return _at(tied, int(np.concatenate([tie_break(pool) for pool in tied]).argmin()))


def _at(pools: Pools, index: int) -> Points:
    """The point at an index that runs on through the pools."""
    starts = np.cumsum([0, *map(len, pools)])
    pool = int(np.searchsorted(starts, index, side="right")) - 1
    return pools[pool].take([index - starts[pool]])


def scale_of(fronts: Sequence[Front]) -> Scale:
    """Shares are on one scale already. Among other objectives, each is scaled by its range."""
    if has_only_shares(fronts[0]):
        signs = fronts[0].problem.signs
        return np.minimum(signs, 0).astype(np.float32), np.ones(len(signs), np.float32)
    return range_of(fronts)


def has_only_shares(front: Front) -> bool:
    return all(objective.is_share for objective in front.problem.objectives)


def range_of(fronts: Sequence[Front]) -> Scale:
    minimised = [front.members.minimised() for front in fronts]
    best = np.min([values.min(axis=0) for values in minimised], axis=0)
    span = np.max([values.max(axis=0) for values in minimised], axis=0) - best
    return best, np.where(span > 0, span, np.inf)  # with no range, every point is the best


def badness(points: Points, scale: Scale) -> np.ndarray:
    """From 0 at the best to 1 at the worst."""
    values = points.minimised()
    values -= scale[0]
    values /= scale[1]
    return values


def _total_badness(scale: Scale, points: Points) -> np.ndarray:
    return np.einsum("ij->i", badness(points, scale), dtype=np.float64)


def farthest(pools: Pools) -> Points:
    scores = [pool.front.census.summed_rates(pool.errors) for pool in pools]
    return _at(pools, int(np.concatenate(scores).argmin()))


def weighted_sum(pools: Pools, weights: np.ndarray, scale: Scale) -> Points:
    scores = [np.einsum("ij,j->i", badness(pool, scale), weights) for pool in pools]
    return least(pools, scores, partial(_total_badness, scale))


def weighted_product(pools: Pools, weights: np.ndarray, scale: Scale) -> Points:
    def score(pool: Points) -> np.ndarray:
        goodness = badness(pool, scale)
        np.subtract(1, goodness, out=goodness).clip(min=_LEAST_GOODNESS, out=goodness)
        return -np.einsum("ij,j->i", np.log(goodness, out=goodness), weights)

    return least(pools, [score(pool) for pool in pools], partial(_total_badness, scale))


def knee(pools: Pools, scale: Scale) -> Points:
    """With two objectives, the point farthest from the chord between the two ends."""
    scores = [_total_badness(scale, pool) for pool in pools]
    return least(pools, scores, lambda tied: badness(tied, scale).max(axis=1))


def most_dominating(pools: Pools, sample: np.ndarray, scale: Scale) -> tuple[Points, int]:
    """The point, and how many of the sampled candidates it dominates."""
    index = Index.over(-sample)
    # The candidates were scored without priors.
    as_searched = [replace(pool, front=Front(pool.front.outcome, None)) for pool in pools]
    counts = [index.count_below(-pool.minimised(), strictly=True) for pool in as_searched]
    point = least(pools, [-count for count in counts], partial(_total_badness, scale))
    return point, max(int(count.max()) for count in counts)


def lexicographic(pools: Pools, priorities: list[Priority], scale: Scale) -> Points:
    problem = pools[0].front.problem
    columns = [problem.column(priority.objective, "priorities") for priority in priorities]
    distinct = list(dict.fromkeys(columns))
    minimised = np.empty((sum(map(len, pools)), len(distinct) + 1), order="F")
    for place, column in enumerate(distinct):
        values = np.concatenate([pool.column(column) for pool in pools])
        minimised[:, place] = values * problem.signs[column]
    minimised[:, -1] = np.concatenate([_total_badness(scale, pool) for pool in pools])

    def tolerance(priority: Priority, column: int, best: float) -> float:
        if not priority.standard_errors:
            return priority.tolerance
        leader = _at(pools, int(np.argmax(minimised[:, distinct.index(column)] == best)))
        return max(priority.tolerance, priority.standard_errors * _standard_error(leader, column))

    steps: list[Step] = [
        (distinct.index(column), partial(tolerance, priority, column))
        for priority, column in zip(priorities, columns, strict=True)
    ]
    return _at(pools, lexicographic_winner(minimised, [*steps, (-1, lambda _: np.inf)]))


def _standard_error(point: Points, column: int) -> float:
    """The way to the one-sigma bound on the worse side. Unlike √(p(1−p)/n), it is not 0 at 0."""
    front, risk = point.front, float(ndtr(-1))
    gauge, value = gauge_of_column(front, column), float(point.column(column)[0])
    upper = bool(front.problem.signs[column] > 0)
    if gauge.counts_rows:
        return float(np.nan_to_num(abs(gauge.bound(point, risk, upper=upper)[0] - value)))
    figures = Figures(front, point.sources, point.outputs("search"), "search")
    interval = figures.interval(column, value, risk)
    return abs(interval[upper] - value) if interval else 0.0
