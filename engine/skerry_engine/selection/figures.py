"""Objectives that are not shares of a confusion matrix: their values and their intervals."""

import numpy as np
from scipy.special import bdtr, ndtri, stdtrit

from skerry_engine.families.base import Outputs
from skerry_engine.problems.objectives import Case
from skerry_engine.problems.separability import SeparabilityProblem
from skerry_engine.problems.tradeoff import TradeoffProblem
from skerry_engine.selection.bounds import share_bound
from skerry_engine.selection.front import Front
from skerry_schema.base import Split

Interval = tuple[float, float]


class Figures:
    """Those of one model, or of the average of several, on one split."""

    def __init__(self, front: Front, members: list[int], outputs: np.ndarray, split: Split) -> None:
        self._front, self._members, self._outputs, self._split = front, members, outputs, split
        self._y = front.problem.targets(split)
        self._copies = front.copies if split == "search" else 1

    def values(self) -> np.ndarray:
        """An ensemble uses all of its members' features, and has the mean of their sizes."""
        problem, outcome = self._front.problem, self._front.outcome
        if isinstance(problem, SeparabilityProblem):
            heights = problem.heights(Outputs(self._outputs), self._split)
            return problem.strips[self._split].areas(heights)
        assert isinstance(problem, TradeoffProblem)
        genes = outcome.members.models.genes[outcome.members.owners[self._members]]
        used = [problem.learner.genome.features(row) for row in genes]
        subsets = [subset for subset in used if subset is not None]
        prices = problem.prices[np.any(subsets, axis=0)] if subsets else problem.prices
        means = self._front.figures[self._members].mean(axis=0).tolist()
        sizes = {self._front.kind_of(column): mean for column, mean in enumerate(means)}
        return problem.figures(Case(self._y, self._outputs, prices, lambda: sizes))

    def interval(self, column: int, value: float, risk: float) -> Interval | None:
        """With `risk` in either tail. None for a figure that the rows' sampling does not bound."""
        y, outputs, problem = self._y, self._outputs, self._front.problem
        match self._front.kind_of(column):
            case "mse":
                return self._of_positive_mean((outputs - y) ** 2, risk)
            case "rmse":
                squared = self._of_positive_mean((outputs - y) ** 2, risk)
                return squared and (squared[0] ** 0.5, squared[1] ** 0.5)
            case "mae":
                return self._of_positive_mean(np.abs(outputs - y), risk)
            case "log_loss":
                losses = -np.log(outputs[np.arange(len(y)), y], dtype=np.float64)
                return self._of_positive_mean(losses, risk)
            case "return":
                margin = self._margin(np.sign(outputs) * y, risk)
                return None if margin is None else (value - margin, value + margin)
            case "outside_tolerance":
                hits = np.rint([value * len(y)])
                low, high = (
                    share_bound(hits, len(y), risk, self._copies, upper=u) for u in (False, True)
                )
                return low[0], high[0]
            case "error_quantile" if isinstance(problem, TradeoffProblem):
                return self._of_quantile(np.abs(outputs - y), problem.arguments[column], risk)
            case "auc" if isinstance(problem, SeparabilityProblem):
                strips = problem.strips[self._split]
                sizes = np.array([strips.tops[column], strips.widths[column]]) / self._copies
                return _of_auc(value, sizes, risk)
        return None

    def _margin(self, values: np.ndarray, risk: float) -> float | None:
        if (rows := len(values) // self._copies) < 2:
            return None
        return float(stdtrit(rows - 1, 1 - risk) * values.std(ddof=1) / np.sqrt(rows))

    def _of_positive_mean(self, losses: np.ndarray, risk: float) -> Interval | None:
        """Student's interval on a logarithmic scale, since losses are skewed and never negative."""
        margin, mean = self._margin(losses, risk), float(losses.mean())
        if margin is None or mean <= 0:
            return None
        return mean * np.exp(-margin / mean), mean * np.exp(margin / mean)

    def _of_quantile(self, errors: np.ndarray, quantile: float, risk: float) -> Interval:
        """Between two order statistics."""
        rows = len(errors) // self._copies
        ranks = np.searchsorted(bdtr(np.arange(rows + 1), rows, quantile), [risk, 1 - risk])
        places = ((ranks - [1, 0]) * self._copies).clip(0, len(errors) - 1)
        low, high = np.sort(errors)[places]
        return low, high


def _of_auc(auc: float, sizes: np.ndarray, risk: float) -> Interval:
    """The areas that are near enough to `auc` by their own Hanley–McNeil variance (Newcombe)."""
    areas = np.append(np.linspace(0, 1, 20_001), auc)
    others = sizes.mean() - 1
    spread = 1 + others * ((1 - areas) / (2 - areas) + areas / (1 + areas))
    variances = areas * (1 - areas) * spread / sizes.prod()
    plausible = areas[(areas - auc) ** 2 <= ndtri(risk) ** 2 * variances.clip(min=0)]
    return plausible.min(), plausible.max()
