"""Hand and Till's M of a set of models (Algorithm 2).

Each pair's envelope is a two-objective front of (false alarms, misses). Laid corner to corner, so
that no point of one pair dominates a point of another, all the envelopes make one staircase. The
ordinary archive then keeps them incrementally, and a model stays while it owns a step.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from skerry_engine.data.dataset import Dataset
from skerry_engine.families.base import Outputs
from skerry_engine.formats.container import Document
from skerry_engine.measures.coverage import UNDEFINED
from skerry_engine.measures.envelopes import Strips, needed
from skerry_engine.problems.base import (
    Conclusion,
    Covered,
    Evaluation,
    Findings,
    Objective,
    Problem,
    pair_names,
    with_log10,
)
from skerry_engine.search.batch import Batch
from skerry_engine.search.view import View
from skerry_schema.base import Estimate, Split
from skerry_schema.specs import JobSpec


class SeparabilityProblem(Problem):
    measure = "M"
    width = 2

    def __init__(self, spec: JobSpec, dataset: Dataset) -> None:
        super().__init__(spec, dataset)
        assert dataset.classes is not None
        self._n_classes = len(dataset.classes)
        self.objectives = [Objective(n, "max") for n in pair_names("auc", dataset.classes.texts)]
        self.assessed_splits = list(self.rows)
        self.step = min(self.step, 2)
        self.round_size = min(self.round_size, 50 * spec.search.islands)

    @cached_property
    def strips(self) -> dict[Split, Strips]:
        sizes = {s: np.bincount(self.targets(s), minlength=self._n_classes) for s in self.rows}
        return {split: Strips(counts) for split, counts in sizes.items()}

    def heights(self, outputs: Outputs, split: Split) -> np.ndarray:
        return self.strips[split].heights(outputs.values, outputs.tallies(self.targets(split)))

    def evaluate(self, genes: np.ndarray, rng: np.random.Generator) -> Evaluation | None:
        if (judged := self.learner.judge(genes)) is None:
            return None
        strips, heights = self.strips["search"], self.heights(judged.outputs, "search")
        levels = (self._floors + heights).astype(np.float32)
        steps = np.flatnonzero(np.diff(levels, prepend=-1))
        points = np.column_stack([steps.astype(np.float32), -levels[steps]])
        areas = strips.areas(heights)
        return Evaluation(points, heights[steps, None], judged.calibration, 1 - areas.mean(), areas)

    @cached_property
    def _floors(self) -> np.ndarray:
        """For each strip, a level above all of the pairs before its own."""
        strips = self.strips["search"]
        return np.append(0, np.cumsum(strips.tops + 1))[strips.pair]

    def parents(self, view: View, count: int, rng: np.random.Generator) -> np.ndarray:
        return rng.integers(len(view.members.models), size=count)

    def front_size(self, n_points: int, front: Callable[[], Batch]) -> int:
        return len(front().models)

    def running(
        self, memory: Document, covered: np.ndarray, added: Batch, front: Callable[[], Batch]
    ) -> tuple[float | None, float | None]:
        return with_log10(self._m_of_archive(front()))

    def _m_of_archive(self, front: Batch) -> float:
        strips, order = self.strips["search"], np.argsort(front.points[:, 0])
        widths = np.diff(front.points[order, 0].astype(np.int64), append=len(strips.pair))
        return float(strips.areas(np.repeat(front.settings[order, 0], widths)).mean())

    def members(self, front: Batch) -> Batch:
        return front.take(np.unique(front.owners, return_index=True)[1])

    def assess(
        self, genes: np.ndarray, calibration: np.ndarray, settings: np.ndarray, split: Split
    ) -> Findings:
        judged = self.learner.judge(genes) if split == "search" else None
        outputs = judged.outputs if judged else self.learner.predict(genes, calibration, split)
        heights = self.heights(outputs, split)
        return {"figures": self.strips[split].areas(heights)[None], "heights": heights[None]}

    def conclude(
        self, front: Batch, members: Batch, found: dict[Split, Findings], covered: Covered
    ) -> Conclusion:
        order = np.argsort(members.models.losses, kind="stable")
        if not found:
            score = Estimate.exact(self._m_of_archive(front)) if len(front) else UNDEFINED
            return Conclusion(order, {"search": score}, {})
        # A step that several models reach has one owner, who may have nothing else to offer.
        order = needed(found["search"]["heights"], order)
        scores = {s: self._m_of(findings["heights"][order], s) for s, findings in found.items()}
        held_out: dict[Split, np.ndarray] = {
            s: findings["figures"][order] for s, findings in found.items() if s != "search"
        }
        heights = {
            s: findings["heights"][order].astype(np.float32) for s, findings in found.items()
        }
        return Conclusion(order, scores, held_out, heights)

    def _m_of(self, heights: np.ndarray, split: Split) -> Estimate:
        m = float(self.strips[split].areas(heights.max(axis=0)).mean())
        return UNDEFINED if np.isnan(m) else Estimate.exact(m)

    def details(self, members: Batch, values: np.ndarray) -> dict[str, np.ndarray]:
        return {"M": values.mean(axis=1)}
