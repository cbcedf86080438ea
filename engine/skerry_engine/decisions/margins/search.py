"""The best margin within the limits, for one model's predictions."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from skerry_engine.decisions.candidates import Shifted, losses
from skerry_engine.decisions.constraints import Constraint, total_violation
from skerry_engine.decisions.criteria import Criteria
from skerry_engine.decisions.margins.shape import Quantiles, with_scales, with_steps
from skerry_engine.decisions.rules import MarginRule
from skerry_engine.metrics.groups import Gap
from skerry_engine.metrics.predictions import Predictions
from skerry_engine.metrics.signed import SignedCost

# Margins (G or 1,) that rise with a level from 0 to 1.
Path = Callable[[float], np.ndarray]

_POOLED_ROWS = 20  # a group's own margin counts for half if it has this many rows
_MATCHED_LEVELS = np.linspace(0, 1, 65)


def search_margins(predictions: Predictions, criteria: Criteria) -> Shifted:
    """Every rule that was tried: those that meet the limits first, and of those the best."""
    predictions, tried = replace(predictions, targets=criteria.targets), []
    for power in _powers(criteria):
        search = _Search(predictions, criteria, power)
        tried += search.run()
        if not min(map(search.rank, tried))[0]:
            break
    return Shifted.concatenate(sorted(tried, key=search.rank))


def _powers(criteria: Criteria) -> tuple[float, float]:
    """Of the usual error, for the scale. The second is for when the first can't meet the limits.

    A cost is least if every row is as likely as any other to fall short. To keep a share down,
    though, it is cheaper to cover the rows whose errors are small, and about the root is best.
    """
    metrics = [criteria.margin_aim, *(each.metric for each in criteria.constraints.all)]
    kinds = {metric.is_share for metric in metrics if metric.side}
    if criteria.selection.rule_by_group:  # each group is then a problem of its own
        kinds |= {c.limited.is_share for c in criteria.constraints.all if c.limited.side}
    return (0.5, 1) if len(kinds) == 2 and criteria.margin_aim.side else (1, 0.5)


class _Search:
    """Moves one margin or, with a rule by group, all the groups' margins along a path."""

    def __init__(self, predictions: Predictions, criteria: Criteria, power: float) -> None:
        self._predictions, self._criteria, self._aim = predictions, criteria, criteria.margin_aim
        self._rule = with_scales(criteria.unmoved or MarginRule(), predictions, power)
        limited = [self._aim, *(each.limited for each in criteria.constraints.all)]
        if any(isinstance(metric, SignedCost) for metric in limited):
            costs = criteria.signed_cost.costs
            self._rule = with_steps(self._rule, predictions, costs, criteria.amounts)
        n_groups = predictions.targets.n_groups * criteria.selection.rule_by_group
        self._groups = [predictions.of_group(g) for g in range(n_groups)]
        self._pooled = Quantiles(self._rule, predictions)
        self._own = [Quantiles(self._rule, group) for group in self._groups]
        self._sizes = np.array([len(group.y) for group in self._groups])

    def run(self) -> list[Shifted]:
        criteria, aim = self._criteria, self._aim
        if criteria.runs_off:  # only a price asks, and the model as it is makes the comparison
            return [self._point(np.zeros(len(self._groups) or 1))]
        tried = []
        if isinstance(aim, SignedCost):
            tried.append(self._point(self._blended(lambda each: each.cheapest(aim.costs))))
            if not self.rank(tried[0])[0]:
                return tried
        bounds = np.array([self._allowed(g) for g in range(len(self._groups))]).T
        for path in self._paths():

            def point(level: float, path: Path = path) -> Shifted:
                return self._point(path(level).clip(*bounds) if self._groups else path(level))

            tried += self._zoom(point, self.rank)
        return tried

    def rank(self, point: Shifted) -> tuple[float, float, float]:
        """How far it breaks the limits, then its aim, and then how far it moves."""
        constraints = self._criteria.constraints
        violation = total_violation(constraints.all, point, constraints.alpha)[0]
        return violation, losses(point, self._aim)[0], np.abs(point.rule.margins).sum()

    def _point(self, margins: np.ndarray) -> Shifted:
        rule = replace(self._rule, margins=margins)
        if self._groups:
            margins = np.append(margins, np.average(margins, weights=self._sizes))
            rule = replace(rule, margins=margins, grouping=self._criteria.grouping)
        return Shifted.of(self._predictions, rule)

    def _in_group(self, group: int, level: float) -> Shifted:
        """One group's rows alone, at that quantile of their own."""
        margins = np.array([self._own[group].reaching(level)])
        return Shifted.of(self._groups[group], replace(self._rule, margins=margins))

    def _blended(self, margin_of: Callable[[Quantiles], float]) -> np.ndarray:
        """(G or 1,): each group's own margin, drawn towards that of all rows if it has few."""
        pooled, trust = margin_of(self._pooled), self._sizes / (self._sizes + _POOLED_ROWS)
        own = np.array([margin_of(each) for each in self._own])
        return pooled + trust * (own - pooled) if self._groups else np.array([pooled])

    def _paths(self) -> Iterator[Path]:
        """Every group at the same quantile; and for each gap, at the same value of its figure."""
        yield lambda level: self._blended(lambda each: each.reaching(level))
        metrics = [self._aim, *(each.metric for each in self._criteria.constraints.all)]
        gaps = {m.full_name: m.metric for m in metrics if isinstance(m, Gap) and m.metric.side}
        for metric in gaps.values() if self._groups else ():
            points = [
                [self._in_group(g, level) for level in _MATCHED_LEVELS]
                for g in range(len(self._groups))
            ]
            margins = [[each.rule.margins[0] for each in own] for own in points]
            rising = [[each.values(metric)[0] * metric.side for each in own] for own in points]

            def matched(level: float, rising: list = rising, margins: list = margins) -> np.ndarray:
                value = np.interp(level, _MATCHED_LEVELS, np.mean(rising, axis=0))
                return np.array(
                    [np.interp(value, *each) for each in zip(rising, margins, strict=True)]
                )

            yield matched

    def _allowed(self, group: int) -> tuple[float, float]:
        """The least and the most margin that meet the limits on this group alone."""
        constraints = self._criteria.constraints
        own: list[Constraint] = [
            replace(each, metric=each.limited) for each in constraints.all if each.group == group
        ]
        if not own:
            return -np.inf, np.inf

        def end(sign: int) -> float:
            def rank(point: Shifted) -> tuple[float, float]:
                return total_violation(own, point, constraints.alpha)[0], sign * point.rule.margins[
                    0
                ]

            found = self._zoom(lambda level: self._in_group(group, level), rank)
            return min(found, key=rank).rule.margins[0]

        return end(1), end(-1)

    def _zoom(self, point: Callable[[float], Shifted], rank: Callable) -> list[Shifted]:
        """The points of ever finer grids of levels, each about the best of the last.

        Limits and aims rise or fall with the level, or have one dip, so that finds the best to
        within a small part of a row.
        """
        tried: dict[float, Shifted] = {}
        levels = np.linspace(0, 1, 17).tolist()

        @cache
        def rank_at(level: float) -> tuple:
            return rank(tried.setdefault(level, point(level)))

        for _ in range(int(np.emath.logn(4, len(self._predictions.y))) + 3):
            best = levels.index(min(levels, key=rank_at))
            around = levels[max(best - 1, 0) : best + 2]
            levels = np.linspace(around[0], around[-1], 9).tolist()
        return list(tried.values())
