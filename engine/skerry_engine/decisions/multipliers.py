"""How Lagrange multipliers turn into costs, for the solver's walks.

Each walk has m multipliers, and n walks go side by side.
"""

from abc import ABC, abstractmethod

import numpy as np

from skerry_engine.decisions.candidates import Rules
from skerry_engine.decisions.constraints import Constraint
from skerry_engine.decisions.criteria import Criteria
from skerry_engine.kernels.simd import LANES
from skerry_engine.metrics.base import ConfusionMetric
from skerry_engine.metrics.confusion import Confusions
from skerry_engine.metrics.groups import CountedGap, InGroup
from skerry_engine.metrics.ratio import Ratio

_IDLE = -8.0  # the log of a multiplier whose limit holds at the start
_TIE_BREAK = 1e-3  # of the user's costs: a mistake that the aim ignores would be made for no gain


class Multipliers(ABC):
    """Says which multipliers must grow, and gives the costs that their values stand for."""

    def __init__(self, criteria: Criteria) -> None:
        self.constraints, self.alpha = criteria.constraints.on_rule, criteria.constraints.alpha

    def broken(self, rules: Rules) -> np.ndarray:
        """(n, m): whether each rule breaks the limit behind each multiplier."""
        violations = [constraint.violation(rules, self.alpha) for constraint in self.constraints]
        return np.reshape(violations, (-1, len(rules))).T > 0

    def initial_logs(self, start: Rules) -> np.ndarray:
        """(LANES, m): the walks start at different strengths."""
        return np.linspace(-3, 5, LANES)[:, None].repeat(self.broken(start).shape[1], axis=1)

    @abstractmethod
    def costs(self, multipliers: np.ndarray, last: Confusions) -> np.ndarray:
        """(n, 1 or G, T, n_cells), from multipliers (n, m) and each walk's last counts."""


class ScalingMultipliers(Multipliers):
    """For one plain matrix under limits on ratios. Lowering divides a cost, so it stays above 0."""

    def __init__(self, criteria: Criteria, start: Rules) -> None:
        super().__init__(criteria)
        aim = start.all_costs[0, 0, 0]
        self._aim = aim / aim[aim > 0].mean()
        forms = np.array([_linear_form(each, start.counted)[0, 0] for each in self.constraints])
        largest = np.abs(forms).max(axis=1, keepdims=True)
        forms /= np.where(largest > 0, largest, 1)
        self._raised, self._lowered = forms.clip(min=0), (-forms).clip(min=0)

    def costs(self, multipliers: np.ndarray, last: Confusions) -> np.ndarray:
        costs = (self._aim + multipliers @ self._raised) / (1 + multipliers @ self._lowered)
        return costs[:, None, None]


class AddingMultipliers(Multipliers):
    """For any rule: the aim's gradient plus each multiplier times its limit's linear form.

    With `rule_by_group`, a limit on one group adds to that group's costs alone, and a gap has a
    multiplier for each ordered pair of groups. Without it a gap can only close as all the groups
    go to one extreme, so half of the walks push them up and half down.
    """

    def __init__(self, criteria: Criteria, start: Rules, aim: ConfusionMetric | None) -> None:
        super().__init__(criteria)
        targets = criteria.targets
        self._by_group = criteria.selection.rule_by_group
        self._shape = (targets.n_groups if self._by_group else 1, *start.all_costs.shape[2:])
        self._mean_terms = targets.terms.sum(axis=0) / targets.terms[:, 0].sum()
        self._base = self._costs = self._normalised(start.all_costs[:, :1])
        self._aim, self._gap_targets = aim, None
        if isinstance(aim, CountedGap):
            # A gap is lowered as a further limit, which each walk sets at another level.
            widest = np.nan_to_num(aim.values(start.counted)[0], nan=1)
            self._gap_targets = widest * np.linspace(0.01, 1, LANES)[_STAGGER] ** 2
            self._aim, self.constraints = None, [*self.constraints, Constraint(-1, aim, 0, "max")]

    def broken(self, rules: Rules) -> np.ndarray:
        parts = [self._broken(constraint, rules) for constraint in self.constraints]
        return np.hstack([np.empty((len(rules), 0), bool), *parts])

    def initial_logs(self, start: Rules) -> np.ndarray:
        is_broken = self.broken(start.take(np.zeros(LANES, np.int64)))
        return np.where(is_broken, np.linspace(-3, 3, LANES)[:, None], _IDLE)

    def costs(self, multipliers: np.ndarray, last: Confusions) -> np.ndarray:
        costs = np.zeros((len(multipliers), *self._shape)) + self.aim_costs(last)
        for constraint in self.constraints:
            own, multipliers = np.hsplit(multipliers, [self._width(constraint)])
            costs += self._charge(constraint, own, last)
        if last.classes.layout.n_decisions == 2 and self._shape[:2] == (1, 1):
            costs.clip(min=0, out=costs)  # such a rule is a threshold on the odds
        return costs

    def aim_costs(self, last: Confusions) -> np.ndarray:
        """(n or 1, 1, T, n_cells): halfway from the aim's previous gradient to that at `last`."""
        if self._aim is not None:
            slopes = self._aim.gradient(last) * (1 if self._aim.direction == "min" else -1)
            wanted = self._normalised(self._padded(slopes)[:, None])
            is_known = wanted.any(axis=(1, 2, 3), keepdims=True)
            wanted = np.where(is_known, wanted + _TIE_BREAK * self._base, self._costs)
            self._costs = wanted if self._costs is self._base else (self._costs + wanted) / 2
        return self._costs

    def _width(self, constraint: Constraint) -> int:
        is_by_pair = self._by_group and isinstance(constraint.metric, CountedGap)
        return self._shape[0] ** 2 if is_by_pair else 1

    def _broken(self, constraint: Constraint, rules: Rules) -> np.ndarray:
        gap, alpha = constraint.metric, self.alpha if constraint.is_uncertain else None
        if not (isinstance(gap, CountedGap) and constraint.is_max):
            is_broken = constraint.violation(rules, self.alpha) > 0
            return is_broken[:, None].repeat(self._width(constraint), axis=1)
        most = np.full(len(rules), constraint.threshold)
        if constraint.number < 0 and self._gap_targets is not None:
            most, alpha = self._gap_targets[: len(rules)], None
        pairs = gap.differences(rules.counted, alpha).reshape(len(rules), -1)
        return ~((pairs if self._by_group else pairs.max(axis=1, keepdims=True)) <= most[:, None])

    def _charge(self, constraint: Constraint, own: np.ndarray, last: Confusions) -> np.ndarray:
        """What one constraint adds to the costs, at its multipliers (n, width)."""
        metric = constraint.metric
        if isinstance(metric, CountedGap) and self._by_group:
            slopes = np.stack(
                [self._padded(metric.metric.gradient(g)) for g in last.groups], axis=1
            )
            pairs = own.reshape(len(own), self._shape[0], -1)
            downwards = pairs.sum(axis=2) - pairs.sum(axis=1)
            return downwards[:, :, None, None] * self._normalised(slopes)
        if isinstance(metric, CountedGap):
            forms = [self._padded(metric.metric.linear_form(last, down=d)) for d in (True, False)]
            form = np.where(_PUSHES_DOWN[: len(own), None, None], *forms)[:, None]
        else:
            form = self._padded(_linear_form_at_limit(constraint, last))[:, None]
        charge = own[:, :, None, None] * self._normalised(form)
        if isinstance(metric, InGroup) and self._by_group:
            return charge * (np.arange(self._shape[0]) == metric.group)[:, None, None]
        return charge

    def _padded(self, slopes: np.ndarray) -> np.ndarray:
        """(n, T, n_cells), with zeros for missing terms and where the slopes are undefined."""
        padded = np.zeros((len(slopes), *self._shape[1:]))
        padded[:, : slopes.shape[1]] = np.where(np.isfinite(slopes), slopes, 0)
        return padded

    def _normalised(self, costs: np.ndarray) -> np.ndarray:
        """(n, G, T, n_cells), scaled so that the dearest cell of a typical row costs 1."""
        largest = np.einsum("ngtc,t->ngc", np.abs(costs), self._mean_terms).max(axis=(1, 2))
        return costs / np.where(largest > 0, largest, 1)[:, None, None, None]


# The solver's walks differ in patience with a period of 4, so these vary more slowly.
_PUSHES_DOWN = np.arange(LANES) // 4 % 2 == 0
_TRUSTS_PROBABILITIES = np.arange(LANES) // 8 != 1
_STAGGER = np.arange(LANES) * 13 % LANES


def _linear_form(constraint: Constraint, confusions: Confusions) -> np.ndarray:
    assert isinstance(constraint.metric, ConfusionMetric)
    return constraint.metric.linear_form(confusions, down=constraint.is_max)


def _linear_form_at_limit(constraint: Constraint, confusions: Confusions) -> np.ndarray:
    """(n or LANES, T, n_cells). A ratio of at least r is linear as hits − r · (hits + misses) ≥ 0.

    That never asks for a probability above r, which overconfident ones need, so some walks charge
    the misses without crediting the hits.
    """
    form, metric, r = _linear_form(constraint, confusions), constraint.metric, constraint.threshold
    if not (isinstance(constraint.limited, Ratio) and isinstance(metric, ConfusionMetric)):
        return form
    room = r if constraint.is_max else 1 - r
    credit = metric.linear_form(confusions, down=not constraint.is_max)
    return form * max(1 - room, _TIE_BREAK) - credit * room * _TRUSTS_PROBABILITIES[:, None, None]
