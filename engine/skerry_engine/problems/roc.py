"""The multi-class ROC surface: each model is tried under λ random cost matrices (Algorithm 3)."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from skerry_engine.calibration import log_loss
from skerry_engine.data.dataset import Dataset
from skerry_engine.decisions import count_errors
from skerry_engine.formats.container import Document
from skerry_engine.measures import coverage
from skerry_engine.problems.base import (
    NO_NOTES,
    NO_SAMPLES,
    Conclusion,
    Covered,
    Evaluation,
    Findings,
    Objective,
    Problem,
    lots_of,
    pair_names,
    with_extremes,
    with_log10,
)
from skerry_engine.search.batch import Batch, Models, narrowed
from skerry_engine.search.view import View
from skerry_schema.base import Estimate, Split
from skerry_schema.specs import JobSpec

_SHORTLIST = 12
_ROUND_CANDIDATES = 16_000
_RUNNING_SAMPLES = 4_096
_FEWEST_HITS = 20  # below this, the running G is too coarse to read from uniform samples
_TOURNAMENT = 4
_FLATTERED = 2  # test G over search G
_LARGEST_SCALE = 1_000  # of a cost, so that half precision holds it


class RocProblem(Problem):
    measure = "G"

    def __init__(self, spec: JobSpec, dataset: Dataset) -> None:
        super().__init__(spec, dataset)
        assert dataset.classes is not None
        self.n_classes = len(dataset.classes)
        self.objectives = [Objective(name) for name in pair_names("rate", dataset.classes.texts)]
        self.width = len(self.objectives)
        self._is_standard = spec.search.preset == "standard"
        if spec.search.cost_samples:
            self._plan_for_sampled_costs(spec.search.cost_samples, spec.search.islands)

    def _plan_for_sampled_costs(self, cost_samples: int, islands: int) -> None:
        """Nearly every candidate survives, so an island gains nothing by looking between steps."""
        per_island = max(1, max(_ROUND_CANDIDATES // islands, 1_000) // cost_samples)
        if self.learner.is_optimised:
            per_island = min(per_island, self.round_size // islands)
        self.step, self.round_size, self.avoids_repeats = per_island, per_island * islands, False

    def class_sizes(self, split: Split) -> np.ndarray:
        return np.bincount(self.targets(split), minlength=self.n_classes)

    @cached_property
    def _cell_sizes(self) -> np.ndarray:
        """For each objective, the search rows of its true class."""
        return np.repeat(self.class_sizes("search"), self.n_classes - 1).astype(np.float32)

    @cached_property
    def _count_type(self) -> np.dtype:
        """Small, since copying candidates is most of what the hub does."""
        return narrowed(self._cell_sizes).dtype

    def evaluate(self, genes: np.ndarray, rng: np.random.Generator) -> Evaluation | None:
        if (judged := self.learner.judge(genes)) is None:
            return None
        costs = self._draw_costs(rng)
        p, tallies = judged.outputs.values, judged.outputs.tallies(self.learner.exam.y)
        errors = count_errors(p, tallies, costs).astype(self._count_type)
        return Evaluation(errors, costs, judged.calibration, log_loss(p, tallies), NO_NOTES)

    def _draw_costs(self, rng: np.random.Generator) -> np.ndarray:
        """In half precision: they are random anyway, and are most of what a front stores."""
        # Exponential draws are a flat Dirichlet but for their sum, which changes no decision.
        shape = self.spec.search.cost_samples or 1, self.width
        costs = rng.standard_exponential(shape, np.float32)
        if self._is_standard:
            costs[:2] = 1
            typical = min(self._cell_sizes.mean(), _LARGEST_SCALE * self._cell_sizes.min())
            costs[1:] *= typical / self._cell_sizes  # as the objectives are rates
        return costs.astype(np.float16)

    def parents(self, view: View, count: int, rng: np.random.Generator) -> np.ndarray:
        """Even a poor model keeps members on such a front, so `standard` favours a low log loss."""
        if not self._is_standard:
            return super().parents(view, count, rng)
        rivals = super().parents(view, count * _TOURNAMENT, rng).reshape(count, _TOURNAMENT)
        return rivals[np.arange(count), view.members.models.losses[rivals].argmin(axis=1)]

    def minimised(self, points: np.ndarray) -> np.ndarray:
        return points / self._cell_sizes

    def worth(self, members: Batch) -> np.ndarray:
        """A sample tilted towards the members that dominate the most: gently, as they overlap."""
        if not len(members):
            return np.empty(0)
        tilt = coverage.log_corner_shares(self.minimised(members.points)).clip(min=-1e9) / 2
        return with_extremes(tilt - np.log(-np.log(lots_of(members))), members)

    def covered_so_far(self, points: np.ndarray) -> np.ndarray:
        return coverage.reached(self.minimised(points), self._running_samples)

    def running(
        self, memory: Document, covered: np.ndarray, added: Batch, front: Callable[[], Batch]
    ) -> tuple[float | None, float | None]:
        covered = memory["covered"] = covered | memory.get("covered", False)
        if covered.sum() >= _FEWEST_HITS:
            return with_log10(float(covered.mean()))
        return self._running_while_rare(memory, self.minimised(added.points), front)

    def _running_while_rare(
        self, memory: Document, rates: np.ndarray, front: Callable[[], Batch]
    ) -> tuple[float | None, float | None]:
        """Measure G each time the members have doubled; in between, follow their summed corners."""
        corners = coverage.log_sum(coverage.log_corner_shares(rates))
        memory["corners"] = float(np.logaddexp(memory.get("corners", -np.inf), corners))
        memory["members"] = memory.get("members", 0) + len(rates)
        if not np.isfinite(memory["corners"]):
            return 0, None
        if memory["members"] >= 2 * memory.get("measured_at", 0):
            sampling = {"uniform": _RUNNING_SAMPLES, "aimed": 500, "stream": coverage.RUNNING}
            log10 = coverage.g_of(self.minimised(front().points), **sampling).log10
            memory["overlap"] = 0 if log10 is None else log10 - memory["corners"] / math.log(10)
            memory["measured_at"] = memory["members"]
        log10 = min(0, memory["corners"] / math.log(10) + memory["overlap"])
        return 10**log10, log10

    def thinning_loss(self, memory: Document, front: Batch, running: float | None) -> float | None:
        """The running samples remember every member that there ever was."""
        if memory["covered"].sum() < _FEWEST_HITS:
            kept = coverage.g_of(self.minimised(front.points), stream=coverage.RUNNING).value
            return max(0, (running or 0) - (kept or 0))
        return float(memory["covered"].mean() - self.covered_so_far(front.points).mean())

    @property
    def _running_samples(self) -> np.ndarray:
        count = min(_RUNNING_SAMPLES, 400_000 // self.width)
        return coverage.region_samples(self.n_classes, count, coverage.RUNNING)

    def shortlist(self, models: Models) -> list[int]:
        ranked = np.argsort(models.losses, kind="stable").tolist()
        # The ES can return to the same genes; the first of each is enough.
        firsts = {models.genes[model].tobytes(): model for model in reversed(ranked)}
        return sorted(firsts.values(), key=lambda model: (models.losses[model], model))[:_SHORTLIST]

    def assess(
        self, genes: np.ndarray, calibration: np.ndarray, settings: np.ndarray, split: Split
    ) -> Findings:
        outputs = self.learner.predict(genes, calibration, split)
        tallies = outputs.tallies(self.targets(split))
        return {"figures": count_errors(outputs.values, tallies, settings)}

    def covered(self, figures: np.ndarray, split: Split) -> np.ndarray:
        samples = coverage.uniform_samples(self.width)
        return coverage.reached(self.values(figures, split, np.float32), samples)

    def conclude(
        self, front: Batch, members: Batch, found: dict[Split, Findings], covered: Covered
    ) -> Conclusion:
        order = self._order(members)
        held_out = {split: findings["figures"][order] for split, findings in found.items()}
        counts: dict[Split, np.ndarray] = {"search": members.points, **held_out}
        scores = {
            split: coverage.g_if_common(covered.get(split, NO_SAMPLES))
            or coverage.g_of(self.values(figures, split, np.float32))
            for split, figures in counts.items()
        }
        conclusion = Conclusion(order, scores, held_out, warnings=self._flattery(scores))
        if self.spec.search.approach != "pareto":
            conclusion.extras |= self._preference(self.values(members.points[order], "search"))
        return conclusion

    def _flattery(self, scores: dict[Split, Estimate]) -> list[str]:
        search, test = (scores[s].log10 if s in scores else None for s in ("search", "test"))
        if search is None or test is None or test - search < math.log10(_FLATTERED):
            return []
        if (fewest := self.class_sizes("test").min()) >= coverage.FEW_TEST_ROWS:
            return []
        return [
            f"G is much higher on the test rows than on the search rows. A class has only {fewest} "
            "test rows, so some member is bound to be lucky: the search rows are the better guide."
        ]

    def _order(self, members: Batch) -> np.ndarray:
        return np.arange(len(members))

    def search_figures(self, members: Batch) -> np.ndarray:
        return members.points

    def values(self, figures: np.ndarray, split: Split, dtype: type = np.float64) -> np.ndarray:
        sizes = np.repeat(self.class_sizes(split), self.n_classes - 1)
        return figures / np.where(sizes > 0, sizes, np.nan).astype(dtype)

    def details(self, members: Batch, values: np.ndarray) -> dict[str, np.ndarray]:
        return {"distance": coverage.signed_distance(values)}
