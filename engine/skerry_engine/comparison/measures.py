"""G, M and hypervolume as a comparison reads them: on one split, and on resamples of its rows."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import ClassVar

import moocore
import numpy as np

from skerry_engine.comparison.runs import Run, Runs, every
from skerry_engine.comparison.standing import Standing
from skerry_engine.comparison.surfaces import compare_surfaces
from skerry_engine.indicators import bootstrap
from skerry_engine.indicators.bootstrap import Resampling
from skerry_engine.indicators.envelopes import Strips
from skerry_engine.indicators.hypervolume import hypervolume
from skerry_engine.metrics.predictions import Predictions, Targets
from skerry_engine.search.outcome import Outcome
from skerry_schema.base import Estimate, Measure, Split

# Bounds on the members that stand in for a front: their number, and their outputs on all rows.
_FEWEST, _MOST, _CELLS = 3, 30, 600_000


class Scorer(ABC):
    """One measure of the entries' fronts. An entry's figure is the mean over its seeds."""

    rows_of_a_class: ClassVar[int | None] = None  # to resample from, at most
    highest: ClassVar[float] = np.inf

    def __init__(self, runs: Runs, split: Split) -> None:
        self.runs, self.split = runs, split

    def standing(self) -> Standing:
        means = [np.mean([self.value(run) for run in seeds]) for seeds in self.runs.values()]
        return Standing(list(self.runs), [Estimate.exact(float(mean)) for mean in means])

    @abstractmethod
    def value(self, run: Run) -> float:
        """One job's measure, on the scale of its movements."""

    @abstractmethod
    def movements(self, outcome: Outcome, resampling: Resampling) -> np.ndarray:
        """(n_resamples,): how far the measure is from its mean over the resamples."""

    def moved(self, estimate: Estimate, movements: np.ndarray) -> np.ndarray:
        """The figure after each of the movements, on a scale that keeps the order."""
        return ((estimate.value or 0) + movements).clip(0, self.highest)

    def in_own_units(self, moved: np.ndarray) -> np.ndarray:
        return moved

    def best_model(self, outcome: Outcome) -> int:
        """The front's best model by the search rows alone."""
        return int(np.argmin(outcome.members.models.losses))


class _G(Scorer):
    """Scores `roc` fronts by G."""

    rows_of_a_class = bootstrap.G_ROWS_OF_A_CLASS

    def standing(self) -> Standing:
        return compare_surfaces(self.runs, self.split)

    def value(self, run: Run) -> float:
        log10 = run.result.scores[self.split]["G"].log10
        return np.nan if log10 is None else np.sqrt(-log10)

    def movements(self, outcome: Outcome, resampling: Resampling) -> np.ndarray:
        x, members = outcome.problem.rows[self.split].features[resampling.rows], outcome.members
        return bootstrap.g_movements(
            resampling,
            outcome.values(self.split),
            members.model_index,
            members.attributes,
            lambda model: outcome.fitted(model).predict(x),
        )

    def moved(self, estimate: Estimate, movements: np.ndarray) -> np.ndarray:
        """As log10, since G can be below the smallest float."""
        return bootstrap.moved(estimate.log10, movements)

    def in_own_units(self, moved: np.ndarray) -> np.ndarray:
        return 10**moved


class _M(Scorer):
    """Scores `separability` fronts by Hand and Till's M."""

    highest = 1

    def value(self, run: Run) -> float:
        return run.result.scores[self.split]["M"].value or 0

    def movements(self, outcome: Outcome, resampling: Resampling) -> np.ndarray:
        y = outcome.problem.targets[self.split].y[resampling.rows]
        strips, one_hot = Strips(np.bincount(y)), np.eye(y.max() + 1, dtype=np.float32)[y]
        members = self._stand_ins(outcome.heights[self.split], _affordable(one_hot.size))
        outputs = [self._outputs(outcome, member)[resampling.rows] for member in members]
        found = []
        for weights in resampling:
            drawn = np.flatnonzero(weights)
            class_counts = one_hot[drawn] * weights[drawn, None]
            heights = [strips.heights(each[drawn], class_counts) for each in outputs]
            found.append(strips.areas(np.max(heights, axis=0)).mean())
        return np.array(found) - np.mean(found)

    def _outputs(self, outcome: Outcome, member: int) -> np.ndarray:
        return outcome.outputs(outcome.model_of(member), self.split)

    @staticmethod
    def _stand_ins(heights: np.ndarray, count: int) -> list[int]:
        """Each in turn is the member that adds most to the envelope of those before it."""
        if len(heights) <= count:
            return list(range(len(heights)))
        chosen, envelope = [], np.zeros_like(heights[0])
        for _ in range(count):
            chosen.append(int(np.maximum(heights, envelope).sum(axis=1, dtype=float).argmax()))
            envelope = np.maximum(envelope, heights[chosen[-1]])
        return sorted(set(chosen))


class _Hypervolume(Scorer):
    """Scores `tradeoff` fronts by their hypervolume, from one reference point."""

    def __init__(self, runs: Runs, split: Split) -> None:
        super().__init__(runs, split)
        # Jobs' own points differ a little if their search rows do, which alone could name a winner.
        results = [run.result for run in every(runs)]
        points = [[(each.reference or {})[name] for name in each.objectives] for each in results]
        self._signs = np.array([1 if each == "min" else -1 for each in results[0].directions])
        self._reference = np.median(points, axis=0) * self._signs

    def value(self, run: Run) -> float:
        return hypervolume(run.load().values(self.split) * self._signs, self._reference)

    def movements(self, outcome: Outcome, resampling: Resampling) -> np.ndarray:
        targets, values = outcome.problem.targets[self.split], outcome.values(self.split)
        cells = len(targets.y) * len(outcome.result.classes or [0])
        members = self._stand_ins(values * self._signs, _affordable(cells))
        outputs = [outcome.outputs(outcome.model_of(member), self.split) for member in members]
        errors = {i: metric for i, metric in enumerate(outcome.problem.objectives) if metric.task}
        front, found = values[members], []
        for weights in resampling:
            rows = resampling.rows[weights > 0]
            drawn = _drawn(targets, rows, weights[weights > 0])
            for point, each in zip(front, outputs, strict=True):
                predictions = Predictions(drawn, each[rows])
                point[list(errors)] = [metric.score(predictions) for metric in errors.values()]
            found.append(hypervolume(front * self._signs, self._reference))
        return np.array(found) - np.mean(found)

    def best_model(self, outcome: Outcome) -> int:
        losses = outcome.problem.ranking_loss(outcome.values("search"))
        return outcome.model_of(int(np.argmin(losses)))

    @staticmethod
    def _stand_ins(minimised: np.ndarray, count: int) -> np.ndarray:
        """Evenly along the front, and not dominated on these rows if there are too many."""
        members = np.arange(len(minimised))
        if len(members) > count:
            members = members[moocore.is_nondominated(minimised)]
        return members[np.unique(np.linspace(0, len(members) - 1, count).round().astype(int))]


SCORERS: dict[Measure, type[Scorer]] = {"G": _G, "M": _M, "hypervolume": _Hypervolume}


def _affordable(cells: int) -> int:
    return min(max(_CELLS // cells, _FEWEST), _MOST)


def _drawn(targets: Targets, rows: np.ndarray, weights: np.ndarray) -> Targets:
    return replace(targets.take(rows), weights=weights, units=None)
