"""The best thresholds within the limits, once each row's first choice is fixed.

Raising a threshold only passes more rows on, so each limit is met by a sweep over the rows that it
concerns: those of one class, of one group, or all. One count serves the sweeps of all the classes,
since the rows that first choose one class do not depend on another's threshold.
"""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from skerry_engine.decisions.candidates import Counted, losses
from skerry_engine.decisions.constraints import Constraint, total_violation
from skerry_engine.decisions.criteria import Criteria
from skerry_engine.decisions.rules.thresholds import ALWAYS, ThresholdRule
from skerry_engine.metrics.base import ConfusionMetric
from skerry_engine.metrics.classification import F1, Precision, PredictedShare, Recall
from skerry_engine.metrics.pairs import CellRate
from skerry_engine.metrics.predictions import Predictions, Tally
from skerry_schema.selections import Sureness

# The thresholds of one group, or else of all; and of one class, or else of all.
Part = tuple[int | None, int | None]

_NUMBERS_AT_ONCE = 4_000_000  # of the counts of one pass
_FEWEST_LEVELS, _MOST_LEVELS = 6, 192
_SLIGHT = 1e-15  # less than any real violation


class Rows:
    """The rows under one rule's weights: each one's first choice, and how sure the model is.

    Each array has the N rows, and then those of the model's `Refit`.
    """

    def __init__(self, predictions: Predictions, criteria: Criteria, rule: ThresholdRule) -> None:
        self.criteria, self.rule = criteria, rule
        targets, refit = criteria.targets, predictions.refit
        sets = [(predictions.outputs, targets)]
        sets += [(refit.outputs, targets.take(refit.rows))] if refit else []
        found = [rule.choices(outputs, rows.amounts, rows.groups) for outputs, rows in sets]
        options = [np.column_stack([each.first, each.action]) for each in found]
        self.tally = Tally(targets, options[0], (refit, options[1]) if refit else None)
        self.first = np.concatenate([each.first for each in found])
        self.sureness = {m: np.concatenate([each.sureness[m] for each in found]) for m in ALWAYS}
        self.group = self.tally.groups if rule.grouping else np.zeros(len(self.first), np.int64)
        self.shape = (targets.n_groups if rule.grouping else 1, rule.weights.shape[1])

    def count(self, thresholds: np.ndarray, measure: Sureness) -> Counted:
        """The rules with these thresholds (n, 1 or G, Q)."""
        parts, flat = (
            self.group * self.shape[1] + self.first,
            thresholds.reshape(len(thresholds), -1),
        )
        counted = self.tally.cut(self.sureness[measure], parts, flat)
        thresholds = with_unseen_group(thresholds) if self.rule.grouping else thresholds
        return Counted(replace(self.rule, measure=measure), thresholds, counted)

    def cuts(self, parts: list[Part], measure: Sureness) -> list[np.ndarray]:
        """For each of some parts of one kind, all the thresholds that differ on its rows, from
        keeping every row to keeping none."""
        has_group, has_class = (each is not None for each in parts[0])
        keys = self.group * has_group * self.shape[1] + self.first * has_class
        order = np.argsort(keys, kind="stable")
        keys, sureness, found = keys[order], self.sureness[measure][order], []
        for g, k in parts:
            key = (g or 0) * self.shape[1] + (k or 0)
            values = np.unique(sureness[slice(*np.searchsorted(keys, [key, key + 1]))])
            found.append(np.r_[ALWAYS[measure], values[:-1] / 2 + values[1:] / 2, np.inf])
        return found


class Sweep:
    """Thresholds on one measure of sureness. Making it meets the limits of single parts."""

    def __init__(self, rows: Rows, measure: Sureness) -> None:
        self.rows, self.measure, self._limits = rows, measure, rows.criteria.constraints
        self._floors = np.where(rows.rule.ruled_out[: rows.shape[0]], np.inf, ALWAYS[measure])
        # The thresholds at which a class's own limits hold. They need not be a range, since a
        # bound widens as rows are passed on.
        self.allowed: dict[Part, np.ndarray] = {}
        self.own: dict[Part, list[Constraint]] = defaultdict(list)
        for constraint in self._limits.on_rule:
            self.own[_part_of(constraint, rows)].append(constraint)
        for kind in ((True, True), (False, True), (True, False)):
            if parts := [p for p in self.own if tuple(each is not None for each in p) == kind]:
                self._raise_floors(parts)

    def best(self, aim: ConfusionMetric, spared: list[int]) -> Counted:
        """The rule that is best for the aim, or else nearest to the limits, under one further
        threshold for all classes but the `spared`.

        The best of several measures often met a bound by luck. So all but the top probability
        take half the risk on the limits of all rows, unless none of their rules then qualifies.
        """
        alpha = self._limits.alpha
        doubted = self.own.get((None, None), []) if self.measure != "probability" else []
        (cuts,) = self.rows.cuts([(None, None)], self.measure)
        bracket = _Bracket(cuts, min(self._n_levels // 3, 32))
        found: dict[float, tuple[Counted, int]] = {}
        while bracket.is_open:
            wanted = (
                np.zeros((len(bracket.levels), *self.rows.shape)) + bracket.levels[:, None, None]
            )
            wanted[..., spared] = -np.inf
            rules = self.rows.count(self.settled(wanted), self.measure)
            violations = total_violation(self._limits.on_rule, rules, alpha)
            violations += _SLIGHT * (total_violation(doubted, rules, alpha and alpha / 2) > 0)
            found |= {level: (rules, at) for at, level in enumerate(bracket.levels.tolist())}
            bracket.narrow(violations, losses(rules, aim))
        rules, at = found[bracket.best]
        return rules.at(at)

    def settled(self, wanted: np.ndarray) -> np.ndarray:
        """The thresholds (n, 1 or G, Q), each moved to the next that its part's limits allow."""
        thresholds = np.maximum(wanted, self._floors)
        for part, allowed in self.allowed.items():
            own = _view(thresholds, part)
            own[:] = allowed[np.searchsorted(allowed, own).clip(max=len(allowed) - 1)]
        return np.maximum(thresholds, self._floors)

    def _raise_floors(self, parts: list[Part]) -> None:
        """To the lowest threshold of each part that meets its limits, or else to the nearest."""
        all_cuts = self.rows.cuts(parts, self.measure)
        n_levels = min(self._n_levels, max(map(len, all_cuts)))
        brackets = [_Bracket(cuts, n_levels) for cuts in all_cuts]
        while any(bracket.is_open for bracket in brackets):
            wanted = np.full((len(brackets[0].levels), *self.rows.shape), -np.inf)
            for part, bracket in zip(parts, brackets, strict=True):
                _view(wanted, part)[:] = bracket.levels[:, None, None]
            rules = self.rows.count(self.settled(wanted), self.measure)
            for part, bracket in zip(parts, brackets, strict=True):
                if bracket.is_open:
                    violations = total_violation(self.own[part], rules, self._limits.alpha)
                    bracket.narrow(violations, bracket.levels)
        for part, bracket in zip(parts, brackets, strict=True):
            floors = _view(self._floors[None], part)
            floors[:] = np.maximum(floors, bracket.best)
            if part[1] is not None:
                self.allowed[part] = np.unique([*bracket.feasible, bracket.best])

    @property
    def _n_levels(self) -> int:
        return int(np.clip(_NUMBERS_AT_ONCE // self.rows.tally.size, _FEWEST_LEVELS, _MOST_LEVELS))


class _Bracket:
    """Tries an even spread of some rising cuts, then those around the best, down to single rows."""

    def __init__(self, cuts: np.ndarray, n_levels: int) -> None:
        self._cuts, self._n_levels = cuts, max(n_levels, _FEWEST_LEVELS)
        self._spread(0, len(cuts) - 1)
        self._best, self.is_open = (np.inf, np.inf, 0), True
        self.feasible: list[float] = []

    @property
    def best(self) -> float:
        return float(self._cuts[self._best[2]])

    def narrow(self, violations: np.ndarray, losses: np.ndarray) -> None:
        """Takes the total violation and the loss of each of `levels`."""
        places = self._places
        self.feasible += self.levels[violations == 0].tolist()
        self._best = min(self._best, *zip(violations, losses, places.tolist(), strict=True))
        self.is_open = places[-1] - places[0] >= self._n_levels
        below, above = places[places < self._best[2]], places[places > self._best[2]]
        # A bound wavers as mistakes come in, so a lower cut may pass beyond some that fail.
        lowest = below[-1 - self._n_levels // 16 :].min(initial=self._best[2])
        self._spread(lowest, above.min(initial=places[-1]))

    def _spread(self, first: int, last: int) -> None:
        self._places = np.linspace(first, last, self._n_levels).round().astype(np.int64)
        self.levels = self._cuts[self._places]


def with_unseen_group(by_group: np.ndarray) -> np.ndarray:
    """(…, G, Q) to (…, G + 1, Q), whose last row is the mean of the others."""
    return np.concatenate([by_group, by_group.mean(axis=-2, keepdims=True)], axis=-2)


def _view(thresholds: np.ndarray, part: Part) -> np.ndarray:
    """One part's share of the thresholds (n, 1 or G, Q), to be written to."""
    g, k = (slice(None) if at is None else slice(at, at + 1) for at in part)
    return thresholds[:, g, k]


def _part_of(constraint: Constraint, rows: Rows) -> Part:
    """The only thresholds that move the constraint's figure. An action's answers bring in rows
    from the other classes, so they leave a class only its precision."""
    metric, k = constraint.limited, None
    if isinstance(metric, Precision):
        k = metric.given
    elif rows.criteria.targets.answers is None:
        if isinstance(metric, CellRate):
            k = metric.decision
        elif isinstance(metric, Recall | F1 | PredictedShare):
            k = metric.given
    return (
        constraint.group if rows.rule.grouping else None,
        k if k is not None and k < rows.shape[1] else None,
    )
