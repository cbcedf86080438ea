"""Finding costs under which a model meets the limits.

The best rule under limits on rates is again a cost matrix: the one aimed at, plus a multiple of
each limit's linear form (its Lagrange multiplier). A multiplier grows while its limit is broken and
shrinks while it holds, by a step that is cut whenever it turns round.
"""

from collections.abc import Iterator

import numpy as np

from skerry_engine.decisions.candidates import Rules
from skerry_engine.decisions.constraints import Constraints
from skerry_engine.families.base import Outputs
from skerry_engine.kernels.bayes_rule import count_errors
from skerry_engine.kernels.simd import LANES
from skerry_engine.metrics.base import ConfusionMetric
from skerry_engine.metrics.confusion import Confusions
from skerry_engine.metrics.predictions import Targets

# In rows × cells × steps, with a step's overhead counted as rows too: about 0.15 s.
WORK_BUDGET, _WORK_OF_A_CONSTRAINT = 60_000_000, 15_000
_FEWEST_STEPS, _STEPS_OF_A_CONSTRAINT, _MOST_STEPS = 12, 6, 40
_LOG_RANGE = (-12.0, 40.0)  # of a multiplier


class Solver:
    """Tries decision rules on one model's probabilities (N, Q), in search of feasible ones."""

    def __init__(
        self, probabilities: np.ndarray, targets: Targets, constraints: Constraints
    ) -> None:
        self._probabilities, self._targets = probabilities, targets
        self._constraints, self._alpha = constraints.on_rule, constraints.alpha
        self._class_counts = Outputs(probabilities).class_counts(targets.y)
        n_rows, n_classes = probabilities.shape
        # With two classes the rows are sorted, which takes longer than their cells suggest.
        overhead = _WORK_OF_A_CONSTRAINT * len(self._constraints)
        self._step_work = n_rows * max(n_classes**2, 9) + overhead
        self.work, self.has_succeeded = 0, False

    def run(self, aim: np.ndarray) -> Rules:
        """All the rules that were tried, starting from the costs `aim` (n_cells,)."""
        start, broken = self._try(aim[None])
        if not broken.any():
            return start
        tried = Rules.concatenate([start, *self._walk(aim / aim[aim > 0].mean(), start.counted)])
        # The cheapest come first, so that a tie goes to them.
        return tried.take(np.argsort(tried.counted.errors @ aim, kind="stable"))

    def _try(self, costs: np.ndarray) -> tuple[Rules, np.ndarray]:
        """The rules with these costs (n, n_cells), and which constraints each breaks (n, m)."""
        errors = count_errors(self._probabilities, self._class_counts, costs)
        rules = Rules(costs, Confusions(self._targets.classes, errors))
        violations = [constraint.violation(rules, self._alpha) for constraint in self._constraints]
        broken = np.reshape(violations, (-1, len(costs))).T > 0
        self.work += self._step_work
        self.has_succeeded |= not broken.any(axis=1).all()
        return rules, broken

    def _walk(self, aim: np.ndarray, start: Confusions) -> Iterator[Rules]:
        """The kernel counts under many cost matrices at once, so as many walks go side by side."""
        forms = np.array(
            [
                constraint.metric.linear_form(start, down=constraint.is_max)[0, 0]
                for constraint in self._constraints
                if isinstance(constraint.metric, ConfusionMetric)
            ]
        )
        largest = np.abs(forms).max(axis=1, keepdims=True)
        forms /= np.where(largest > 0, largest, 1)
        raised, lowered = forms.clip(min=0), (-forms).clip(min=0)
        logs = np.linspace(-3, 5, LANES)[:, None].repeat(len(forms), axis=1)
        # The walks differ in how readily they give ground, as some must stay inside every limit.
        retreat = np.resize([1, 0.6, 0.3, 0.1], LANES)[:, None]
        steps, was_broken = np.ones(logs.shape), None
        useful = min(_FEWEST_STEPS + _STEPS_OF_A_CONSTRAINT * len(forms), _MOST_STEPS)
        for _ in range(max(_FEWEST_STEPS, min(useful, WORK_BUDGET // self._step_work))):
            multipliers = np.exp(logs)
            rules, broken = self._try((aim + multipliers @ raised) / (1 + multipliers @ lowered))
            yield rules
            if was_broken is not None:
                steps = np.where(broken == was_broken, np.minimum(steps * 1.2, 2), steps * 0.5)
            logs = (logs + steps * np.where(broken, 1, -retreat)).clip(*_LOG_RANGE)
            was_broken = broken
