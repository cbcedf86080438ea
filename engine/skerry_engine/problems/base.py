"""A problem turns a model's outputs into objective vectors, and says how its front is read."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from skerry_engine.archive.population import Models, Population
from skerry_engine.data.cells import Cells
from skerry_engine.data.dataset import Dataset, Rows
from skerry_engine.data.prepare import offering_regression
from skerry_engine.families.base import Family, Outputs
from skerry_engine.indicators.envelopes import PairCurves
from skerry_engine.kernels.cells import CellLayout
from skerry_engine.learning.learner import Learner
from skerry_engine.metrics import Metric
from skerry_engine.metrics.predictions import Predictions, Targets
from skerry_engine.problems.defaults import Defaults
from skerry_engine.problems.monitor import NO_SAMPLES, Monitor
from skerry_schema.base import Estimate, Measure, Split
from skerry_schema.errors import Refusal, suggestion
from skerry_schema.specs import JobSpec, ProblemSpec

SPLITS: tuple[Split, ...] = ("search", "validation", "test")
_STORED_CELLS = 10_000_000

# For each split, which of the indicator's samples are dominated.
Covered = dict[Split, np.ndarray]


class Evaluation(NamedTuple):
    """The candidates that one model gives. `Population` and `Models` describe the fields."""

    points: np.ndarray
    attributes: np.ndarray
    calibration: np.ndarray
    loss: float
    metrics: np.ndarray


class MemberScores(NamedTuple):
    """Some members' results on one split."""

    points: np.ndarray  # (n_members, n_objectives), in the form that `Problem.values` reads
    by_model: np.ndarray  # (n_models, …): their models' AUC for two classes, or their curves


@dataclass
class FrontSummary:
    """What a problem says of its finished front."""

    order: np.ndarray  # the members to show, in the order in which they are numbered
    indicator: dict[Split, Estimate]
    held_out: dict[Split, np.ndarray]  # their points, in that order
    heights: dict[Split, np.ndarray] = field(default_factory=dict)  # their curves, if any
    result_fields: dict[str, Any] = field(default_factory=dict)  # more fields of `JobResult`
    warnings: list[str] = field(default_factory=list)


class Problem(ABC):
    """One job's objectives, over its rows and its family's learner."""

    measure: ClassVar[Measure]
    defaults: ClassVar[Defaults]
    # A member is a model with a cost matrix, and its point is its confusion counts.
    members_have_costs: ClassVar[bool] = False
    # Dominance is judged on the objectives, so `most_dominating` can count it.
    compares_objectives: ClassVar[bool] = True
    # The search rows are scored again at the end, with the held-out ones.
    rescores_search: ClassVar[bool] = False

    objectives: list[Metric]
    width: int  # of the points in the archive
    monitor: Monitor

    def __init__(self, spec: JobSpec, dataset: Dataset) -> None:
        self.spec, self.dataset = spec, dataset
        self.learner = Learner(spec, dataset, self.defaults.paper_sampling)
        self.layout = CellLayout(len(dataset.classes)) if dataset.classes else None
        self.rows: dict[Split, Rows] = {
            split: rows for split in SPLITS if (rows := dataset.split(split)) is not None
        }
        self.scored_splits = [s for s in self.rows if s != "search" or self.rescores_search]
        self.prices = np.array([spec.problem.prices.get(f, 1.0) for f in dataset.encoder.features])

    # The spec

    @classmethod
    def resolve(cls, spec: JobSpec, family: type[Family]) -> ProblemSpec:
        """The spec's `problem`, checked and with its task filled in."""
        for name in ("objectives", "select_features", "prices", "reference", "by"):
            if getattr(spec.problem, name):
                detail = f"`{name}` belongs to a `tradeoff`. Set `problem.kind`, or leave it out."
                raise Refusal("unsupported_combination", detail, f"problem.{name}")
        if spec.problem.task == "regression":
            detail = "Regression needs `problem.kind` to be `tradeoff`."
            raise Refusal("unsupported_combination", detail, "problem.task")
        with offering_regression("unsupported_combination"):
            family.require("classification")
        return spec.problem.model_copy(update={"task": "classification"})

    def check(self) -> None:  # noqa: B027
        """Refuses what only shows once the rows are known."""

    def mismatch(self, other: "Problem") -> str | None:
        """What keeps this job from being compared with another of its kind, if anything."""
        names = [[metric.full_name for metric in each.objectives] for each in (self, other)]
        return None if names[0] == names[1] else "different objectives"

    # The search

    @cached_property
    def searched(self) -> "Problem":
        """The problem that the search itself works on: this one, or its like on a sample."""
        if self.dataset.sample is None:
            return self
        return type(self)(self.spec, self.dataset.sampled())

    @abstractmethod
    def evaluate(self, genes: np.ndarray, rng: np.random.Generator) -> Evaluation | None:
        """One model's candidates on the search rows, or None if the model has diverged."""

    def minimised(self, points: np.ndarray) -> np.ndarray:
        """Archive points (n, width) in the objectives' own units, each to be made small."""
        return points

    def log_contributions(self, points: np.ndarray) -> np.ndarray:
        """(n,): the log of how much each archive point adds to the indicator, up to a constant."""
        return np.zeros(len(points))

    # The final scoring

    def finalists(self, front: Population) -> list[int]:
        """The models of a sample's front that are to be given all the rows."""
        return best_models(front.models)[: self.defaults.finalists]

    def members(self, front: Population) -> Population:
        """What users are shown of an archive, in order of generation."""
        return front

    def best_model(self, models: Models) -> int:
        """The one whose figures sum the job up. It is chosen on the search rows."""
        return int(models.losses.argmin())

    def shortlist(self, models: Models) -> list[int]:
        """The models, best first, whose outputs on the search rows are stored."""
        if self.learner.is_quick:
            return []
        cells = len(self.learner.cv.y) * (self.learner.family.n_classes or 1)
        most = _STORED_CELLS // cells if self.dataset.sample is None else len(models)
        return np.argsort(models.losses, kind="stable")[:most].tolist()

    @abstractmethod
    def score_members(
        self, genes: np.ndarray, outputs: Outputs, attributes: np.ndarray, split: Split
    ) -> MemberScores:
        """The members of one model, with these attributes, from its outputs on the split."""

    def covered(self, points: np.ndarray, split: Split) -> np.ndarray:
        """(n_samples,): the reported indicator's samples that these members dominate, if any."""
        return NO_SAMPLES

    @abstractmethod
    def summarise(
        self,
        front: Population,
        members: Population,
        scores: dict[Split, MemberScores],
        covered: Covered,
    ) -> FrontSummary:
        """`scores` and `covered` are empty for a job that was cancelled."""

    # Reading a finished front

    def search_points(self, members: Population) -> np.ndarray:
        """(n, n_objectives): the members on the search rows, in the form that `values` reads."""
        return members.models.metrics[members.model_index].reshape(-1, len(self.objectives))

    def values(self, points: np.ndarray, split: Split) -> np.ndarray:
        """(n, n_objectives): the objectives' values, in their natural sign."""
        return points

    def ranking_loss(self, values: np.ndarray) -> np.ndarray:
        """(n,): one figure to rank members by, lower for a better one: their objectives' sum."""
        minimised = values * self.signs
        # A class with no rows leaves the same objectives undefined for every member.
        return np.nansum(minimised, axis=1) if np.isfinite(minimised[0]).any() else minimised[:, 0]

    def details(self, members: Population, values: np.ndarray) -> dict[str, np.ndarray]:
        """Further columns of the front's table."""
        return {}

    def curves(self, heights: np.ndarray, split: Split) -> list[PairCurves]:
        """The members' ROC curves, if `summarise` gave their heights."""
        return []

    # Objectives and rows

    def score(self, predictions: Predictions) -> np.ndarray:
        """(n_objectives,): one model's values, in their natural sign."""
        return np.array([metric.score(predictions) for metric in self.objectives], np.float64)

    @cached_property
    def signs(self) -> np.ndarray:
        """(n_objectives,): 1 or −1, which times a value gives what is minimised."""
        return np.array([1 if metric.direction == "min" else -1 for metric in self.objectives])

    @cached_property
    def units(self) -> np.ndarray:
        """(n_objectives,): what to divide values by, so that float32 holds them."""
        return np.ones(len(self.objectives), np.float32)

    @cached_property
    def scales(self) -> np.ndarray:
        """(n_objectives,): each one's natural size, known before any model is."""
        return np.ones(len(self.objectives))

    @cached_property
    def targets(self) -> dict[Split, Targets]:
        """For each split, the truth about its rows, in the order of a model's outputs."""
        cv = self.learner.cv
        known: dict[str, Any] = {
            "in_order": self.layout is None and self.spec.data.split == "ordered",
            "has_negatives": bool((self.dataset.search.y < 0).any()),
        }
        targets = {
            split: Targets(rows.y, self.layout, weights=rows.counted, units=rows.units, **known)
            for split, rows in self.rows.items()
        }
        return targets | {"search": replace(targets["search"].take(cv.rows), copies=cv.copies)}

    def class_counts(self, outputs: Outputs, split: Split) -> np.ndarray:
        """(n, Q): the weight in each class of the rows that share each of a model's outputs."""
        return outputs.class_counts(self.targets[split].y, self.targets[split].weights)

    def source_column(self, split: Split, name: str, field: str) -> Cells:
        """Any column of the table, for the rows of `targets[split]`."""
        cells = self.rows[split].column(name, field)
        return cells.take(self.learner.cv.rows) if split == "search" else cells

    def own_table(self, split: Split) -> Split | None:
        """The split, if its rows come from a table of their own."""
        return split if getattr(self.spec.data, f"{split}_dataset", None) else None

    def column(self, name: str, field: str) -> int:
        """The position of the objective that the request's `field` names."""
        names = [metric.full_name for metric in self.objectives]
        if name not in names:
            detail = f"This job has no objective {name!r}. {suggestion(name, names)}"
            raise Refusal("unknown_objective", detail, field)
        return names.index(name)


def best_models(models: Models) -> list[int]:
    """By their losses. The ES can return to the same genes; the first of each is enough."""
    ranked = np.argsort(models.losses, kind="stable").tolist()
    firsts = {models.genes[model].tobytes(): model for model in reversed(ranked)}
    return sorted(firsts.values(), key=lambda model: (models.losses[model], model))
