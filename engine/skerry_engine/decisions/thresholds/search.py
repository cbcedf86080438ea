"""The weights of a `ThresholdRule`, and which of its simple forms to try."""

from dataclasses import replace

import numpy as np

from skerry_engine.decisions.candidates import Counted, losses
from skerry_engine.decisions.constraints import Constraint, total_violation
from skerry_engine.decisions.criteria import Criteria
from skerry_engine.decisions.rules.thresholds import ALWAYS, ThresholdRule
from skerry_engine.decisions.thresholds.sweep import Rows, Sweep, with_unseen_group
from skerry_engine.decisions.thresholds.together import set_together
from skerry_engine.kernels.cells import CellLayout
from skerry_engine.metrics import classification as figures
from skerry_engine.metrics.base import ConfusionMetric, Metric
from skerry_engine.metrics.cost import ExpectedCost
from skerry_engine.metrics.pairs import CellRate, ClassError
from skerry_engine.metrics.predictions import Predictions
from skerry_engine.metrics.totals import OfTotals
from skerry_schema.selections import Sureness

_STEPS, _STEPS_WITH_RETREAT, _LARGEST_LOG = 36, 18, 25.0
_LINE_STEPS = (4.0, 2.0, 1.0, 0.5, 0.25)  # of the log of a class's weight
_REPAIRS = 8


class ThresholdSearch:
    """Tries threshold rules on one model's probabilities (N, Q), the simplest first."""

    def __init__(self, predictions: Predictions, criteria: Criteria, aim: ConfusionMetric) -> None:
        self._predictions, self._criteria, self._aim = predictions, criteria, aim
        self._limits = criteria.constraints
        self._tried: list[tuple[float, float, Counted]] = []  # with its violation and its loss

    def run(self) -> list[Counted]:
        """The best rule that was found, or else the nearest. For a cost, the textbook rule comes
        before it if that meets the limits."""
        start, textbook = _textbook_rule(self._criteria), []
        has_answers = self._criteria.targets.answers is not None
        if isinstance(self._aim, ExpectedCost) and not has_answers:
            textbook = [bayes] if self._note(bayes := self._counted(start)) == 0 else []
        keeping = replace(start, thresholds=np.where(start.ruled_out, np.inf, ALWAYS["saving"]))
        starts = [self._counted(each) for each in self._weightings(keeping)]
        rule = min(starts, key=lambda each: losses(each, self._aim)[0]).rule
        sweeps = self._sweep(rule)
        if not self._is_met and (walked := self._walk(rule)):
            sweeps += self._sweep(walked)
        for sweep in sweeps:
            if not self._is_met:
                any(self._note(each) == 0 for each in set_together(sweep, self._aim, self._best))
        if self._is_met and (k := _class_of(self._aim)) is not None and k < len(start.weights.T):
            self._line_search(k)
        return [*textbook, self._best]

    @property
    def _best(self) -> Counted:
        return min(self._tried, key=lambda each: each[:2])[2]

    @property
    def _is_met(self) -> bool:
        return any(violation == 0 for violation, _, _ in self._tried)

    def _note(self, rule: Counted) -> float:
        """Keeps the rule if it is the best so far, and gives its total violation."""
        violation = float(total_violation(self._limits.on_rule, rule, self._limits.alpha)[0])
        self._tried = [
            min([*self._tried, (violation, losses(rule, self._aim)[0], rule)], key=lambda e: e[:2])
        ]
        return violation

    def _counted(self, rule: ThresholdRule) -> Counted:
        rows = Rows(self._predictions, self._criteria, rule)
        return rows.count(rule.thresholds[None, : rows.shape[0]], rule.measure)

    def _weightings(self, rule: ThresholdRule) -> list[ThresholdRule]:
        """For an aim in which rare classes count as much as others, weights that favour them."""
        if not isinstance(self._aim, figures.BalancedError | OfTotals):
            return [rule]
        classes = self._criteria.targets.classes
        balanced = classes.divisors.mean() / classes.divisors
        shares = (1,) if isinstance(self._aim, figures.BalancedError) else (0, 0.25, 0.5, 1)
        return [replace(rule, weights=rule.weights ** (1 - s) * balanced**s) for s in shares]

    def _sweep(self, rule: ThresholdRule) -> list[Sweep]:
        """Sets thresholds under these weights, for each action and each measure of sureness."""
        if not rule.actions:
            self._note(self._counted(rule))
            return []
        sweeps, n_classes = [], rule.weights.shape[1]
        # Passing on a row that first chooses a class can't help to find more of that class.
        found = {k for k, sign in map(_push, self._limits.on_rule) if sign > 0}
        spared = [[], sorted(found)] if 0 < len(found) < n_classes else [[]]
        for action in [None, *range(len(rule.actions))] if len(rule.actions) > 1 else [None]:
            rows = Rows(self._predictions, self._criteria, replace(rule, action=action))
            for measure in self._measures(rule):
                sweeps.append(sweep := Sweep(rows, measure))
                for classes in spared:
                    self._repair(rows, sweep.best(self._aim, classes))
        return sweeps

    def _measures(self, rule: ThresholdRule) -> list[Sureness]:
        """Those that can order the rows differently."""
        measures: list[Sureness] = ["probability"]
        if rule.weights.shape[1] > 2:
            measures.append("ratio")
        if rule.extra.size or rule.amounts or np.ptp(rule.weights):
            measures.append("saving")
        return measures

    def _repair(self, rows: Rows, found: Counted) -> None:
        """Rules out the classes that fall short of their precision now that the others are set,
        as an action's answers can make them."""
        for _ in range(_REPAIRS):
            if self._note(found) == 0:
                return
            short = [
                c.waived_for
                for c in self._limits.on_rule
                if c.waived_for is not None and c.violation(found, self._limits.alpha)[0] > 0
            ]
            if not short:
                return
            thresholds = found.rule.thresholds[None, : rows.shape[0]].copy()
            thresholds[..., short] = np.inf
            found = rows.count(thresholds, found.rule.measure)

    def _walk(self, rule: ThresholdRule) -> ThresholdRule | None:
        """Moves each class's weight until its own limits just hold, by steps that are cut whenever
        they turn round. It gives the rule that best meets those limits, if there are any."""
        pushes = [(c, *_push(c)) for c in self._limits.on_rule]
        # A threshold gives a class less often, and at less cost to the others.
        pushes = [each for each in pushes if each[2] > 0 or (each[2] and not rule.actions)]
        if not pushes:
            return None
        n_groups, alpha = len(rule.weights) - bool(rule.grouping), self._limits.alpha
        logs, steps = np.zeros(len(pushes)), np.ones(len(pushes))
        was_broken, best = None, (np.inf, np.inf, rule)
        for step in range(_STEPS):
            change = np.zeros((n_groups, rule.weights.shape[1]))
            thresholds = rule.thresholds.copy()
            for (c, k, sign), log in zip(pushes, logs, strict=True):
                in_group = rule.grouping and c.group is not None
                change[c.group if in_group else slice(None), k] += sign * log
                if log == _LARGEST_LOG and c.waived_for is not None:
                    thresholds[:, k] = np.inf
            if np.isinf(thresholds).all(axis=1).any():
                break
            change = with_unseen_group(change) if rule.grouping else change
            weights = rule.weights * np.exp(change.clip(-_LARGEST_LOG, _LARGEST_LOG))
            found = self._counted(replace(rule, weights=weights, thresholds=thresholds))
            violations = np.array([c.violation(found, alpha)[0] for c, _, _ in pushes])
            broken, loss = violations > 0, losses(found, self._aim)[0]
            best = min(best, (violations[broken].sum(), loss, found.rule), key=lambda e: e[:2])
            if not broken.any():
                self._note(found)
            # Late in the walk no limit gives ground, so that all can come to hold at once.
            retreat = float(step < _STEPS_WITH_RETREAT) * (logs < _LARGEST_LOG)
            if not broken.any() and not (retreat * logs).any():
                break
            if was_broken is not None:
                steps = np.where(broken == was_broken, np.minimum(steps * 1.3, 4), steps * 0.5)
            steps = np.where(retreat, steps, steps.clip(0.02, 4))
            logs = (logs + steps * np.where(broken, 1, -retreat)).clip(0, _LARGEST_LOG)
            was_broken = broken
        return best[2]

    def _line_search(self, k: int) -> None:
        """Moves the weight of the class that the aim names, while the limits hold and it gains."""
        for step in _LINE_STEPS:
            rule = self._best.rule
            for factor in np.exp([step, -step]):
                weights = rule.weights * np.where(np.arange(rule.weights.shape[1]) == k, factor, 1)
                self._note(self._counted(replace(rule, weights=weights)))


def _textbook_rule(criteria: Criteria) -> ThresholdRule:
    """The Bayes rule for the user's costs and priors, without the classes that are ruled out."""
    classes, grouping = criteria.targets.classes, criteria.grouping
    q, by_group = len(classes.sizes), criteria.selection.rule_by_group
    layout = CellLayout(q, len(criteria.actions))
    extra = layout.matrices(criteria.cost.costs)
    action_costs = np.median(extra[:, :, q:], axis=1)
    extra[0, :, :q] -= ~layout.diagonal[:, :q]
    extra[:, :, q:] -= action_costs[:, None]
    true, decided = (np.flatnonzero(extra.any(axis=(0, axis))) for axis in (2, 1))
    shape = (1 + (len(grouping) if grouping and by_group else 0), q)
    weights = np.ones(shape)
    if classes.priors is not None:
        weights *= classes.priors / classes.divisors * classes.sizes.sum()
    return ThresholdRule(
        weights,
        np.zeros(shape) + np.where(np.isin(np.arange(q), criteria.never), np.inf, 0),
        "saving",
        None,
        action_costs,
        true,
        decided,
        extra[:, true][:, :, decided],
        actions=criteria.actions,
        amounts=criteria.amounts,
        grouping=grouping if by_group else None,
    )


def _class_of(metric: Metric) -> int | None:
    return metric.true if isinstance(metric, CellRate) else metric.given


def _push(constraint: Constraint) -> tuple[int, int]:
    """The class whose weight moves the limit's figure, and 1 or −1 for the way that meets the
    limit. It is 0 if no one class's does."""
    metric, k = constraint.limited, _class_of(constraint.limited)
    if k is None or constraint.is_on_an_action:
        return 0, 0
    falls = isinstance(metric, figures.Precision | ClassError)
    falls |= isinstance(metric, CellRate) and metric.decision != k
    return k, 1 if falls == constraint.is_max else -1
