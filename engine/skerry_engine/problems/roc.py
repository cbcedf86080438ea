"""The multi-class ROC surface: each model is tried under λ random cost matrices (Algorithm 3)."""

import math
from functools import cached_property

import numpy as np

from skerry_engine.archive.population import Models, Population, downcast
from skerry_engine.data.dataset import Dataset
from skerry_engine.families.base import Outputs
from skerry_engine.indicators import coverage
from skerry_engine.kernels.bayes_rule import count_errors
from skerry_engine.kernels.calibration import log_loss
from skerry_engine.kernels.cells import CellLayout
from skerry_engine.learning.genomes import PaperSampling
from skerry_engine.metrics.pairs import cell_rates
from skerry_engine.problems.base import (
    Covered,
    Evaluation,
    FrontSummary,
    MemberScores,
    Problem,
    best_models,
)
from skerry_engine.problems.defaults import Defaults
from skerry_engine.problems.monitor import NO_SAMPLES
from skerry_engine.problems.running_g import RunningG
from skerry_schema.base import Estimate, Split
from skerry_schema.notices import Coded
from skerry_schema.specs import JobSpec

_SHORTLIST = 12
_INFLATED = 2  # test G over search G
_LARGEST_SCALE = 1_000  # of a cost, so that half precision holds it
# Equal and class-balanced costs are tried once in this many samples at most, or they would crowd
# out the random ones.
_FIXED_EVERY = 20
_NOTHING = np.empty(0)
_KEPT_ROWS = 500_000
# Each float16 as a float32, which is several times as quick to look up as to convert.
_SINGLE = np.arange(2**15, dtype=np.uint16).view(np.float16)[:0x7C01].astype(np.float32)


class RocProblem(Problem):
    """Minimises the rate of every kind of mistake. A point is the off-diagonal counts."""

    measure = "G"
    members_have_costs = True
    defaults = Defaults(
        samples_costs=True,
        paper_sampling=PaperSampling(),
        tournament_size=4,  # even a poor model keeps members on such a front
        races=True,
        method="farthest",
        method_with_validation="farthest",
    )
    layout: CellLayout

    def __init__(self, spec: JobSpec, dataset: Dataset) -> None:
        super().__init__(spec, dataset)
        assert dataset.classes is not None
        self.objectives, self.width = cell_rates(dataset.classes.texts), self.layout.n_cells
        self.monitor = RunningG(self.layout, self.minimised)
        self._counts: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    @cached_property
    def _cell_sizes(self) -> np.ndarray:
        """(n_cells,): the search rows of each cell's true class, or their weight."""
        return self.layout.repeat(self.targets["search"].classes.sizes).astype(np.float32)

    @cached_property
    def _count_type(self) -> np.dtype:
        """Small, since copying candidates is most of what the central archive does."""
        if self.targets["search"].weights is not None:  # whole sums can have fractional parts
            return np.dtype(np.float32)
        return downcast(self._cell_sizes).dtype

    def evaluate(self, genes: np.ndarray, rng: np.random.Generator) -> Evaluation | None:
        if (out_of_fold := self.learner.cross_val_predict(genes)) is None:
            return None
        outputs, calibration = out_of_fold
        costs, class_counts = self._draw_costs(rng), self._search_counts(outputs)
        single = _SINGLE.take(costs.view(np.uint16))
        errors = count_errors(outputs.values, class_counts, single).astype(self._count_type)
        loss = log_loss(outputs.values, class_counts)
        return Evaluation(errors, costs, calibration, loss, _NOTHING)

    def _search_counts(self, outputs: Outputs) -> np.ndarray:
        """Models whose rows share outputs in the same way, as with one k, have the same counts."""
        if (index := outputs.index) is None:
            return self.class_counts(outputs, "search")
        if (kept := self._counts.get(id(index))) is None:
            if len(self._counts) * len(index) > _KEPT_ROWS:
                self._counts.clear()
            # Holding the index keeps its id from being reused.
            kept = self._counts[id(index)] = index, self.class_counts(outputs, "search")
        return kept[1]

    def _draw_costs(self, rng: np.random.Generator) -> np.ndarray:
        """(λ, n_cells) in half precision: they are random, and are most of what a front stores."""
        # Exponential draws are a flat Dirichlet but for their sum, which changes no decision.
        shape = self.spec.search.cost_samples or 1, self.width
        costs = rng.standard_exponential(shape, np.float32)
        if self.spec.search.preset == "standard":
            has_fixed = len(costs) >= _FIXED_EVERY or rng.random() < len(costs) / _FIXED_EVERY
            typical = min(self._cell_sizes.mean(), _LARGEST_SCALE * self._cell_sizes.min())
            if has_fixed:
                costs[1:2] = 1  # class-balanced, once it is scaled
            costs *= typical / self._cell_sizes  # as the objectives are rates
            if has_fixed:
                costs[0] = 1
        return costs.astype(np.float16)

    def minimised(self, points: np.ndarray) -> np.ndarray:
        return _rates(points, self._cell_sizes)

    def log_contributions(self, points: np.ndarray) -> np.ndarray:
        """The square root of the volume that a point dominates, since those volumes overlap."""
        return coverage.log_corner_shares(self.minimised(points)).clip(min=-1e9) / 2

    def shortlist(self, models: Models) -> list[int]:
        return best_models(models)[:_SHORTLIST]

    def score_members(
        self, genes: np.ndarray, outputs: Outputs, attributes: np.ndarray, split: Split
    ) -> MemberScores:
        class_counts = self.class_counts(outputs, split)
        return MemberScores(count_errors(outputs.values, class_counts, attributes), _NOTHING)

    def covered(self, points: np.ndarray, split: Split) -> np.ndarray:
        samples = coverage.uniform_samples(self.width)
        return coverage.reached(self.values(points, split, np.float32), samples)

    def summarise(
        self,
        front: Population,
        members: Population,
        scores: dict[Split, MemberScores],
        covered: Covered,
    ) -> FrontSummary:
        order = self._order(members)
        held_out = {split: downcast(each.points[order]) for split, each in scores.items()}
        counts: dict[Split, np.ndarray] = {"search": members.points, **held_out}
        g = {
            split: coverage.g_if_common(covered.get(split, NO_SAMPLES))
            or coverage.g_of(self.values(points, split, np.float32))
            for split, points in counts.items()
        }
        return FrontSummary(order, g, held_out, warnings=self._inflation_warnings(g))

    def _inflation_warnings(self, g: dict[Split, Estimate]) -> list[str]:
        search, test = (g[split].log10 if split in g else None for split in ("search", "test"))
        if search is None or test is None or test - search < math.log10(_INFLATED):
            return []
        fewest = np.bincount(self.targets["test"].y, minlength=self.layout.n_classes).min()
        if fewest >= coverage.FEW_TEST_ROWS:
            return []
        detail = (
            f"G is much higher on the test rows than on the search rows. A class has only {fewest} "
            "test rows, so some member is bound to be lucky: the search rows are the better guide."
        )
        return [Coded("g_inflated", detail, rows=fewest)]

    def _order(self, members: Population) -> np.ndarray:
        return np.arange(len(members))

    def search_points(self, members: Population) -> np.ndarray:
        return members.points

    def values(self, points: np.ndarray, split: Split, dtype: type = np.float64) -> np.ndarray:
        sizes = self.layout.repeat(self.targets[split].classes.sizes)
        return _rates(points, np.where(sizes > 0, sizes, np.nan).astype(dtype))

    def details(self, members: Population, values: np.ndarray) -> dict[str, np.ndarray]:
        return {"distance": coverage.signed_distance(values)}


def _rates(counts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    rates = counts / sizes
    return np.minimum(rates, 1, out=rates)  # summed weights can pass their total by rounding
