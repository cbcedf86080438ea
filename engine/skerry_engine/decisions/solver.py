"""Finding the costs under which one model does best within the limits.

The best rule is again a cost matrix: the gradient of the aim, plus a multiple of each limit's
linear form (its Lagrange multiplier). A multiplier grows while its limit is broken and shrinks
while it holds, by a step that is cut whenever it turns round. That is exact only for calibrated
probabilities, so a line search over each class's weight can follow.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice

import numpy as np
from scipy.special import expit

from skerry_engine.decisions.candidates import Rules, decide_rows, losses
from skerry_engine.decisions.criteria import Criteria
from skerry_engine.decisions.multipliers import AddingMultipliers, Multipliers, ScalingMultipliers
from skerry_engine.families.base import Outputs
from skerry_engine.kernels.bayes_rule import Ranking, count_errors
from skerry_engine.kernels.simd import LANES
from skerry_engine.metrics.base import ConfusionMetric
from skerry_engine.metrics.confusion import Confusions
from skerry_engine.metrics.cost import ExpectedCost
from skerry_engine.metrics.groups import Gap
from skerry_engine.metrics.predictions import Predictions
from skerry_engine.metrics.ratio import Ratio

# In rows × cells × steps, with a step's overhead counted as rows too: about 0.15 s.
WORK_BUDGET, _WORK_OF_A_CONSTRAINT = 60_000_000, 15_000
_FEWEST_STEPS, _STEPS_OF_A_CONSTRAINT, _MOST_STEPS = 12, 6, 40
_ADDING_STEPS, _ADDING_ROUNDS = 32, 3  # a further round only if nothing is feasible yet
_GRADIENT_STEPS = 5
_LOG_RANGE = (-12.0, 40.0)  # of a multiplier
_CLEAR_ALPHA = 0.025  # a gain is clear if it passes this bound on the aim
_LINE_SPANS = (8.0, 1.0)  # of the log of a class's weight, in each pass of the line search


class Solver:
    """Tries decision rules on one model's probabilities (N, Q), for the best feasible one."""

    def __init__(self, predictions: Predictions, criteria: Criteria) -> None:
        self._probabilities, self._refit = predictions.outputs, predictions.refit
        self._criteria, self._kept_ranking = criteria, predictions.ranking
        self._targets, self._constraints = criteria.targets, criteria.constraints
        # With two classes the rows are sorted, which takes longer than their cells suggest.
        cells = max(self._targets.classes.layout.diagonal.size * self._targets.terms.shape[1], 9)
        overhead = _WORK_OF_A_CONSTRAINT * len(self._constraints.on_rule)
        self._step_work = len(self._probabilities) * cells + overhead
        self.work = 0

    @property
    def is_plain(self) -> bool:
        """Whether it is to find one plain matrix for linear costs, under limits on ratios alone."""
        are_ratios = all(isinstance(each.metric, Ratio) for each in self._constraints.on_rule)
        return self._criteria.is_plain_matrix and are_ratios and self._criteria.aim is None

    def run(self, costs: np.ndarray, aim: ConfusionMetric | None = None) -> Rules:
        """All the rules that were tried, from the costs (T, n_cells) on.

        They are tried for the `aim` if there is one, and otherwise for those costs.
        """
        tried = self._search(costs, aim)
        if tried.all_costs.shape[1:] == (1, 1, 2) and not self._constraints.feasible_rules(tried):
            return Rules.concatenate([tried, self._thresholds()])
        return tried

    def _search(self, costs: np.ndarray, aim: ConfusionMetric | None) -> Rules:
        start = self._try(costs[None, None])
        if self.is_plain and self._constraints.feasible_rules(start):
            return start
        if self.is_plain:
            useful = _FEWEST_STEPS + _STEPS_OF_A_CONSTRAINT * len(self._constraints.on_rule)
            steps = max(_FEWEST_STEPS, min(useful, _MOST_STEPS, WORK_BUDGET // self._step_work))
            walked = islice(self._walk(ScalingMultipliers(self._criteria, start), start), steps)
            tried = Rules.concatenate([start, *walked])
            # The cheapest come first, so that a tie goes to them.
            return tried.take(np.argsort(tried.counted.errors @ costs[0], kind="stable"))
        multipliers, parts = AddingMultipliers(self._criteria, start, aim), [start]
        for _ in range(_GRADIENT_STEPS if aim and not isinstance(aim, Gap) else 0):
            parts.append(self._try(multipliers.aim_costs(parts[-1].counted)))
        if isinstance(aim, Gap) or multipliers.broken(parts[-1]).any():
            walk = self._walk(multipliers, parts[-1])
            for _ in range(_ADDING_ROUNDS):
                parts.append(Rules.concatenate(list(islice(walk, _ADDING_STEPS))))
                if self.work > WORK_BUDGET or self._constraints.feasible_rules(parts[-1]):
                    break
        return Rules.concatenate(parts)

    def refine(self, rule: Rules, aim: ConfusionMetric) -> Rules:
        """A rule as good as the feasible `rule` or better, by reweighting one class at a time.

        So many tries can meet a bound by luck, so they are held to the adjusted bounds, and must
        gain clearly. So must a cost even without limits, since the Bayes rule is hard to beat.
        """
        layout, best = self._targets.classes.layout, rule
        if self._has_thresholds:  # they are in order, so only the last feasible one is in question
            best = (self._constraints.feasible_rules(self._thresholds()) or rule).best(aim)
            is_gain = losses(best, aim)[0] < losses(rule, aim)[0]
            is_cost = isinstance(aim, ExpectedCost)
            return (
                best if is_gain and (not is_cost or self._is_clear_gain(best, rule, aim)) else rule
            )
        if aim.is_share and rule.values(aim)[0] == (1 if aim.direction == "max" else 0):
            return rule  # none could do better
        for span in _LINE_SPANS:
            for k in range(1 if layout.n_classes == 2 else layout.n_classes):
                best = self._line_search(best, k, span, aim)
        return best if best is rule or self._is_clear_gain(best, rule, aim) else rule

    @property
    def _has_thresholds(self) -> bool:
        """Whether every rule is a threshold on the odds, and one sort counts them all."""
        return self._probabilities.shape[1] == 2 and self._targets.is_plain and not self._refit

    def _thresholds(self) -> Rules:
        """The corners of the ROC curve: a cut below each row of the second class, and one above
        every row. Only a spread of them, unless one sort counts them all."""
        ordered, below = self._ranking
        places = np.searchsorted(ordered, ordered[np.diff(below[:, 1]) > 0])
        places = np.unique(np.concatenate([[0], places, [len(ordered)]]))
        lower = np.where(places > 0, np.log(ordered[places - 1]), -np.inf)
        upper = np.where(places < len(ordered), np.log(ordered[places % len(ordered)]), np.inf)
        cuts = (lower + upper) / 2
        if not self._has_thresholds:
            cuts = cuts[np.linspace(0, len(cuts) - 1, 2 * LANES).astype(np.int64)]
        return self._try(expit(np.column_stack([cuts, -cuts]))[:, None, None])

    def _is_clear_gain(self, found: Rules, given: Rules, aim: ConfusionMetric) -> bool:
        if isinstance(aim, ExpectedCost):
            both = np.concatenate([found.all_costs, given.all_costs])
            decisions = decide_rows(self._probabilities, self._targets, both)
            return aim.is_clearly_cheaper(self._targets, *decisions.T)
        if self._constraints.alpha is None:
            return True
        is_raised = aim.direction == "max"
        at_best = given.bounds(aim, _CLEAR_ALPHA, upper=is_raised)[0]
        return not losses(found, aim)[0] >= (-at_best if is_raised else at_best)

    def _line_search(self, rule: Rules, k: int, span: float, aim: ConfusionMetric) -> Rules:
        if self.work > 2 * WORK_BUDGET:
            return rule
        layout = self._targets.classes.layout
        logs = np.linspace(-span, span, LANES)
        logs = logs[np.argsort(np.abs(logs), kind="stable")]  # a tie goes to the smaller change
        weights = np.exp(logs[:, None] * (np.arange(layout.n_classes) == k))
        costs = (
            rule.all_costs[:, : self._targets.n_groups or 1] * layout.repeat(weights)[:, None, None]
        )
        feasible = self._constraints.feasible_rules(self._try(costs), adjusted=True)
        if feasible is None or losses(feasible, aim).min() >= losses(rule, aim)[0]:
            return rule
        return feasible.best(aim)

    def _walk(self, multipliers: Multipliers, start: Rules) -> Iterator[Rules]:
        """The kernel counts under many cost matrices at once, so as many walks go side by side."""
        logs, last = multipliers.initial_logs(start), start.counted
        # The walks differ in how readily they give ground, as some must stay inside every limit.
        retreat = np.resize([1, 0.6, 0.3, 0.1], LANES)[:, None]
        steps, was_broken = np.ones(logs.shape), None
        while True:
            rules = self._try(multipliers.costs(np.exp(logs), last))
            yield rules
            broken, last = multipliers.broken(rules), rules.counted
            if was_broken is not None:
                steps = np.where(broken == was_broken, np.minimum(steps * 1.2, 2), steps * 0.5)
            logs = (logs + steps * np.where(broken, 1, -retreat)).clip(*_LOG_RANGE)
            was_broken = broken

    def _try(self, costs: np.ndarray) -> Rules:
        """The rules with these costs (n, 1 or G, T, n_cells), and what they give."""
        targets = self._targets
        self.work += self._step_work
        if self._has_thresholds:
            return Rules(costs, Confusions(targets.classes, self._ranking.errors(costs[:, 0, 0])))
        if targets.is_plain and self._refit is None:
            errors = count_errors(self._probabilities, self._class_counts, costs[:, 0, 0])
            return Rules(costs, Confusions(targets.classes, errors))
        if self._criteria.selection.rule_by_group:
            costs = np.broadcast_to(costs, (len(costs), targets.n_groups, *costs.shape[2:]))
            sizes = [len(group.y) for group in targets.by_group]
            for_unseen_groups = np.average(costs, axis=1, weights=sizes, keepdims=True)
            costs = np.concatenate([costs, for_unseen_groups], axis=1)
        refit = self._refit
        again = (
            (refit, decide_rows(refit.outputs, targets.take(refit.rows), costs)) if refit else None
        )
        decisions = decide_rows(self._probabilities, targets, costs)
        return Rules(costs, targets.confusions(decisions, again))

    @cached_property
    def _ranking(self) -> Ranking:
        if self._kept_ranking:
            return self._kept_ranking()
        return Ranking.of(self._probabilities, self._class_counts)

    @cached_property
    def _class_counts(self) -> np.ndarray:
        return Outputs(self._probabilities).class_counts(self._targets.y)
