"""Any two or more named objectives: errors against each other, or against complexity."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from skerry_engine.archive.population import Models, Population
from skerry_engine.data.dataset import Dataset
from skerry_engine.data.grouping import Grouping, column_of
from skerry_engine.families.base import Family, Outputs
from skerry_engine.families.network import Network
from skerry_engine.indicators.coverage import UNDEFINED
from skerry_engine.indicators.hypervolume import hypervolume
from skerry_engine.learning.genomes import PaperSampling
from skerry_engine.metrics.predictions import Predictions, Targets
from skerry_engine.problems.base import Covered, Evaluation, FrontSummary, MemberScores, Problem
from skerry_engine.problems.defaults import Defaults
from skerry_engine.problems.monitor import LazyFront, Monitor, MonitorState, Reading, with_log10
from skerry_engine.problems.objectives import objective_metrics, resolve_objectives
from skerry_engine.problems.preferences import preferred_member
from skerry_schema.base import Estimate, Split
from skerry_schema.errors import Refusal, suggestion
from skerry_schema.notices import Coded
from skerry_schema.specs import JobSpec, ProblemSpec

_NO_ATTRIBUTES = np.empty((1, 0), np.float32)
_LARGEST = float(np.finfo(np.float32).max)
_ORDINARY = 2.0**64  # float32 has room to spare for values within this factor of 1


class TradeoffProblem(Problem):
    """Optimises the metrics that the spec names. A model is one point."""

    measure = "hypervolume"
    defaults = Defaults(
        generations_factor=2,  # elsewhere a model is many candidates
        paper_generations=50_000,
        paper_sampling=PaperSampling(whole_range=True, along_a_fit=True),
        paper_mutation=(0.1, 0.2),
        finalists=16,  # each is only one point
        method="knee",
    )

    def __init__(self, spec: JobSpec, dataset: Dataset) -> None:
        super().__init__(spec, dataset)
        self.objectives = objective_metrics(spec.problem, dataset.classes)
        self.width = len(self.objectives)
        self.monitor = _RunningHypervolume(
            lambda front: self.hypervolume(self.search_points(front)).value or 0
        )
        self._errors = [i for i, metric in enumerate(self.objectives) if metric.task]
        self._complexities = [i for i, metric in enumerate(self.objectives) if not metric.task]

    @classmethod
    def resolve(cls, spec: JobSpec, family: type[Family]) -> ProblemSpec:
        return resolve_objectives(spec, family)

    def check(self) -> None:
        features = self.dataset.encoder.features
        for column in self.spec.problem.prices:
            if column not in features:
                hint = suggestion(column, features)
                detail = f"{column!r} has a price but is not a feature. {hint}"
                raise Refusal("unknown_column", detail, "problem.prices")
        if len({metric.full_name for metric in self.objectives}) < self.width:
            raise Refusal("invalid_request", "An objective is named twice.", "problem.objectives")
        if not np.isfinite(self.reference).all():
            detail = "The target is too large. Rescale it."
            raise Refusal("unsuitable_target", detail, "data.target")

    def mismatch(self, other: Problem) -> str | None:
        assert isinstance(other, TradeoffProblem)
        if difference := super().mismatch(other):
            return difference
        has_norm = self.layout is None and "weight_norm" in (m.name for m in self.objectives)
        if has_norm and self._is_unit_free != other._is_unit_free:
            return "`weight_norm` in different units. Run them again with one preset"
        if self.spec.problem.by != other.spec.problem.by:
            return "different groups in `problem.by`"
        if not np.allclose(self.reference, other.reference, rtol=0.02, atol=0):
            return "different reference points. Give them the same `problem.reference`"
        return None

    @cached_property
    def targets(self) -> dict[Split, Targets]:
        targets, by = super().targets, self.spec.problem.by
        if by is None:
            return targets
        columns = {s: self.source_column(s, column_of(by), "problem.by") for s in targets}
        grouping = Grouping.fit(by, columns["search"], "problem.by")
        return {
            split: replace(
                each, groups=grouping.codes(columns[split], "problem.by"), n_groups=len(grouping)
            )
            for split, each in targets.items()
        }

    def evaluate(self, genes: np.ndarray, rng: np.random.Generator) -> Evaluation | None:
        if (out_of_fold := self.learner.cross_val_predict(genes)) is None:
            return None
        values = self.score(self._predictions(genes, out_of_fold.outputs.by_row(), "search"))
        scaled = values * self.signs / self.units
        if not all(abs(value) < _LARGEST for value in scaled.tolist()):
            return None
        point = scaled.astype(np.float32)[None]
        return Evaluation(point, _NO_ATTRIBUTES, out_of_fold.calibration, point[0, 0], values)

    def minimised(self, points: np.ndarray) -> np.ndarray:
        return points if (self.units == 1).all() else points * self.units

    @property
    def _is_unit_free(self) -> bool:
        """Whether the target's unit is kept out of the search. `paper` and 0.1.0 leave it in."""
        return self.spec.search.preset == "standard" and not self.dataset.keeps_unit

    @cached_property
    def units(self) -> np.ndarray:
        sizes = self._sizes_in_target_unit
        if self._is_unit_free:
            return sizes
        is_extreme = (sizes > _ORDINARY) | (sizes < 1 / _ORDINARY)
        return np.where(is_extreme & (not self.dataset.keeps_unit), sizes, 1)

    @cached_property
    def _sizes_in_target_unit(self) -> np.ndarray:
        """(n_objectives,): the larger of a guess's value and a perfect model's. 1 with no unit."""
        if self.layout is not None:
            return np.ones(self.width)
        guessing = self._guessing()
        perfect = replace(guessing, outputs=guessing.y)
        sizes = np.abs([self.score(guessing), self.score(perfect)]).max(axis=0)
        has_unit = [bool(metric.task) and not metric.is_share for metric in self.objectives]
        return np.where(has_unit & (sizes > 0), sizes, 1)

    @cached_property
    def reference(self) -> np.ndarray:
        """(n_objectives,): the corner that bounds the hypervolume, in the natural sign."""
        guessing = self._guessing()
        reference = np.array(
            [m.score(guessing) if m.reference is None else m.reference for m in self.objectives],
            float,
        )
        for name, value in self.spec.problem.reference.items():
            reference[self.column(name, "problem.reference")] = value
        return reference

    @cached_property
    def scales(self) -> np.ndarray:
        return np.where(self.reference == 0, self.units, np.abs(self.reference))

    def hypervolume(self, values: np.ndarray) -> Estimate:
        """Of a front's values (n, n_objectives)."""
        if not len(values) or np.isnan(values).any():
            return UNDEFINED
        return Estimate.exact(hypervolume(values * self.signs, self.reference * self.signs))

    def best_model(self, models: Models) -> int:
        return int(self.ranking_loss(models.metrics).argmin())

    def finalists(self, front: Population) -> list[int]:
        """The best on each objective, the one that the approach prefers, and an even spread."""
        if not len(front):
            return []
        wanted, most = front.points.argmin(axis=0).tolist(), self.defaults.finalists
        if self.spec.search.approach != "pareto":
            wanted.insert(0, preferred_member(self, self.minimised(front.points)))
        others = np.argsort(front.points[:, 0], kind="stable")
        others = others[~np.isin(others, wanted)]
        room = min(max(most - len(set(wanted)), 0), len(others))
        wanted += others[
            ((np.arange(room) + 0.5) * len(others) / max(room, 1)).astype(int)
        ].tolist()
        return front.model_index[list(dict.fromkeys(wanted))[:most]].tolist()

    def score_members(
        self, genes: np.ndarray, outputs: Outputs, attributes: np.ndarray, split: Split
    ) -> MemberScores:
        predictions = self._predictions(genes, outputs.by_row(), split)
        return MemberScores(self.score(predictions)[None], np.empty(0))

    def summarise(
        self,
        front: Population,
        members: Population,
        scores: dict[Split, MemberScores],
        covered: Covered,
    ) -> FrontSummary:
        """Members are numbered from the simplest, or else from the best on the last objective."""
        last = (self._complexities or self._errors)[-1]
        order = np.argsort(members.points[:, last], kind="stable")
        held_out = {split: each.points[order] for split, each in scores.items()}
        values: dict[Split, np.ndarray] = {"search": self.search_points(members)[order], **held_out}
        summary = FrontSummary(order, {s: self.hypervolume(v) for s, v in values.items()}, held_out)
        names = [metric.full_name for metric in self.objectives]
        summary.result_fields["reference"] = dict(zip(names, self.reference.tolist(), strict=True))
        if "validation" in values and self._complexities:
            error = self.ranking_loss(values["validation"])
            if not np.isnan(error).all():
                summary.result_fields["switch_back"] = int(np.nanargmin(error))
        if summary.indicator["search"].value == 0:
            detail = (
                "No member is better than the reference point on every objective, so the "
                "hypervolume is 0. Set `problem.reference` to a point beyond the front."
            )
            summary.warnings.append(Coded("no_hypervolume", detail))
        return summary

    def ranking_loss(self, values: np.ndarray) -> np.ndarray:
        """The first error."""
        return (values * self.signs)[:, self._errors[0]]

    def details(self, members: Population, values: np.ndarray) -> dict[str, np.ndarray]:
        if not self.spec.problem.select_features:
            return {}
        genes = members.models.genes[members.model_index]
        names = [", ".join(self.learner.parameters(row)["features"]) for row in genes]
        return {"features": np.array(names, object)}

    def _predictions(self, genes: np.ndarray, outputs: np.ndarray, split: Split) -> Predictions:
        used = self.learner.genome.features(genes)
        return Predictions(
            self.targets[split],
            outputs,
            self.prices if used is None else self.prices[used],
            lambda: self._complexity(genes),
        )

    def _complexity(self, genes: np.ndarray) -> dict[str, float]:
        family, state, rows = self.learner.family, self.learner.fit(genes), self.dataset.search
        if self._is_unit_free and self.layout is None and isinstance(family, Network):
            state = family.for_standardised(state, rows.y)
        return family.complexity(state)

    def _guessing(self) -> Predictions:
        """A model that ignores the features, at the price of one column more than there are."""
        rows, classes = self.dataset.search, self.dataset.classes
        guess = (
            np.full(len(classes), 1 / len(classes))
            if classes
            else np.average(rows.y, weights=rows.weights)
        )
        outputs = np.broadcast_to(guess, (len(rows), *np.shape(guess)))
        prices = np.append(self.prices, self.prices.mean())
        targets = Targets(rows.y, self.layout, weights=rows.counted)
        return Predictions(targets, outputs, prices, lambda: defaultdict(float))


class _RunningHypervolume(Monitor):
    """Follows the hypervolume of the whole front."""

    def __init__(self, volume_of: Callable[[Population], float]) -> None:
        self._volume_of = volume_of

    def update(
        self, state: MonitorState, covered: np.ndarray, added: Population, front: LazyFront
    ) -> Reading:
        volume = self._volume_of(front())
        state.best = max(state.best, volume)
        return with_log10(volume)

    def thinning_loss(
        self, state: MonitorState, front: Population, value: float | None
    ) -> float | None:
        return state.best - self._volume_of(front)
