"""Hand and Till's M of a set of models (Algorithm 2).

Each pair's envelope is a two-objective front of (false alarms, misses). Laid corner to corner, so
that no point of one pair dominates a point of another, all the envelopes make one staircase. The
ordinary archive then keeps them incrementally, and a model stays while it owns a step.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from skerry_engine.archive.population import Population
from skerry_engine.data.dataset import Dataset
from skerry_engine.families.base import Family, Outputs
from skerry_engine.indicators.coverage import UNDEFINED
from skerry_engine.indicators.envelopes import PairCurves, Strips, needed
from skerry_engine.learning.genomes import PaperSampling
from skerry_engine.metrics.pairs import pair_aucs
from skerry_engine.problems.base import Covered, Evaluation, FrontSummary, MemberScores, Problem
from skerry_engine.problems.defaults import Defaults
from skerry_engine.problems.monitor import LazyFront, Monitor, MonitorState, Reading, with_log10
from skerry_schema.base import Estimate, Split
from skerry_schema.errors import Refusal
from skerry_schema.specs import JobSpec, ProblemSpec

_MOST_STEPS = 2**24  # float32 points are exact up to here


class SeparabilityProblem(Problem):
    """Maximises M. An archive point is one step of a model's curves; a member is a model."""

    measure = "M"
    width = 2
    compares_objectives = False
    rescores_search = True
    defaults = Defaults(
        is_thinned=False,  # its archive is bounded by the rows
        paper_sampling=PaperSampling(whole_range=True),
        parents="by_model",
        # A model brings a point for each step of its curves, so few are bred at once.
        max_step=2,
        max_round=50,
        finalists=4,
        method="weighted_sum",
    )

    def __init__(self, spec: JobSpec, dataset: Dataset) -> None:
        super().__init__(spec, dataset)
        assert dataset.classes is not None
        self.objectives = pair_aucs(dataset.classes.texts)
        self.monitor = _RunningM(self._m_of_archive)

    @classmethod
    def resolve(cls, spec: JobSpec, family: type[Family]) -> ProblemSpec:
        problem = super().resolve(spec, family)
        if spec.search.approach != "pareto":
            detail = "`separability` has one objective, M, so no approach."
            raise Refusal("unsupported_combination", detail, "search.approach")
        return problem

    def check(self) -> None:
        if (steps := len(self.strips["search"].pair)) > _MOST_STEPS:
            detail = (
                f"The ROC curves of all pairs of classes have {steps:,} steps, and the most is "
                f"{_MOST_STEPS:,}. Set `search.max_rows`."
            )
            raise Refusal("limit_exceeded", detail, "search.max_rows")

    @cached_property
    def strips(self) -> dict[Split, Strips]:
        assert self.layout is not None
        q = self.layout.n_classes
        return {split: Strips(np.bincount(t.y, minlength=q)) for split, t in self.targets.items()}

    def evaluate(self, genes: np.ndarray, rng: np.random.Generator) -> Evaluation | None:
        if (out_of_fold := self.learner.cross_val_predict(genes)) is None:
            return None
        heights = self._heights(out_of_fold.outputs, "search")
        levels = (self._floors + heights).astype(np.float32)
        steps = np.flatnonzero(np.diff(levels, prepend=-1))
        points = np.column_stack([steps.astype(np.float32), -levels[steps]])
        areas, calibration = self.strips["search"].areas(heights), out_of_fold.calibration
        return Evaluation(points, heights[steps, None], calibration, 1 - areas.mean(), areas)

    def members(self, front: Population) -> Population:
        return front.take(np.unique(front.model_index, return_index=True)[1])

    def score_members(
        self, genes: np.ndarray, outputs: Outputs, attributes: np.ndarray, split: Split
    ) -> MemberScores:
        heights = self._heights(outputs, split)
        return MemberScores(self.strips[split].areas(heights)[None], heights[None])

    def summarise(
        self,
        front: Population,
        members: Population,
        scores: dict[Split, MemberScores],
        covered: Covered,
    ) -> FrontSummary:
        order = np.argsort(members.models.losses, kind="stable")
        if not scores:
            so_far = Estimate.exact(self._m_of_archive(front)) if len(front) else UNDEFINED
            return FrontSummary(order, {"search": so_far}, {})
        # A step that several models reach has one owner, who may have nothing else to offer.
        order = needed(scores["search"].by_model, order)
        heights = {split: each.by_model[order] for split, each in scores.items()}
        return FrontSummary(
            order,
            {split: self._m_of(each, split) for split, each in heights.items()},
            {split: each.points[order] for split, each in scores.items() if split != "search"},
            {split: each.astype(np.float32) for split, each in heights.items()},
        )

    def details(self, members: Population, values: np.ndarray) -> dict[str, np.ndarray]:
        return {"M": values.mean(axis=1)}

    def curves(self, heights: np.ndarray, split: Split) -> list[PairCurves]:
        return self.strips[split].curves(heights)

    def _heights(self, outputs: Outputs, split: Split) -> np.ndarray:
        return self.strips[split].heights(outputs.values, self.class_counts(outputs, split))

    @cached_property
    def _floors(self) -> np.ndarray:
        """For each strip, a level above all of the pairs before its own."""
        strips = self.strips["search"]
        return np.append(0, np.cumsum(strips.tops + 1))[strips.pair]

    def _m_of_archive(self, front: Population) -> float:
        strips, order = self.strips["search"], np.argsort(front.points[:, 0])
        widths = np.diff(front.points[order, 0].astype(np.int64), append=len(strips.pair))
        return float(strips.areas(np.repeat(front.attributes[order, 0], widths)).mean())

    def _m_of(self, heights: np.ndarray, split: Split) -> Estimate:
        m = float(self.strips[split].areas(heights.max(axis=0)).mean())
        return UNDEFINED if np.isnan(m) else Estimate.exact(m)


class _RunningM(Monitor):
    """Follows M, which is quick to compute from the whole archive."""

    def __init__(self, m_of: Callable[[Population], float]) -> None:
        self._m_of = m_of

    def update(
        self, state: MonitorState, covered: np.ndarray, added: Population, front: LazyFront
    ) -> Reading:
        return with_log10(self._m_of(front()))

    def front_size(self, n_points: int, front: LazyFront) -> int:
        return len(front().models)
