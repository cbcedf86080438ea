"""Finding costs under which a model meets the limits.

The best rule under limits on rates is again a cost matrix: the one aimed at, plus a multiple of
each limit's own cells (its Lagrange multiplier). A multiplier grows while its limit is broken and
shrinks while it holds, by a step that is cut whenever it turns round.
"""

from collections.abc import Iterator

import numpy as np

from skerry_engine.decisions import count_errors
from skerry_engine.families.base import Outputs
from skerry_engine.selection.front import Points
from skerry_engine.selection.limits import Limits
from skerry_engine.simd import LANES

_FEWEST_STEPS, _STEPS_OF_A_SIDE, _MOST_STEPS = 12, 6, 40
_MODELS = 12
_ENOUGH_MODELS = 3  # that meet the limits, of a `roc` front: its best models are much alike
# In rows × cells × steps, with a step's overhead counted as rows too: about 0.15 s.
_WORK, _WORK_OF_A_SIDE = 60_000_000, 15_000
_LOG_RANGE = (-12.0, 40.0)  # of a multiplier


def solve(models: Points, aim: np.ndarray, limits: Limits) -> list[Points]:
    """For the first few models, all the points that were tried. `aim` is the costs to start at."""
    models = limits.within_reach(models)
    tried: list[Points] = []
    work = successes = 0
    for position in range(min(len(models), _MODELS)):
        solver = _Solver(models.take([position]), limits)
        tried.append(solver.run(aim))
        work += solver.work
        successes += solver.has_succeeded
        if work >= _WORK or (limits.sides and models.front.is_roc and successes >= _ENOUGH_MODELS):
            break
    return tried


class _Solver:
    def __init__(self, model: Points, limits: Limits) -> None:
        self._model, self._risk = model, limits.risk
        self._sides = [side for side in limits.sides if side.gauge.rate]
        self._probabilities = model.outputs("search")
        self._tallies = Outputs(self._probabilities).tallies(model.front.problem.targets("search"))
        n_rows, n_classes = self._probabilities.shape
        # With two classes the rows are sorted, which takes longer than their cells suggest.
        self._step_work = n_rows * max(n_classes**2, 9) + _WORK_OF_A_SIDE * len(self._sides)
        self.work, self.has_succeeded = 0, False

    def run(self, aim: np.ndarray) -> Points:
        start, broken = self._try(aim[None])
        if not broken.any():
            return start
        tried = [start, *self._walk(aim / aim[aim > 0].mean())]
        costs = np.concatenate([points.costs for points in tried if points.costs is not None])
        errors = np.concatenate([points.errors for points in tried])
        order = np.argsort(errors @ aim, kind="stable")  # so that a tie goes to the cheaper point
        return self._model.under(costs[order], errors[order])

    def _try(self, costs: np.ndarray) -> tuple[Points, np.ndarray]:
        """The points, and for each of them the sides that it breaks."""
        points = self._model.under(costs, count_errors(self._probabilities, self._tallies, costs))
        excesses = [side.excess(points, self._risk) for side in self._sides]
        broken = np.reshape(excesses, (-1, len(costs))).T > 0
        self.work += self._step_work
        self.has_succeeded |= not broken.any(axis=1).all()
        return points, broken

    def _walk(self, aim: np.ndarray) -> Iterator[Points]:
        """The kernel counts under many cost matrices at once, so as many walks go side by side."""
        pressures = np.array(
            [s.gauge.rate.pressure(down=s.is_max) for s in self._sides if s.gauge.rate]
        )
        raised, lowered = pressures.clip(min=0), (-pressures).clip(min=0)
        logs = np.linspace(-3, 5, LANES)[:, None].repeat(len(pressures), axis=1)
        # The walks differ in how readily they give ground, as some must stay inside every limit.
        retreat = np.resize([1, 0.6, 0.3, 0.1], LANES)[:, None]
        steps, was_broken = np.ones(logs.shape), None
        useful = min(_FEWEST_STEPS + _STEPS_OF_A_SIDE * len(pressures), _MOST_STEPS)
        for _ in range(max(_FEWEST_STEPS, min(useful, _WORK // self._step_work))):
            multipliers = np.exp(logs)
            points, broken = self._try((aim + multipliers @ raised) / (1 + multipliers @ lowered))
            yield points
            if was_broken is not None:
                steps = np.where(broken == was_broken, np.minimum(steps * 1.2, 2), steps * 0.5)
            logs = (logs + steps * np.where(broken, 1, -retreat)).clip(*_LOG_RANGE)
            was_broken = broken
