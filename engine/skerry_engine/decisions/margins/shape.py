"""What a margin rule takes from a model's errors before any margin is chosen."""

from dataclasses import replace

import numpy as np

from skerry_engine.decisions.rules.margin import MarginRule, cost_ratios
from skerry_engine.metrics.predictions import Predictions
from skerry_engine.metrics.signed import MeanOver, MeanUnder, UnderShare, unit_costs
from skerry_schema.margins import Sides

_MOST_BINS, _ROWS_OF_A_BIN, _FEWEST_IN_A_BIN = 8, 100, 30
_FREAK = 0.99  # a bin's errors count as no larger than this quantile of them
_LEAST_SCALE = 0.01  # of the mean scale, where a model happens to be exact
_TAIL = np.array([0, 0.01, 0.025, 0.05, 0.1, 0.2, 0.3, 0.4])
_LEVELS = np.concatenate([_TAIL, [0.5], 1 - _TAIL[::-1]])


def with_scales(rule: MarginRule, predictions: Predictions, power: float) -> MarginRule:
    """With the mean absolute error in each of a few bins of the prediction, to this power."""
    outputs, weights = predictions.outputs, predictions.targets.terms[:, 0]
    n_bins = min(len(outputs) // _ROWS_OF_A_BIN, _MOST_BINS)
    bins = np.searchsorted(np.quantile(outputs, np.arange(1, n_bins) / max(n_bins, 1)), outputs)
    counts, found = np.bincount(bins), []
    for at in np.flatnonzero(counts >= min(_FEWEST_IN_A_BIN, counts.max())):
        errors, own = predictions.errors[bins == at], weights[bins == at]
        errors = errors.clip(max=np.quantile(errors, _FREAK) or np.inf)
        found.append(np.average([outputs[bins == at], errors], axis=1, weights=own))
    knots, scales = np.transpose(found)
    knots, first = np.unique(knots, return_index=True)
    usual = scales.mean() or 1
    return replace(
        rule, knots=knots, scales=usual * (scales / usual).clip(_LEAST_SCALE)[first] ** power
    )


def with_steps(
    rule: MarginRule, predictions: Predictions, costs: np.ndarray, amounts: list[str]
) -> MarginRule:
    """With the quantile of the errors that each row's costs (2, T) ask for, if those differ."""
    if np.ptp(cost_ratios(costs, predictions.targets.amounts)) < 1e-9:
        return rule
    steps = Quantiles(rule, predictions).at(_LEVELS)
    return replace(rule, amounts=amounts, costs=costs, ratios=_LEVELS, steps=steps)


class Quantiles:
    """Of what must be added to a rule's margin to meet each row's target exactly.

    Rows count by their weight times their scale, so that the quantile at u / (u + o) is about the
    cheapest margin under the costs u and o.
    """

    def __init__(self, rule: MarginRule, predictions: Predictions) -> None:
        targets, scales = predictions.targets, rule.scale(predictions.outputs)
        given = rule.multiples(targets.amounts, targets.groups)
        self._targets, self._weights = targets, targets.terms[:, 0] * scales
        self._exact = (targets.y - predictions.outputs) / scales - given
        self._leaves_floor = None  # the margin at which each row does
        if rule.floor is not None:
            self._leaves_floor = (rule.floor - predictions.outputs) / scales - given
        self._values, places = np.unique(self._exact, return_inverse=True)
        shares = np.bincount(places, self._weights) / self._weights.sum()
        self._levels = shares.cumsum() - shares / 2

    def at(self, levels: np.ndarray) -> np.ndarray:
        return np.interp(levels, self._levels, self._values)

    def reaching(self, level: float) -> float:
        """The same, but from well below every row at 0 to well above every row at 1."""
        values, first, last = self._values, self._levels[0], self._levels[-1]
        beyond = min(level / first - 1, 0) + max((level - last) / max(1 - last, 1e-12), 0)
        return float(np.interp(level, self._levels, values) + beyond * (values[-1] - values[0] + 1))

    def cheapest(self, costs: np.ndarray) -> float:
        """The margin with exactly the least cost under these terms (2, T), and of several the
        nearest to 0. The cost is straight between corners, so one sort gives it at them all."""
        under, over = unit_costs(costs, self._targets.amounts) * self._weights
        corners, turns, slope = [self._exact, [0]], [under + over, [0]], -under.sum()
        if self._leaves_floor is not None:  # a row on the floor does not move
            corners, turns, slope = [*corners, self._leaves_floor], [*turns, -under], 0
        order = np.argsort(places := np.concatenate(corners))
        places, slopes = places[order], slope + np.concatenate(turns)[order].cumsum()
        totals = np.append(0, (slopes[:-1] * np.diff(places)).cumsum())
        tied = places[totals <= totals.min() + 1e-10 * (under + over).sum()]
        return float(tied[np.abs(tied).argmin()])


def sides_of(rule: MarginRule, predictions: Predictions) -> list[Sides]:
    """The front of `mean_under` against `mean_over`, as all of the rule's margins move alike."""
    targets, found = predictions.targets, []
    for offset in np.unique([0, *Quantiles(rule, predictions).at(np.linspace(0.01, 0.99, 50))]):
        moved = replace(rule, margins=rule.margins + offset)
        decided = Predictions(
            targets, moved.decide(predictions.outputs, targets.amounts, targets.groups)
        )
        figures = {m.name: m().score(decided) for m in (MeanUnder, MeanOver, UnderShare)}
        found.append(Sides(**figures, chosen=bool(offset == 0)))
    return found
